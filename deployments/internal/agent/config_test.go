package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// head has two lines, so a test's handlers start on line 3.
const head = "executor: ops\nhandlers:\n"

func load(t *testing.T, source string, allowScripts bool) (*Agent, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "agent.yaml")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, allowScripts)
}

func mustLoad(t *testing.T, source string, allowScripts bool) *Agent {
	t.Helper()
	a, err := load(t, source, allowScripts)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func expectError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%q is missing from the error: %v", text, err)
		}
	}
}

func TestOnlyTheFlagOffersScripts(t *testing.T) {
	source := "\uFEFF" + strings.ReplaceAll("x-base: &base {dir: .}\n"+head+"  a: {<<: *base, shell: date}\nscripts:\n  interpreters: {js: [node]}\n", "\n", "\r\n")
	for allow, want := range map[bool][]string{false: {"a"}, true: {"a", "script"}} {
		if got := mustLoad(t, source, allow).Handlers(); !slices.Equal(got, want) {
			t.Errorf("with scripts allowed=%v it offers %v", allow, got)
		}
	}
}

func TestATLSKeyWithNoValueDoesNotMeanPlainText(t *testing.T) {
	for source, want := range map[string]bool{"": false, "tls:\n": true, "tls: {}\n": true} {
		if got := mustLoad(t, "executor: ops\n"+source, true).config.TLS != nil; got != want {
			t.Errorf("%q: TLS is %v", source, got)
		}
	}
}

func TestAKeyFileIsReadHoweverItWasSavedAndIsBounded(t *testing.T) {
	withKey := func(content string) (*Agent, error) {
		path := filepath.Join(t.TempDir(), "key")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return load(t, fmt.Sprintf("executor: ops\nkeyFile: %q\n", path), true)
	}
	for _, content := range []string{"k1", "\uFEFFk1\r\n", "\xff\xfek\x001\x00\r\x00\n\x00"} {
		if a, err := withKey(content); err != nil || a.config.Key != "k1" {
			t.Errorf("%q gave %+v, %v", content, a, err)
		}
	}
	for content, want := range map[string]string{"\n": "as one line", "# ours\nk1\n": "as one line", strings.Repeat("k", 1<<20+1): "larger than 1 MiB"} {
		_, err := withKey(content)
		expectError(t, err, ":2: keyFile: ", want)
	}
	_, err := load(t, strings.Repeat("#", 1<<20+1), true)
	expectError(t, err, "agent.yaml: is larger than 1 MiB")
}

func TestEachMistakeInTheConfigHasItsLineAndCause(t *testing.T) {
	call := func(fields string) string { return head + "  a:\n    http: {" + fields + "}\n" }
	const url = `url: "http://localhost/", `
	for source, want := range map[string]string{
		"":                                                              "agent.yaml: is empty",
		"- a\n":                                                         ":1: must be keys with values",
		head + "---\na: b\n":                                            ":4: starts a second document",
		"handlers: {a: {shell: date}}\n":                                ":1: executor: is required",
		head:                                                            ":2: handlers: at least one is required",
		head + "  a:\n    comand: [date]\n":                             `:4: handlers.a.comand: unknown key; did you mean "command"?`,
		head + "  a: {command: date -u}\n":                              ":3: handlers.a.command: must be a list",
		head + "  a: {command: []}\n":                                   "must start with a program",
		head + "  a: {command: [ls, ~]}\n":                              "handlers.a.command[1]: has no value",
		head + "  a: {command: [a], shell: b}\n":                        ":3: handlers.a: must have exactly one",
		head + "  script: {shell: date}\n":                              "--allow-scripts",
		head + "  a,b: {shell: date}\n":                                 "has no comma",
		head + "  a: {shell: a, dir: nowhere}\n":                        "nowhere is not a folder",
		head + "  a: {shell: a, env: {A=B: c}}\n":                       "a name without =",
		head + "stopGrace: 1m\n":                                        ":3: stopGrace: 1m is longer than 20s",
		head + "concurrency: 0\n":                                       ":3: concurrency: must be 1 or more",
		head + "gateways:\n  - host\n":                                  ":4: gateways[0]: ",
		head + "keyFile: nowhere\n":                                     ":3: keyFile: ",
		head + "tls: {ca: agent.yaml}\n":                                "holds no PEM certificate",
		head + "tls: {cert: a}\n":                                       "given together",
		call(`method: GET`):                                             ":4: handlers.a.http.url: is required",
		call(`url: localhost/a`):                                        "must be an address like",
		call(`url: "${param.url}"`):                                     "only in the path or the query",
		call(`url: "http://localhost${param.a}/"`):                      "only in the path or the query",
		call(`url: "http://${param.a}@localhost"`):                      "only in the path or the query",
		call(`url: "http://localhost/${day}"`):                          "a parameter is ${param.NAME}",
		call(`url: "http://localhost/${job"`):                           "is not closed",
		call(`url: "${env.HOTARU_NOT_SET}"`):                            "HOTARU_NOT_SET is not set",
		call(url + `status: [20]`):                                      "status[0]: 20 is not between",
		call(url + `method: "GET /"`):                                   "is not a method",
		call(url + `headers: {host: "${job}"}`):                         "may not depend on the execution",
		call(url + `headers: {"${job}": a}`):                            "is not the name of a header",
		call(url + `body: '{"n": ${param.n}}'`):                         "inside a string",
		call(url + `body: "${job}", headers: {Content-Type: text/csv}`): "can be escaped only for",
	} {
		_, err := load(t, source, false)
		if _, ok := errors.AsType[jobfile.Mistakes](err); !ok {
			t.Errorf("%q gave %v", source, err)
		}
		expectError(t, err, want)
	}
}
