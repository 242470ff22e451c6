package reference

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sourceFolders hold the product's Go code.
var sourceFolders = []string{"contracts", "shared", "scheduler-svc", "gateway-svc", "admin-svc", "deployments"}

// constants has the product's package-level constants, by name. It parses the source, since most limits are not exported.
type constants map[string][]declaration

type declaration struct {
	folder string
	value  ast.Expr
}

func readConstants(root string) (constants, error) {
	all, checkout := constants{}, os.DirFS(root)
	for _, folder := range sourceFolders {
		err := fs.WalkDir(checkout, folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
				return err
			}
			source, err := fs.ReadFile(checkout, name)
			if err != nil {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			all.add(path.Dir(name), file)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (c constants) add(folder string, file *ast.File) {
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		for _, spec := range group.Specs {
			values := spec.(*ast.ValueSpec)
			for i, value := range values.Values {
				name := values.Names[i].Name
				c[name] = append(c[name], declaration{folder: folder, value: value})
			}
		}
	}
}

// formatter returns a template function that prints a constant. Its argument, such as "xxl.maxReply", is the
// name of any folder on the package's path, a dot, and the constant's name.
func (c constants) formatter(format func(int64) string) func(string) (string, error) {
	return func(reference string) (string, error) {
		folder, name, _ := strings.Cut(reference, ".")
		value, err := c.find(name, func(candidate string) bool { return slices.Contains(strings.Split(candidate, "/"), folder) })
		if err != nil {
			return "", fmt.Errorf("the limit %s: %w; if it was renamed or moved, change the template", reference, err)
		}
		number, exact := constant.Int64Val(constant.ToInt(value))
		if !exact {
			return "", fmt.Errorf("the limit %s is %s, not a whole number", reference, value)
		}
		return format(number), nil
	}
}

// find returns the value of the only constant with that name in a wanted folder.
func (c constants) find(name string, wanted func(folder string) bool) (constant.Value, error) {
	var matches []declaration
	var folders []string
	for _, d := range c[name] {
		folders = append(folders, d.folder)
		if wanted(d.folder) {
			matches = append(matches, d)
		}
	}
	if len(matches) != 1 {
		return nil, fmt.Errorf("%d constants match, not 1 (%s is declared in %q)", len(matches), name, folders)
	}
	return c.evaluate(matches[0].folder, matches[0].value)
}

var timeUnits = map[string]time.Duration{"Millisecond": time.Millisecond, "Second": time.Second, "Minute": time.Minute, "Hour": time.Hour}

func (c constants) evaluate(folder string, expr ast.Expr) (constant.Value, error) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(expr.Value, expr.Kind, 0), nil
	case *ast.ParenExpr:
		return c.evaluate(folder, expr.X)
	case *ast.Ident:
		return c.find(expr.Name, func(candidate string) bool { return candidate == folder })
	case *ast.SelectorExpr:
		pkg := fmt.Sprint(expr.X)
		if unit := timeUnits[expr.Sel.Name]; pkg == "time" && unit != 0 {
			return constant.MakeInt64(int64(unit)), nil
		}
		return c.find(expr.Sel.Name, func(candidate string) bool { return path.Base(candidate) == pkg })
	case *ast.BinaryExpr:
		return c.evaluateBinary(folder, expr)
	default:
		return nil, fmt.Errorf("cannot evaluate a %T", expr)
	}
}

func (c constants) evaluateBinary(folder string, expr *ast.BinaryExpr) (constant.Value, error) {
	x, err := c.evaluate(folder, expr.X)
	if err != nil {
		return nil, err
	}
	y, err := c.evaluate(folder, expr.Y)
	if err != nil {
		return nil, err
	}
	if expr.Op == token.SHL || expr.Op == token.SHR {
		bits, _ := constant.Uint64Val(y)
		return constant.Shift(x, expr.Op, uint(bits)), nil
	}
	return constant.BinaryOp(x, expr.Op, y), nil
}

func formatCount(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", formatCount(n/1000), n%1000)
}

func formatSize(n int64) string {
	switch {
	case n%(1<<20) == 0:
		return formatCount(n>>20) + " MiB"
	case n%(1<<10) == 0:
		return formatCount(n>>10) + " KiB"
	default:
		return formatCount(n) + " bytes"
	}
}

// formatDuration uses the largest unit of which the duration is a whole multiple, and at least 2.
func formatDuration(nanoseconds int64) string {
	d := time.Duration(nanoseconds)
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "days"}, {time.Hour, "hours"}, {time.Minute, "minutes"}, {time.Second, "s"}} {
		if d > unit.length && d%unit.length == 0 {
			return formatCount(int64(d/unit.length)) + " " + unit.name
		}
	}
	return formatCount(d.Milliseconds()) + " ms"
}
