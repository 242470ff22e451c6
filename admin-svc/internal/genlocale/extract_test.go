package main

import (
	"bytes"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func mustExtract(t *testing.T, root fs.FS) *extraction {
	t.Helper()
	found, err := extract(root)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestTheEnglishCatalogueIsUpToDateAndEveryMessageHasItsOwnCode(t *testing.T) {
	root := os.DirFS("../../..")
	found := mustExtract(t, root)
	for _, problem := range found.problems {
		t.Error(problem)
	}
	if committed, err := fs.ReadFile(root, englishFile); err != nil || !bytes.Equal(committed, found.encode()) {
		t.Errorf("%s is out of date; run make generate: %v", englishFile, err)
	}
}

func TestMessagesAndPhrasesAreFoundAndMistakesNamed(t *testing.T) {
	source := func(body string) *fstest.MapFile {
		const head = `package p; import (said "x/shared/domain/text"; "x/shared/domain/fault"); func f() {`
		return &fstest.MapFile{Data: []byte(head + body + "}")}
	}
	found := mustExtract(t, fstest.MapFS{
		"gateway-svc/a.go": source(`said.New("a", "A " + "%s", said.Errorf("b", "B")); fault.New(kind, "c", "C"); fault.Busy("d", "D")
			faults.Add(path, "e", "E"); row.Add(1, 2, ""); errors.New("plain"); said.New("b", "B")`),
		"gateway-svc/a_test.go": source(`said.New("", "only in a test")`),
		"scheduler-svc/a.go": source(`said.New("", "X")
			said.New("Bad_code", "X")
			faults.Add(path, code, format, args...)
			said.New("a", "another")`),
		textPackage + "/a.go":               source(`New(code, format); New("f", "F")`),
		consoleFolder + "/a.go":             source(`r.T("Hello"); l.Plural("%d job", "%d jobs", n)`),
		consoleFolder + "/templates/a.html": {Data: []byte(`{{define "a"}}{{if .}}{{else}}{{or . (t "Bye")}}{{end}}{{t .}}{{end}}`)},
	})
	for _, c := range [][2]any{
		{found.Messages, map[string]string{"a": "A %s", "b": "B", "c": "C", "d": "D", "e": "E", "f": "F"}},
		{found.Phrases, map[string]string{"Hello": "Hello", "Bye": "Bye"}},
		{found.Plurals, map[string]map[string]string{"%d jobs": {"one": "%d job", "other": "%d jobs"}}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
	want := []string{"the phrase is not a literal", "is empty", "not lower-case", "the format is not a literal", `"another" here`}
	if len(found.problems) != len(want) {
		t.Fatalf("the problems are %q", found.problems)
	}
	for i, problem := range found.problems {
		if !strings.Contains(problem, want[i]) {
			t.Errorf("%q lacks %q", problem, want[i])
		}
	}
}
