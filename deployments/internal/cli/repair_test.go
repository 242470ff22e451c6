package cli_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

// slotInShanghai is how someone who thinks in the job's zone types slot.
const slotInShanghai = "2030-01-31 02:00"

var inShanghai = reply(spec.Job{ID: "a", Schedule: spec.Schedule{Cron: "0 2 * * *", Zone: "Asia/Shanghai"}})

func TestATimeWithNoZoneIsReadInTheJobs(t *testing.T) {
	serve(t, routes{
		"GET /jobs/a":          inShanghai,
		"GET /jobs/a/why":      wantQuery(t, map[string]string{"at": "2030-01-30T18:00:00Z"}, reply(api.Why{Outcome: "paused", Explanation: "Ann paused it."})),
		"POST /jobs/a/trigger": wantSlot(t, func(r api.TriggerRequest) time.Time { return r.For }, executionIn(api.Waiting)),
		"POST /jobs/a/pause": wantSlot(t, func(r api.PauseRequest) time.Time { return r.Until }, reply(api.Job{
			Job: spec.Job{ID: "a"}, Status: api.JobStatus{Pause: &api.Pause{Until: slot}},
		})),
	})
	run("why", "a", "--at", slotInShanghai).expect(t, 0, "a at 2030-01-31T02:00:00+08:00: paused\nAnn paused it.\n")
	run("trigger", "a", "--for", slotInShanghai).expect(t, 0, "for 2030-01-31T02:00:00+08:00")
	run("jobs", "pause", "a", "--until", slotInShanghai).expect(t, 0, "Paused a until 2030-01-30T18:00:00Z.")
	run("why", "a", "--at", "01/02/2030").expect(t, 2, "--at", "is not a time")
	run("jobs", "pause", "--group", "g", "--until", slotInShanghai).expect(t, 2, "may differ in zone")
}

func wantSlot[T any](t *testing.T, field func(T) time.Time, then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got := field(decode[T](t, r.Body)); !got.Equal(slot) {
			t.Errorf("%s was sent the time %s", r.URL.Path, got)
		}
		then(w, r)
	}
}

func TestSlotsAreReadOnFromWhereAPageEnds(t *testing.T) {
	next := slot.AddDate(0, 0, 1)
	serve(t, routes{"GET /jobs/a": inShanghai, "GET /jobs/a/slots": func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("from") == next.Format(time.RFC3339) {
			reply(api.Slots{Slots: []api.Slot{{At: next, Outcome: "misfire", Repair: api.Succeeded}}})(w, r)
			return
		}
		reply(api.Slots{Slots: []api.Slot{{At: slot, Outcome: "failed"}}, Next: next})(w, r)
	}})
	run("slots", "a", "--from", "2030-01-31").expect(t, 0, "2030-02-01T02:00:00+08:00  misfire  -          succeeded", "2 slots: 1 failed, 1 misfire.")
	run("slots", "a", "--from", "2030-01-31", "--limit", "1").expect(t, 0, "--from 2030-02-01T02:00:00+08:00")
	run("slots", "a", "--from", "2030-01-31", "--to", "2030-01-01").expect(t, 2, "is before --from")
}

func TestADryRunOfABackfillDoesNotUseUpItsKey(t *testing.T) {
	serve(t, routes{"GET /jobs/a": inShanghai, "POST /jobs/a/backfill": func(w http.ResponseWriter, r *http.Request) {
		if got, key := decode[api.BackfillRequest](t, r.Body), r.Header.Get("Idempotency-Key"); !got.DryRun || !got.Missing || !got.From.Equal(slot) || key != "" {
			t.Errorf("sent %+v with the key %q", got, key)
		}
		reply(api.Backfill{Slots: []api.Slot{{At: slot, Outcome: "failed"}}})(w, r)
	}})
	run("backfill", "a", "--from", slotInShanghai, "--missing", "--dry-run", "--key", "k").expect(t, 0, "2030-01-31T02:00:00+08:00  failed", "Nothing was run.")
}

func TestAnAwaitedBackfillFailsUnlessEverySlotSucceeds(t *testing.T) {
	serve(t, routes{
		"GET /jobs/a": inShanghai, "POST /jobs/a/backfill": reply(api.Backfill{Executions: []string{"6", "7"}}),
		"GET /executions/6": executionIn(api.Failed), "GET /executions/7": inTurn(executionIn(api.Running), executionIn(api.Succeeded)),
	})
	run("backfill", "a", "--from", "3d ago", "--wait").expect(t, 7, "1 failed, 1 succeeded", "1 of 2 did not succeed")
}

func TestABulkActionSendsItsSelectionAndFailsUnlessAllOfItWentThrough(t *testing.T) {
	selector := api.Selector{Labels: map[string]string{"db": "orders", "tier": "1"}, Group: "g"}
	with := func(outcome api.BulkOutcome) http.HandlerFunc {
		return reply(api.Bulk{Results: []api.BulkResult{{Job: "a", Outcome: api.BulkDone}, {Job: "b", Outcome: outcome}}})
	}
	serve(t, routes{
		"POST /bulk/pause":   wantBody(t, api.BulkRequest{Selector: selector, Reason: "upgrade", Until: slot}, with(api.BulkUnchanged)),
		"POST /bulk/resume":  wantBody(t, api.BulkRequest{Selector: selector, DryRun: true}, with(api.BulkPlanned)),
		"POST /bulk/cancel":  wantBody(t, api.BulkRequest{Selector: selector, Force: true}, with(api.BulkRefused)),
		"POST /bulk/retry":   wantBody(t, api.BulkRequest{Selector: selector, Since: slot}, with(api.BulkDone)),
		"POST /bulk/trigger": with(api.BulkUnknown),
	})
	selected := func(args ...string) outcome {
		return run(append(args, "-l", "db=orders", "-l", "tier=1", "--group", "g")...)
	}
	selected("jobs", "pause", "--until", "2030-01-30T18:00:00Z", "--reason", "upgrade").expect(t, 0, "1 paused, 1 unchanged.")
	selected("jobs", "resume", "--dry-run").expect(t, 0, "would be resumed")
	selected("cancel", "--force").expect(t, 4, "1 of 2 refused")
	selected("retry", "--since", "2030-01-30T18:00:00Z").expect(t, 0, "2 retried.")
	selected("trigger", "--key", "k").expect(t, 6, "may or may not have been triggered", "--key k,")
}

func TestAnUnclearSelectionCallsNothing(t *testing.T) {
	serve(t, nil)
	for want, args := range map[string][]string{
		"or a selection by":       {"jobs", "pause"},
		"but not both":            {"jobs", "resume", "a", "--group", "g"},
		"cannot be empty":         {"cancel", "--group=", "-l", "a=b"},
		"--label must be":         {"jobs", "pause", "-l", "orders"},
		"--dry-run goes with":     {"cancel", "7", "--dry-run"},
		"--wait goes with":        {"trigger", "--group", "g", "--wait"},
		"--since goes with":       {"retry", "--group", "g"},
		"can't be used together":  {"jobs", "pause", "a", "--for", "1h", "--until", "03:00"},
		"expected an execution's": {"cancel", ""},
	} {
		run(args...).expect(t, 2, want)
	}
}

func TestDoctorExitsByItsFindings(t *testing.T) {
	serve(t, routes{
		"GET /doctor": inTurn(reply(api.Diagnosis{}), reply(api.Diagnosis{
			Findings: []api.Finding{{Check: "outbox", Detail: "It is stalled.", Advice: "Look at Kafka."}},
		})),
	})
	run("doctor").expect(t, 0, "Nothing is wrong.")
	run("doctor").expect(t, 8, "outbox:  It is stalled.\n         Look at Kafka.\n", "1 finding")
	run("doctor", "--json").expect(t, 8, `"check": "outbox"`)
}
