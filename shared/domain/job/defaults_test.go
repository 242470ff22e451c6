package job_test

import (
	"reflect"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
)

func TestOnlyDefaultsAreLeftOut(t *testing.T) {
	for _, doc := range []spec.Job{
		{ID: "a", Executor: "e", Handler: "h", Schedule: spec.Schedule{Cron: "0 2 * * *", Zone: "UTC"}},
		{ID: "a", Dispatch: spec.Dispatch{Mode: "sharding", Items: 2, Allocation: "dynamic"}},
		{ID: "a", Dispatch: spec.Dispatch{Mode: "sharding", Items: 2}, OnLost: "retry"},
		{ID: "a", Group: "g", Retry: spec.Retry{Backoff: "1m", MaxBackoff: "30s"}},
		{ID: "a", Retry: spec.Retry{Backoff: "1m"}, Script: spec.Script{Source: "date"}, Params: map[string]string{"k": ""}},
	} {
		if got := job.WithoutDefaults(job.WithDefaults(doc)); !reflect.DeepEqual(got, doc) {
			t.Errorf("got %+v, want %+v", got, doc)
		}
	}
}
