package gateway_test

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

func (n *node) onDeclare(answer func(control.Declaration) (api.Applied, error)) {
	n.locked(func() { n.declare = answer })
}

func TestADeclarationGoesToAdminInTheSessionsName(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.onDeclare(func(got control.Declaration) (api.Applied, error) {
		want := control.Declaration{KeyHash: control.HashKey(goodKey), Executor: executorName, Update: true, Jobs: []spec.Job{{ID: "a"}, {ID: "b"}}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("admin-svc got %+v, want %+v", got, want)
		}
		return api.Applied{Jobs: []api.Saved{{Outcome: api.Created}, {Outcome: api.Kept, Warnings: []string{"One.", "Two."}}}}, nil
	})
	c := n.join(native("a"))
	c.send("DECLARE_JOBS", payload{"job.0": `{"id":"a"}`, "job.1": `{"id":"b"}`, "update": "true"})
	if got, want := c.expect("JOBS_DECLARED"), (payload{"outcome.0": "created", "outcome.1": "kept", "warning.1": "One. Two."}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJobsAreNumberedByTheirKeysAndNotByTheirOrderInTheFrame(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.onDeclare(func(got control.Declaration) (applied api.Applied, _ error) {
		for _, job := range got.Jobs {
			applied.Jobs = append(applied.Jobs, api.Saved{Outcome: api.Outcome(job.ID)})
		}
		return applied, nil
	})
	c := n.join(native("a"))
	c.write(`{"messageId":"1","type":"DECLARE_JOBS","payload":{"job.1":"{\"id\":\"kept\"}","job.0":"{\"id\":\"created\"}"}}` + "\n")
	if got, want := c.expect("JOBS_DECLARED"), (payload{"outcome.0": "created", "outcome.1": "kept"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFailedDeclarationSaysWhetherToRetry(t *testing.T) {
	t.Parallel()
	n := start(t)
	c := n.join(native("a"))
	for _, test := range []struct {
		jobs         payload
		refusal      fault.Kind
		cause, retry string
	}{
		{jobs: payload{"job.0": `{}`, "job.1": `{"shedule":{}}`}, cause: "jobs[1].shedule"},
		{jobs: payload{"job.0": `{}`, "job.2": `{}`}, cause: "job.2"},
		{jobs: numbered("job.", control.MaxJobsPerSave+1, `{}`), cause: "10001 jobs; the most is 10000"},
		{jobs: payload{"job.first": `{}`}, cause: "job.first"},
		{jobs: payload{"job.0": `{}`}, refusal: fault.Forbidden, cause: "admin says no"},
		{jobs: payload{"job.0": `{}`}, refusal: fault.Unavailable, cause: "admin says no", retry: "true"},
	} {
		n.onDeclare(func(control.Declaration) (api.Applied, error) {
			return api.Applied{}, fault.New(test.refusal, "test", "admin says no")
		})
		c.send("DECLARE_JOBS", test.jobs)
		if got := c.expect("JOBS_DECLARED"); !strings.Contains(got["errorMessage"], test.cause) || got["retry"] != test.retry {
			t.Errorf("got %v, want %q and retry %q", got, test.cause, test.retry)
		}
	}
}

func TestResultsDoNotWaitForADeclarationAndASecondOneMust(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.onDeclare(func(control.Declaration) (api.Applied, error) {
		<-t.Context().Done()
		return api.Applied{}, nil
	})
	c := n.join(firefly("a"))
	c.send("DECLARE_JOBS", payload{"job.0": `{}`})
	n.expectWorking(c, 1)
	c.send("DECLARE_JOBS", payload{"job.0": `{}`})
	c.expectHangUp(patience / 2)
}
