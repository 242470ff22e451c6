package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	textPackage  = "shared/domain/text"
	faultPackage = "shared/domain/fault"
)

// codePositions has, for each function that makes a message, which of its arguments is the code. The format is the next.
var codePositions = map[string]int{
	textPackage + ".New": 0, textPackage + ".Errorf": 0, faultPackage + ".New": 1, faultPackage + ".Busy": 0,
}

// phraseMethods has, for each method that gives a phrase of the console, how many of its first arguments are formats.
var phraseMethods = map[string]int{"T": 1, "Plural": 2}

func (e *extraction) readGo(root fs.FS, name string) error {
	source, err := fs.ReadFile(root, name)
	if err != nil {
		return err
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	folder, imports := path.Dir(name), importsOf(file)
	for node := range ast.Preorder(file) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		place := positions.Position(call.Pos()).String()
		function, method := callee(call, folder, imports)
		at, makesMessage := codePositions[function]
		if method == "Add" && looksLikeFieldsAdd(call) {
			at, makesMessage = 1, true
		}
		switch {
		case makesMessage:
			if found, ok := literals(call.Args[at:], 2); ok {
				e.addMessage(place, found[0], found[1])
			} else if folder != textPackage && folder != faultPackage { // These pass on their callers' literals.
				e.report(place, "the code or the format is not a literal")
			}
		case folder == consoleFolder && phraseMethods[method] > 0:
			if found, ok := literals(call.Args, phraseMethods[method]); ok {
				e.addPhrase(found)
			} else {
				e.report(place, "the phrase is not a literal")
			}
		}
	}
	return nil
}

// importsOf returns the folder of text and of fault, by the name under which a file imports it.
func importsOf(file *ast.File) map[string]string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		for _, folder := range []string{textPackage, faultPackage} {
			switch {
			case !strings.HasSuffix(spec.Path.Value, "/"+folder+`"`):
			case spec.Name != nil:
				imports[spec.Name.Name] = folder
			default:
				imports[path.Base(folder)] = folder
			}
		}
	}
	return imports
}

// callee returns either a function, as its folder, a dot and its name, or the name of a method.
func callee(call *ast.CallExpr, folder string, imports map[string]string) (function, method string) {
	switch called := call.Fun.(type) {
	case *ast.Ident:
		return folder + "." + called.Name, ""
	case *ast.SelectorExpr:
		if qualifier, ok := called.X.(*ast.Ident); ok && imports[qualifier.Name] != "" {
			return imports[qualifier.Name] + "." + called.Sel.Name, ""
		}
		return "", called.Sel.Name
	default:
		return "", ""
	}
}

// looksLikeFieldsAdd tells fault.Fields.Add from other methods of that name, without types: it has
// three arguments or more, and either its code or format is a literal with text, or it passes on further arguments.
func looksLikeFieldsAdd(call *ast.CallExpr) bool {
	if len(call.Args) < 3 {
		return false
	}
	return call.Ellipsis.IsValid() || slices.ContainsFunc(call.Args[1:3], func(arg ast.Expr) bool {
		value, ok := literal(arg)
		return ok && value != ""
	})
}

// literals returns the values of the first count arguments, if all of those are literal.
func literals(args []ast.Expr, count int) (values []string, ok bool) {
	for _, arg := range args[:min(count, len(args))] {
		if value, ok := literal(arg); ok {
			values = append(values, value)
		}
	}
	return values, len(values) == count
}

// literal returns the value of a string literal, or of several that are joined by +.
func literal(expr ast.Expr) (value string, ok bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		value, err := strconv.Unquote(expr.Value)
		return value, err == nil && expr.Kind == token.STRING
	case *ast.BinaryExpr:
		parts, ok := literals([]ast.Expr{expr.X, expr.Y}, 2)
		return strings.Join(parts, ""), ok && expr.Op == token.ADD
	default:
		return "", false
	}
}
