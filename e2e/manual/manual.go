// Package manual reads the README and docs/, so that tests can run what they say.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/hotaru/hotaru/e2e/harness"
)

// The sections whose commands e2e/install runs, outside the checkout.
const (
	InstallCommand = "README.md#install"
	InstallLibrary = "docs/getting-started.md#run-the-service"
	InstallArchive = "docs/guides/deployment.md#archives"
)

// Page is one Markdown file.
type Page struct {
	// Path is from the checkout's root.
	Path    string
	Anchors []string
	Links   []string
	// Spans is the code within sentences and tables.
	Spans  []string
	Blocks []Block
}

// Block is a fenced block of code.
type Block struct {
	// Section is the page's path, "#" and the anchor of the heading above.
	Section        string
	Language, Text string
}

// Pages returns the whole manual.
func Pages(t testing.TB) []Page {
	t.Helper()
	pages := []Page{Read(t, "README.md"), Read(t, "CHANGELOG.md")}
	err := fs.WalkDir(os.DirFS(harness.Root(t)), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, Read(t, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

// Snippet returns the first block of a language in a section.
func Snippet(t testing.TB, section, language string) string {
	t.Helper()
	name, _, _ := strings.Cut(section, "#")
	for _, block := range Read(t, name).Blocks {
		if block.Section == section && block.Language == language {
			return block.Text
		}
	}
	t.Fatalf("%s has no block of %s", section, language)
	return ""
}

// Read returns one page.
func Read(t testing.TB, name string) Page {
	t.Helper()
	source := harness.Must(fs.ReadFile(os.DirFS(harness.Root(t)), name))(t)
	page, section := Page{Path: name}, name
	for _, node := range descendants(goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))) {
		switch node := node.(type) {
		case *ast.Heading:
			section = name + "#" + page.addAnchor(words(node, source))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.CodeSpan:
			page.Spans = append(page.Spans, words(node, source))
		case *ast.FencedCodeBlock:
			block := Block{Section: section, Language: string(node.Language(source)), Text: string(node.Lines().Value(source))}
			page.Blocks = append(page.Blocks, block)
		}
	}
	return page
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *Page) addAnchor(heading string) string {
	plain := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := plain
	for n := 1; slices.Contains(p.Anchors, anchor); n++ {
		anchor = fmt.Sprint(plain, "-", n)
	}
	p.Anchors = append(p.Anchors, anchor)
	return anchor
}

func words(parent ast.Node, source []byte) string {
	var all []byte
	for _, node := range descendants(parent) {
		if node, ok := node.(*ast.Text); ok {
			all = append(all, node.Value(source)...)
		}
	}
	return string(all)
}

func descendants(parent ast.Node) (nodes []ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(append(nodes, child), descendants(child)...)
	}
	return nodes
}
