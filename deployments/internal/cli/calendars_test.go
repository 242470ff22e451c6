package cli_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

const withCalendars = "jobs: [{id: a, executor: e, handler: h}]\ncalendars:\n  - {name: same, weekend: [sat]}\n  - {name: new, excluded: [2030-01-01]}\n"

var saturdays = spec.Calendar{Name: "same", Weekend: []string{"sat"}}

func TestApplySavesTheCalendarsThatDifferBeforeTheJobs(t *testing.T) {
	var saved atomic.Bool
	serve(t, routes{
		"GET /calendars/same": reply(saturdays), "GET /calendars/new": refuse(http.StatusNotFound, "none"),
		"PUT /calendars/new": func(w http.ResponseWriter, r *http.Request) {
			saved.Store(true)
			reply(spec.Calendar{})(w, r)
		},
		"POST /plan": createAll(t),
		"POST /apply": inTurn(func(w http.ResponseWriter, r *http.Request) {
			if !saved.Load() {
				t.Error("the jobs came first")
			}
			reply(api.Applied{Jobs: []api.Saved{{ID: "a", Outcome: api.Created}}})(w, r)
		}, refuse(http.StatusConflict, "a cycle")),
	})
	pipe(withCalendars, "apply", "-f", "-").expect(t, 0, "created  calendar new\n", "2 created, 0 updated, 1 unchanged")
	pipe(withCalendars, "apply", "-f", "-").expect(t, 4, "The calendars were applied, but no job.")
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
	serve(t, routes{
		"GET /calendars/same": refuse(http.StatusNotFound, "none"),
		"PUT /calendars/same": wantQuery(t, because, reply(saturdays)), "DELETE /calendars/same": wantQuery(t, because, noContent),
	})
	pipe("calendars: [{name: same, weekend: [sat]}]", "apply", "-f", "-", "--reason", "new year").expect(t, 0, "1 created")
	run("calendars", "delete", "same", "--reason", "new year").expect(t, 0, "Deleted")
}
