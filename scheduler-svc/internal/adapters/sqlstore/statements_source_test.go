package sqlstore

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sqlCall is a place where the store runs a constant statement.
type sqlCall struct {
	position token.Position
	sql      string
	// onlyOn is the name of a database if the call is in that database's package.
	onlyOn string
	// params and columns have the kind of each Go value. columns is nil if nothing is scanned.
	params, columns []string
	// prepareOnly is set if the parameters are given later.
	prepareOnly bool
}

// source is the type-checked code of the store's packages.
type source struct {
	files  *token.FileSet
	info   *types.Info
	syntax []*ast.File
	// functions has the functions that are not methods, by name.
	functions map[string]*ast.FuncDecl
}

func loadSource(t *testing.T) *source {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles,DepOnly", "./...")
	list.Stderr = os.Stderr
	s := &source{files: token.NewFileSet(), info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}, functions: map[string]*ast.FuncDecl{}}
	exports := map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(s.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	// A package is listed after those that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(must(list.Output()))); decoder.More(); {
		var pkg struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
			DepOnly                 bool
		}
		must(0, decoder.Decode(&pkg))
		exports[pkg.ImportPath] = pkg.Export
		if pkg.DepOnly {
			continue
		}
		var files []*ast.File
		for _, name := range pkg.GoFiles {
			files = append(files, must(parser.ParseFile(s.files, filepath.Join(pkg.Dir, name), nil, 0)))
		}
		must(config.Check(pkg.ImportPath, s.files, files, s.info))
		s.syntax = append(s.syntax, files...)
	}
	for _, file := range s.syntax {
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok && function.Recv == nil {
				s.functions[function.Name.Name] = function
			}
		}
	}
	return s
}

// findSQLCalls returns the calls with a constant statement, and the sorted names of the functions that have any other.
func findSQLCalls(t *testing.T) (calls []sqlCall, built []string) {
	s := loadSource(t)
	for _, file := range s.syntax {
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			call, ok := node.(*ast.CallExpr)
			if !ok || s.sqlIndex(call) < 0 {
				return true
			}
			if s.info.Types[call.Args[s.sqlIndex(call)]].Value == nil {
				built = append(built, stack[1].(*ast.FuncDecl).Name.Name)
				return true
			}
			found := s.describe(call, stack)
			if file.Name.Name != "sqlstore" {
				found.onlyOn = file.Name.Name
			}
			calls = append(calls, found)
			return true
		})
	}
	return calls, slices.Compact(slices.Sorted(slices.Values(built)))
}

// sqlIndex returns which argument is a statement, or -1. It goes by the name of the parameter.
func (s *source) sqlIndex(call *ast.CallExpr) int {
	signature, ok := s.info.TypeOf(call.Fun).(*types.Signature)
	if !ok {
		return -1
	}
	return slices.IndexFunc(slices.Collect(signature.Params().Variables()), func(param *types.Var) bool {
		return param.Type().String() == "string" && slices.Contains([]string{"query", "statement", "sql"}, param.Name())
	})
}

func (s *source) describe(call *ast.CallExpr, stack []ast.Node) sqlCall {
	at := s.sqlIndex(call)
	found := sqlCall{position: s.files.Position(call.Pos()), sql: constant.StringVal(s.info.Types[call.Args[at]].Value), params: s.kinds(call, at+1)}
	switch nameOf(call.Fun) {
	case "PrepareContext":
		found.prepareOnly = true
	case "QueryRowContext":
		found.columns = s.scanned(stack[len(stack)-2])
	case "Collect":
		found.columns = s.scanned(call.Args[at-1])
	case "collectIn":
		found.sql += "($1)"
		found.params[0] = strings.TrimPrefix(found.params[0], "[]")
		found.columns = s.scanned(call.Args[at-1])
	}
	return found
}

// scanned returns the kinds that the first Scan within node reads. node may be the name of a function.
func (s *source) scanned(node ast.Node) []string {
	if function := s.functions[nameOf(node)]; function != nil {
		node = function
	}
	for inner := range ast.Preorder(node) {
		if call, ok := inner.(*ast.CallExpr); ok && nameOf(call.Fun) == "Scan" {
			return s.kinds(call, 0)
		}
	}
	panic(fmt.Sprint(s.files.Position(node.Pos()), ": no Scan was found"))
}

// kinds returns the kinds of a call's arguments from an index on.
func (s *source) kinds(call *ast.CallExpr, from int) (kinds []string) {
	args := call.Args[from:]
	if call.Ellipsis.IsValid() {
		args = s.elements(args[0].(*ast.CallExpr))
	}
	for _, arg := range args {
		kinds = append(kinds, kindOf(s.info.TypeOf(arg)))
	}
	return kinds
}

// elements returns those of the slice that a call makes: append, or a function that only returns a literal.
func (s *source) elements(call *ast.CallExpr) []ast.Expr {
	if nameOf(call.Fun) == "append" {
		return slices.Concat(s.elements(call.Args[0].(*ast.CallExpr)), call.Args[1:])
	}
	return s.functions[nameOf(call.Fun)].Body.List[0].(*ast.ReturnStmt).Results[0].(*ast.CompositeLit).Elts
}

func nameOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		return node.Name
	case *ast.SelectorExpr:
		return node.Sel.Name
	}
	return ""
}

// specialKinds has the types whose underlying type does not tell their kind. The only Scanner is database.Instant,
// and the only any is the body of an execution.
var specialKinds = map[string]string{
	"sql.Scanner": "integer", "sql.NullInt64": "integer", "sql.NullString": "text", "sql.NullTime": "time",
	"sql.RawBytes": "bytes", "[]byte": "bytes", "any": "bytes",
}

func kindOf(t types.Type) string {
	if kind := specialKinds[path.Base(t.String())]; kind != "" {
		return kind
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return kindOf(t.Elem())
	case *types.Slice:
		return "[]" + kindOf(t.Elem())
	case *types.Basic:
		switch {
		case t.Info()&types.IsInteger != 0:
			return "integer"
		case t.Info()&types.IsString != 0:
			return "text"
		case t.Info()&types.IsBoolean != 0:
			return "boolean"
		}
	}
	return t.String()
}
