package jobfile_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

func TestYAMLIsWrittenAsAPersonWould(t *testing.T) {
	got, err := jobfile.File{
		Calendars: []spec.Calendar{{Name: "cn", Weekend: []string{"sat"}}},
		Jobs: []spec.Job{{
			ID: "a.b", Name: "每日 账单", Params: map[string]string{"n": "007"}, Retry: spec.Retry{Attempts: 3}, Timeout: "90s",
			Script: spec.Script{Source: "if x; then\n\n  y # z 😀\nfi\n"},
		}},
	}.YAML()
	const want = `calendars:
  - name: cn
    weekend:
      - sat
jobs:
  - id: a.b
    name: 每日 账单
    executor: ""
    handler: ""
    params:
      "n": "007"
    retry:
      attempts: 3
    timeout: 90s
    script:
      source: |
        if x; then

          y # z 😀
        fi
`
	if err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func FuzzWrittenTextIsReadBackExactly(f *testing.F) {
	for _, text := range []string{
		"", "~", "null", "007", "1e3", "<<", "********", "a: b", "a #b", "- a", " a ", "a\tb", "a\r\nb", "a\nb", "a\nb\n", "a\nb\n\n", "\na", " a\nb", "a \nb",
		"a\n---\nb", "a\n# b\n...\n", "\x1b[2J\x00\x7f\u0085\u202e\u2028\ufeff", "😀\U000e0001", `\"'`, `a\`, "{a}", "*a", "&a", "!a", "%a", "a\n  b\n\nc",
		strings.Repeat("\u202e", 200), `\ud83d\ude00`, "a\n\\ud83d\\ude00", "\ufdd061\ufdd1", "\ufeff😀",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		doc := spec.Job{ID: "a", Name: text, Params: map[string]string{text: text}, SecretParams: []string{text}, Runbook: text}
		written, err := jobfile.File{Jobs: []spec.Job{doc, doc}}.YAML()
		if err != nil || strings.ContainsFunc(written, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) {
			t.Fatalf("wrote %q, %v", written, err)
		}
		read, err := jobfile.Read("f", strings.NewReader(written))
		if err != nil || len(read.Jobs) != 2 || !reflect.DeepEqual(read.Jobs[0].Job, doc) || !reflect.DeepEqual(read.Jobs[1].Job, doc) {
			t.Fatalf("%q came back as %+v, %v from\n%s", text, read, err, written)
		}
	})
}
