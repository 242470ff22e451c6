package cli_test

import (
	"net/http"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

const withCalendars = "jobs: [{id: a, executor: e, handler: h}]\ncalendars:\n  - {name: same, weekend: [sat]}\n  - {name: new, excluded: [2030-01-01]}\n"

var saturdays = spec.Calendar{Name: "same", Weekend: []string{"sat"}}

func TestApplySendsTheCalendarsThatDifferWithTheJobsAndTheVersionsThatItCompared(t *testing.T) {
	const file = withCalendars + "  - {name: edited}\n  - {name: pinned, expectedVersion: 2}\n"
	want := api.ApplyRequest{
		Jobs: []api.Job{{Job: spec.Job{ID: "a", Executor: "e", Handler: "h"}}},
		Calendars: []spec.Calendar{
			{Name: "new", Excluded: []string{"2030-01-01"}, ExpectedVersion: api.Absent}, {Name: "edited", ExpectedVersion: 7}, {Name: "pinned", ExpectedVersion: 2},
		},
	}
	stored := reply(spec.Calendar{Weekend: []string{"sat"}, Version: 7})
	serve(t, routes{
		"GET /calendars/same": stored, "GET /calendars/edited": stored, "GET /calendars/pinned": stored,
		"GET /calendars/new": refuse(http.StatusNotFound, "none"),
		"POST /plan":         wantBody(t, want, reply(api.Plan{Jobs: []api.PlannedJob{{}}})),
		"POST /apply":        wantBody(t, want, inTurn(reply(api.Applied{Jobs: []api.Saved{{ID: "a", Outcome: api.Created}}}), refuse(http.StatusConflict, "stale"))),
	})
	pipe(file, "plan", "-f", "-").expect(t, 0, "update calendar edited (now at version 7)")
	pipe(file, "apply", "-f", "-").expect(t, 0, "created  calendar new\n", "2 created, 2 updated, 1 unchanged")
	pipe(file, "apply", "-f", "-").expect(t, 4, "Nothing was applied.")
}

func TestOneBadCalendarStopsEverything(t *testing.T) {
	serve(t, nil)
	pipe(withCalendars+"  - {name: bad, weekend: [someday]}\n", "apply", "-f", "-").expect(t, 2, "<stdin>:5: calendars[2].weekend[0]", "Nothing was applied.")
}

func TestCalendarsAreListedShownPreviewedAndDeleted(t *testing.T) {
	serve(t, routes{"GET /calendars": page(saturdays), "GET /calendars/same": reply(saturdays), "DELETE /calendars/same": refuse(http.StatusConflict, "a job names it")})
	run("calendars").expect(t, 0, "same  sat")
	run("calendars", "show", "same").expect(t, 0, "Weekend:   sat")
	run("calendars", "delete", "same").expect(t, 4, "a job names it")
	run("preview", "0 2 * * *", "--zone=UTC", "--calendar=same", "--after=2030-01-04T12:00:00Z", "-n1").expect(t, 0, "Sun 2030-01-06")
}

func TestAChangeToACalendarCarriesItsReason(t *testing.T) {
	because := map[string]string{"reason": "new year"}
	want := api.ApplyRequest{Jobs: []api.Job{}, Calendars: []spec.Calendar{saturdays}, Reason: "new year"}
	want.Calendars[0].ExpectedVersion = api.Absent
	serve(t, routes{
		"GET /calendars/same": refuse(http.StatusNotFound, "none"),
		"POST /apply":         wantBody(t, want, reply(api.Applied{})), "DELETE /calendars/same": wantQuery(t, because, noContent),
	})
	pipe("calendars: [{name: same, weekend: [sat]}]", "apply", "-f", "-", "--reason", "new year").expect(t, 0, "1 created")
	run("calendars", "delete", "same", "--reason", "new year").expect(t, 0, "Deleted")
}
