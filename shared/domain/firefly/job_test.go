package firefly_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/firefly"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// declared returns the fields of a job, with those given as key=value.
func declared(stated ...string) map[string]string {
	fields := map[string]string{"id": "a", "executorName": "e", "handlerName": "h", "cron": "0 0 2 * * ?"}
	for _, pair := range stated {
		key, value, _ := strings.Cut(pair, "=")
		fields[key] = value
	}
	return fields
}

func TestAnyDispatchCanBeLaidOverAnyOther(t *testing.T) {
	var all []map[string]string
	for _, mode := range []string{"UNICAST", "BROADCAST", "SHARDING"} {
		for _, route := range []string{"ROUND_ROBIN", "RANDOM", "CONSISTENT_HASH"} {
			for _, completion := range []string{"ALL_SUCCESS", "ANY_SUCCESS", "QUORUM"} {
				for _, key := range []string{"", "k"} {
					all = append(all, declared("dispatchMode="+mode, "routingStrategy="+route, "completionPolicy="+completion, "routingKey="+key, "shardCount=3"))
				}
			}
		}
	}
	for _, before := range all {
		for _, after := range all {
			stored, _ := firefly.Job(before)
			fresh, _ := firefly.Job(after)
			merged, err := firefly.Merge(job.WithDefaults(stored), after)
			if err == nil {
				_, err = job.Compile(merged, time.Time{}, tzdb.BuiltIn())
			}
			if err != nil || !reflect.DeepEqual(job.WithDefaults(merged).Dispatch, job.WithDefaults(fresh).Dispatch) {
				t.Fatalf("%v over %v: %+v, %v", after, before, merged.Dispatch, err)
			}
		}
	}
}

func TestOnlyATimeoutThatSomebodyChoseIsCarriedOver(t *testing.T) {
	for stated, want := range map[string]spec.Duration{"name=x": "24h", "timeout=PT30S": "24h", "timeout=PT5M": "PT5M"} {
		if doc, err := firefly.Job(declared(stated)); err != nil || doc.Timeout != want {
			t.Errorf("%s: %q, %v", stated, doc.Timeout, err)
		}
	}
}

func TestPoliciesThatOnlyFireflysAPICanSetAreRead(t *testing.T) {
	doc, err := firefly.Job(declared("misfirePolicy=CATCH_UP", "misfireGrace=PT1M", "maxCatchUpCount=7", "concurrencyPolicy=ALLOW",
		"retryMaxAttempts=4", "retryInitialDelay=PT2S", "retryMultiplier=1.5", "retryMaxDelay=PT1H"))
	got := []any{err, doc.Misfire, doc.Overlap.Policy, doc.Retry}
	want := []any{nil, spec.Misfire{Policy: "catch-up", Grace: "PT1M", Limit: 7}, "allow", spec.Retry{Attempts: 4, Backoff: "PT2S", Factor: 1.5, MaxBackoff: "PT1H"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMergeKeepsWhatFireflyDoesNotKnowAndLeavesItsArgumentAlone(t *testing.T) {
	stored := func() spec.Job {
		return spec.Job{
			ID: "a", Executor: "e", Handler: "h", Params: map[string]string{"old": "1"}, Schedule: spec.Schedule{Every: "1h", Zone: "Z", Calendar: "cn"},
			Dispatch: spec.Dispatch{Mode: "sharding", Items: 3, Allocation: "dynamic", ItemParams: map[string]string{"0": "x", "2": "z"}},
		}
	}
	argument, want := stored(), stored()
	want.Params["new"], want.Schedule = "2", spec.Schedule{Cron: "0 0 2 * * ?", Dialect: "spring", Zone: "Z", Calendar: "cn"}
	want.Dispatch.Items, want.Dispatch.ItemParams = 2, map[string]string{"0": "x"}
	got, err := firefly.Merge(argument, declared("shardCount=2", "param.new=2"))
	if err != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(argument, stored()) {
		t.Errorf("got %+v, %v, and the argument is now %+v", got, err, argument)
	}
}

func TestABadValueIsNamedByFireflysKey(t *testing.T) {
	for _, stated := range []string{"cron= ", "enabled=yes", "shardCount=0", "retryMaxAttempts=x", "retryScope=SOME", "timeout=soon", "retryMultiplier=NaN"} {
		key, _, _ := strings.Cut(stated, "=")
		if _, err := firefly.Job(declared(stated)); err == nil || !strings.HasPrefix(err.Error(), key+": ") {
			t.Errorf("%s: %v", stated, err)
		}
	}
}

// A starter sends its jobs again at each start, and that must be no edit.
func FuzzADefinitionIsRefusedByItsKeysOrChangesNothingWhenSentAgain(f *testing.F) {
	f.Add("id=a b/c\nname=a b/c\ngroupId=x y\nzoneId=Asia/Shanghai\nparam.tenant=1\nenabled=FALSE\ntimeout=PT30S")
	f.Add("dispatchMode=SHARDING\nshardCount=3\nroutingStrategy=CONSISTENT_HASH\nroutingKey=k\ncompletionPolicy=QUORUM\nretryScope=ALL_TARGETS")
	f.Add("misfirePolicy=CATCH_UP\nmaxCatchUpCount=7\nmisfireGrace=PT1M\nconcurrencyPolicy=ALLOW\nretryMaxAttempts=4\nretryMultiplier=1.5")
	f.Add("routingStrategy=CONSISTENT_HASH\ncron= \nretryInitialDelay=soon\nretryMaxDelay=P1M")
	f.Fuzz(func(t *testing.T, lines string) {
		fields := declared(strings.Split(lines, "\n")...)
		doc, err := firefly.Job(fields)
		if err != nil {
			refusal, ok := errors.AsType[*fault.Error](err)
			if !ok || slices.ContainsFunc(refusal.Fields, func(field fault.Field) bool { _, sent := fields[field.Path]; return !sent }) {
				t.Fatalf("the refusal names what was not sent: %#v", err)
			}
			return
		}
		if again, err := firefly.Merge(doc, fields); err != nil || !reflect.DeepEqual(again, doc) {
			t.Fatalf("%+v became %+v, %v", doc, again, err)
		}
		// The translation must not bring about refusals for which the author could do nothing.
		if _, err := job.Compile(doc, time.Time{}, tzdb.BuiltIn()); err != nil {
			refusal, _ := errors.AsType[*fault.Error](err)
			for _, field := range refusal.Fields {
				if strings.HasPrefix(field.Cause, "applies only") || strings.HasSuffix(field.Cause, "holds a space or a slash") {
					t.Fatalf("%+v: %v", doc, err)
				}
			}
		}
	})
}
