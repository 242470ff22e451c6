//go:build unix

package observe_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func scrapeOne(t *testing.T, address string) string {
	t.Helper()
	response, err := (&http.Client{Timeout: harness.Patience}).Get("http://" + address + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return string(harness.Must(io.ReadAll(response.Body))(t))
}

// scrape returns the metrics of all of an installation's processes.
func scrape(t *testing.T, h *harness.Hotaru) (all string) {
	t.Helper()
	for _, address := range h.Metrics {
		all += scrapeOne(t, address)
	}
	return all
}

func awaitSamples(t *testing.T, h *harness.Hotaru, samples ...string) {
	t.Helper()
	harness.Await(t, func() error {
		shown := scrape(t, h)
		for _, sample := range samples {
			if !strings.Contains(shown, "\n"+sample+"\n") {
				name, _, _ := strings.Cut(sample, " ")
				return fmt.Errorf("want %s, got %q", sample, regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(name)+` .*`).FindString(shown))
			}
		}
		return nil
	})
}

var (
	selector   = regexp.MustCompile(`\b((?:hotaru|go|process)_\w+)(\{[^}]*\})?`)
	equality   = regexp.MustCompile(`\w+="[^"$]*"`)
	documented = regexp.MustCompile("(?m)^\\| `(hotaru_\\w+)` \\|")
	exported   = regexp.MustCompile(`(?m)^# TYPE (hotaru_\w+) `)
)

func TestMetricsCountWhatHappensAndAreThoseThatRulesPanelsAndDocsName(t *testing.T) {
	// So many at one instant go through the journal, and the lone one does not.
	const burst = 400
	for name, start := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := start(t, "HOTARU_OTLP_ENDPOINT="+newReceiver(t).url)
			offer(t, h, executor.Config{}, func(_ context.Context, e *executor.Execution) error {
				if e.Job == "manual" {
					return errors.New("no")
				}
				return nil
			})
			soon := time.Now().Add(10 * time.Second)
			job := func(id string, at time.Time) spec.Job {
				return spec.Job{ID: id, Executor: "billing", Handler: "work", Schedule: spec.Schedule{At: at.Format(time.RFC3339)}}
			}
			jobs := []spec.Job{{ID: "manual", Executor: "billing", Handler: "work"}, job("lone", soon.Add(time.Second))}
			for i := range burst {
				jobs = append(jobs, job(fmt.Sprint("burst-", i), soon))
			}
			h.Apply(jobs...)
			h.AwaitState(h.Trigger("manual"), api.Failed)
			slots := fmt.Sprint(" ", burst+1)
			awaitSamples(t, h,
				`hotaru_executions_total{reason="",state="succeeded"}`+slots, `hotaru_executions_total{reason="handler-error",state="failed"} 1`,
				"hotaru_schedule_delay_seconds_count"+slots, `hotaru_schedule_delay_seconds_bucket{le="60"}`+slots, "hotaru_start_delay_seconds_count"+slots,
				`hotaru_execution_duration_seconds_count{state="succeeded"}`+slots, `hotaru_executor_instances{executor="billing"} 1`, "hotaru_executors 1",
				"hotaru_shards 32", "hotaru_shards_held 32", `hotaru_outbox_rows{topic="commands"} 0`, `hotaru_outbox_rows{topic="events"} 0`,
				"hotaru_database_up 1", "hotaru_firing_held 0", "hotaru_gateway_sessions 1", `hotaru_check_passing{check="gateway"} 1`)

			shown := scrape(t, h)
			for _, unwanted := range []string{"burst-", "hotaru_report_lag_seconds_count 0\n", "hotaru_commit_duration_seconds_count 0\n"} {
				if strings.Contains(shown, unwanted) {
					t.Errorf("the metrics have %q", unwanted)
				}
			}
			checkQueries(t, shown)
			checkDocs(t, shown)
			for _, address := range h.Metrics {
				promtool(t, scrapeOne(t, address), "check", "metrics")
			}
		})
	}
}

// checkQueries fails for a selector whose name, or whose label values, no sample has.
func checkQueries(t *testing.T, shown string) {
	t.Helper()
	samples := strings.Split(shown, "\n")
	for _, query := range slices.Concat(alerts(t), panelQueries(t)) {
		for _, match := range selector.FindAllStringSubmatch(query.Expr, -1) {
			labels := equality.FindAllString(match[2], -1)
			if !slices.ContainsFunc(samples, func(sample string) bool {
				return (strings.HasPrefix(sample, match[1]+" ") || strings.HasPrefix(sample, match[1]+"{")) &&
					!slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(sample, label) })
			}) {
				t.Errorf("nothing exports %s, which is in: %s", match[0], query.Expr)
			}
		}
	}
}

func checkDocs(t *testing.T, shown string) {
	t.Helper()
	page := read(t, "docs/guides/observability.md")
	for _, match := range documented.FindAllStringSubmatch(page, -1) {
		if !strings.Contains(shown, "# TYPE "+match[1]+" ") {
			t.Errorf("%s is documented, but not exported", match[1])
		}
	}
	for _, match := range exported.FindAllStringSubmatch(shown, -1) {
		if !strings.Contains(page, "| `"+match[1]+"` |") {
			t.Errorf("%s is exported, but not documented", match[1])
		}
	}
}
