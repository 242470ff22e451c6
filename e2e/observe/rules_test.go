//go:build unix

package observe_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testserver.Promtool(t), args...)
	cmd.Dir, cmd.Stdin = filepath.Join(root, "deployments/prometheus"), strings.NewReader(stdin)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", cmd, err, output)
	}
}

type rule struct {
	Alert  string `json:"alert,omitempty"`
	Record string `json:"record,omitempty"`
	Expr   string `json:"expr"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type ruleFile struct {
	Groups []ruleGroup `json:"groups"`
}

func alerts(t *testing.T) []rule {
	t.Helper()
	var file ruleFile
	if err := yaml.Unmarshal([]byte(read(t, "deployments/prometheus/alerts.yaml")), &file); err != nil || len(file.Groups) != 1 {
		t.Fatalf("got %d groups: %v", len(file.Groups), err)
	}
	return file.Groups[0].Rules
}

// panelQueries returns the dashboard's queries as recording rules.
func panelQueries(t *testing.T) (queries []rule) {
	t.Helper()
	var dashboard struct{ Panels []struct{ Targets []rule } }
	if err := json.Unmarshal([]byte(read(t, "deployments/grafana/hotaru.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panel: %v", err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, rule{Record: "panel", Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")})
		}
	}
	return queries
}

func TestTheRulesPassTheirUnitTests(t *testing.T) {
	promtool(t, "", "check", "config", "prometheus.yaml")
	promtool(t, "", "test", "rules", "alerts_test.yaml")
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	tests, page := read(t, "deployments/prometheus/alerts_test.yaml"), read(t, "docs/guides/observability.md")
	for _, r := range alerts(t) {
		if strings.Count(tests, "alertname: "+r.Alert) < 2 || !strings.Contains(page, "| `"+r.Alert+"` |") {
			t.Errorf("%s needs a case that fires, one that does not, and a row in the docs", r.Alert)
		}
	}
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "panels.yaml")
	if err := os.WriteFile(path, harness.Must(yaml.Marshal(ruleFile{Groups: []ruleGroup{{Name: "panels", Rules: panelQueries(t)}}}))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	promtool(t, "", "check", "rules", "--lint=none", path)
}
