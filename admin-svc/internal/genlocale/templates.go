package main

import (
	"io/fs"
	"maps"
	"slices"
	"text/template/parse"
)

// phraseFuncs is to templates what phraseMethods is to Go.
var phraseFuncs = map[string]int{"t": 1, "plural": 2}

func (e *extraction) readTemplate(root fs.FS, name string) error {
	source, err := fs.ReadFile(root, name)
	if err != nil {
		return err
	}
	file, defined := parse.New(name), map[string]*parse.Tree{}
	file.Mode = parse.SkipFuncCheck
	if _, err := file.Parse(string(source), "", "", defined); err != nil {
		return err
	}
	for _, template := range slices.Sorted(maps.Keys(defined)) {
		e.readNodes(defined[template], defined[template].Root)
	}
	return nil
}

func (e *extraction) readNodes(tree *parse.Tree, nodes ...parse.Node) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *parse.ListNode:
			if node != nil {
				e.readNodes(tree, node.Nodes...)
			}
		case *parse.ActionNode:
			e.readNodes(tree, node.Pipe)
		case *parse.TemplateNode:
			e.readNodes(tree, node.Pipe)
		case *parse.ChainNode:
			e.readNodes(tree, node.Node)
		case *parse.IfNode:
			e.readNodes(tree, node.Pipe, node.List, node.ElseList)
		case *parse.RangeNode:
			e.readNodes(tree, node.Pipe, node.List, node.ElseList)
		case *parse.WithNode:
			e.readNodes(tree, node.Pipe, node.List, node.ElseList)
		case *parse.PipeNode:
			if node != nil {
				for _, command := range node.Cmds {
					e.readCommand(tree, command)
				}
			}
		}
	}
}

func (e *extraction) readCommand(tree *parse.Tree, command *parse.CommandNode) {
	e.readNodes(tree, command.Args...)
	count := phraseFuncs[command.Args[0].String()]
	if count == 0 {
		return
	}
	var forms []string
	for _, arg := range command.Args[1:min(1+count, len(command.Args))] {
		if quoted, ok := arg.(*parse.StringNode); ok {
			forms = append(forms, quoted.Text)
		}
	}
	if len(forms) == count {
		e.addPhrase(forms)
	} else {
		place, _ := tree.ErrorContext(command)
		e.report(place, "the phrase is not a literal")
	}
}
