package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// modules are those whose messages can reach the console.
var modules = []string{"admin-svc", "gateway-svc", "scheduler-svc", "shared"}

var wellFormedCode = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)

// extraction is the English catalogue, and what is wrong with its source.
type extraction struct {
	// Messages has the format of each code.
	Messages map[string]string `json:"messages"`
	// Phrases has the console's own formats, each under itself.
	Phrases map[string]string `json:"phrases"`
	// Plurals has the forms of each phrase that depends on a count, under its plural.
	Plurals map[string]map[string]string `json:"plurals"`

	// places has where each code was first found.
	places   map[string]string
	problems []string
}

func extract(root fs.FS) (*extraction, error) {
	e := &extraction{
		Messages: map[string]string{}, Phrases: map[string]string{}, Plurals: map[string]map[string]string{}, places: map[string]string{},
	}
	visit := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			return e.readGo(root, name)
		case path.Dir(name) == consoleFolder+"/templates":
			return e.readTemplate(root, name)
		default:
			return nil
		}
	}
	for _, module := range modules {
		if err := fs.WalkDir(root, module, visit); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *extraction) report(place, format string, args ...any) {
	e.problems = append(e.problems, place+": "+fmt.Sprintf(format, args...))
}

func (e *extraction) addMessage(place, code, format string) {
	known, exists := e.Messages[code]
	switch {
	case code == "":
		e.report(place, "the code of %q is empty", format)
	case !wellFormedCode.MatchString(code):
		e.report(place, "the code %q is not lower-case words with dashes", code)
	case !exists:
		e.Messages[code], e.places[code] = format, place
	case known != format:
		e.report(place, "the code %s has the format %q here, and %q at %s", code, format, known, e.places[code])
	}
}

// addPhrase takes a format, or a singular and a plural.
func (e *extraction) addPhrase(forms []string) {
	if len(forms) == 1 {
		e.Phrases[forms[0]] = forms[0]
	} else {
		e.Plurals[forms[1]] = map[string]string{"one": forms[0], "other": forms[1]}
	}
}

func (e *extraction) encode() []byte {
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(e) // It has only strings.
	return file.Bytes()
}
