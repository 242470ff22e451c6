//go:build unix

package cluster_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func TestEachChangeOfAnExecutionIsOneEventThatFitsTheSchema(t *testing.T) {
	t.Parallel()
	backing := harness.SharedBacking(t, "HOTARU_LOG_LEVEL=warn") // As `make cluster` has it.
	cluster := harness.StartCluster(t, backing, 1)
	cluster.Apply(spec.Job{ID: "账单#daily", Retry: spec.Retry{Attempts: 2, Backoff: "1h"}, StartWithin: "1h"})
	gate := harness.NewGate(t)
	id := cluster.Trigger("账单#daily", "until", gate.Path, "fail", "ledger is closed", "card", "4111-secret")
	cluster.StartRecorder("a")
	cluster.AwaitState(id, api.Running)
	gate.Open()
	cluster.AwaitState(id, api.Waiting)
	if err := cluster.API.DeleteJob(t.Context(), "账单#daily", ""); err != nil {
		t.Fatal(err)
	}

	records := harness.AwaitEvents(t, backing.Brokers, cluster.Namespace, id)
	harness.CheckEvents(t, records)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := harness.Must(compiler.Compile("../../contracts/event/execution.schema.json"))(t)
	var changes []string
	for _, r := range records {
		changes = append(changes, strings.TrimSpace(r.Event.Type+" "+r.Event.Data.Reason))
		if err := schema.Validate(harness.Must(jsonschema.UnmarshalJSON(bytes.NewReader(r.Value)))(t)); err != nil || bytes.Contains(r.Value, []byte("4111")) {
			t.Errorf("%s: %v", r.Value, err)
		}
	}
	want := []string{
		"hotaru.execution.waiting no-instance", "hotaru.execution.dispatched", "hotaru.execution.running",
		"hotaru.execution.waiting backoff", "hotaru.execution.cancelled job-deleted",
	}
	if !slices.Equal(slices.Compact(changes), want) {
		t.Errorf("got %q", changes)
	}

	cluster.Apply(spec.Job{ID: "doomed"})
	cluster.Trigger("doomed", "fail", "out of paper")
	consumer := harness.Start(t, "consumer", []string{"HOTARU_KAFKA_BROKERS=" + strings.Join(backing.Brokers, ",")},
		harness.Program(t, "deployments/examples/consumer"), "-topic", cluster.Namespace+".execution-events")
	harness.AwaitThat(t, "the example consumer prints the failure", func() bool { return strings.Contains(consumer.Output(), "out of paper") })
}
