package agent

import (
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/deployments/internal/jobfile"
)

// A config is refused with a place and a cause, or offers the same after a trip through JSON.
// In its calls, which are made up and never sent, no parameter changes the host or breaks a JSON body.
func FuzzConfig(f *testing.F) {
	f.Add(head+"  a: {command: [ls, -l], env: {A: 007}, dir: .}\n  b: {shell: date}\nstopGrace: PT5S\ngateways: ['[::1]:1']\n", "")
	f.Add(head+"  a:\n    http: {url: 'http://localhost/${param.p}?q=${param.p}', body: '{\"a\": \"${param.p}$${\"}', headers: {x: '${job}'}}\n", `"@/\`)
	f.Add(head+"  a:\n    http: {url: 'http://localhost/', body: '{\"a\": \"\\u00${param.p}\"}', status: [204]}\nscripts: {interpreters: {js: [node]}}\n", "\n")
	f.Fuzz(func(t *testing.T, source, param string) {
		var doc config
		if _, err := jobfile.ReadSettings("agent.yaml", strings.NewReader(source), &doc); err == nil && namesOutsideFile(doc) {
			t.Skip()
		}
		loaded, err := load(t, source, false)
		if err != nil {
			mistakes, _ := errors.AsType[jobfile.Mistakes](err)
			if len(mistakes) == 0 || slices.ContainsFunc(mistakes, func(m jobfile.Mistake) bool { return m.File == "" || m.Cause == "" }) {
				t.Fatalf("the error names no place or no cause: %v", err)
			}
			return
		}
		written := map[string]any{"executor": doc.Executor, "handlers": doc.Handlers}
		encoded, _ := json.Marshal(written)
		if again := mustLoad(t, string(encoded), false); again.Executor() != loaded.Executor() || !slices.Equal(again.Handlers(), loaded.Handlers()) {
			t.Fatalf("%s offers %q, and not %q", encoded, again.Handlers(), loaded.Handlers())
		}
		for _, handler := range doc.Handlers {
			if handler.HTTP != nil {
				expectHarmless(t, new(configBuilder).httpCall("", *handler.HTTP), param)
			}
		}
	})
}

func namesOutsideFile(doc config) bool {
	paths := []string{doc.KeyFile}
	if doc.TLS != nil {
		paths = append(paths, doc.TLS.CA, doc.TLS.Cert, doc.TLS.Key)
	}
	return slices.ContainsFunc(paths, func(path string) bool { return path != "" && !filepath.IsLocal(path) })
}

func expectHarmless(t *testing.T, c httpCall, param string) {
	t.Helper()
	request, err := c.request(t.Context(), &executor.Execution{Params: map[string]string{"p": param}})
	if err != nil {
		return
	}
	if configured, err := url.Parse(c.url.sample()); err != nil || strings.TrimSuffix(configured.Host, ":") != request.URL.Host {
		t.Fatalf("%q leads %s to %s", param, c.url.sample(), request.URL)
	}
	body, _ := io.ReadAll(request.Body)
	if len(body) > 0 && request.Header.Get("Content-Type") == "application/json" && !json.Valid(body) {
		t.Fatalf("%q makes the body %s", param, body)
	}
}
