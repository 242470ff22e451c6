//go:build unix

package control_test

import (
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

// rounds is how often each race is run.
const rounds = 10

func TestAWriteDoesWhatItsAnswerSays(t *testing.T) {
	inEachShape(t, func(t *testing.T, h *harness.Hotaru) {
		for name, test := range map[string]func(*testing.T, *harness.Hotaru){
			"of two applies that share a job one is applied whole and one not at all": rivalApplies,
			"of two who create the same name in the console one is refused":           rivalCreations,
			"a calendar is not deleted while a job that names it is saved":            calendarInUse,
			"a job that has left the caller's groups is not changed":                  movedJob,
			"a form does not undo what was saved after it was opened":                 staleForms,
		} {
			t.Run(name, func(t *testing.T) { test(t, h.During(t)) })
		}
	})
}

func together(steps ...func()) {
	var all sync.WaitGroup
	for _, step := range steps {
		all.Go(step)
	}
	all.Wait()
}

// statusOf returns the HTTP status of a refusal, or 200.
func statusOf(t *testing.T, err error) int {
	t.Helper()
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status
	}
	if err != nil {
		t.Error(err)
	}
	return http.StatusOK
}

func manualJob(id, name string) spec.Job {
	return spec.Job{ID: id, Name: name, Executor: "nobody", Handler: "nothing"}
}

func rivalApplies(t *testing.T, h *harness.Hotaru) {
	const own = 20
	for round := range rounds {
		shared := harness.Must(h.API.PutJob(t.Context(), api.Job{Job: manualJob(fmt.Sprint("shared-", round), "")}, ""))(t).Job
		group := func(rival int) string { return fmt.Sprint("rival-", round, "-", rival) }
		var statuses [2]int
		apply := func(rival int) {
			edit := shared
			edit.Name = group(rival)
			request := api.ApplyRequest{Jobs: []api.Job{edit}}
			for n := range own {
				doc := manualJob(fmt.Sprint(group(rival), "-", n), "")
				doc.Group = group(rival)
				request.Jobs = append(request.Jobs, api.Job{Job: doc})
			}
			_, err := h.API.Apply(t.Context(), request)
			statuses[rival] = statusOf(t, err)
		}
		together(func() { apply(0) }, func() { apply(1) })

		equal(t, "the sum of the statuses", statuses[0]+statuses[1], http.StatusOK+http.StatusConflict)
		for rival, status := range statuses {
			saved := harness.Must(harness.All(t.Context(), h.API.Jobs(client.JobFilter{Group: group(rival)})))(t)
			equal(t, fmt.Sprint("jobs saved by the answer ", status), len(saved), map[int]int{http.StatusOK: own}[status])
		}
	}
}

// visit sends a browser's request to the console. With a form it is a POST.
func visit(t *testing.T, h *harness.Hotaru, path string, form url.Values) (status int, page string) {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	body := strings.NewReader("csrf=token&" + form.Encode())
	request := harness.Must(http.NewRequestWithContext(t.Context(), method, h.Console+path, body))(t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Cookie", "hotaru_csrf=token; hotaru_session=9999999999~"+h.API.Token)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, html.UnescapeString(string(harness.Must(io.ReadAll(response.Body))(t)))
}

var hiddenInput = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)

// filled returns the hidden fields of a page's form, with what a person has typed.
func filled(t *testing.T, page, typed string) url.Values {
	t.Helper()
	form := harness.Must(url.ParseQuery(typed))(t)
	for _, input := range hiddenInput.FindAllStringSubmatch(page, -1) {
		form.Set(input[1], input[2])
	}
	return form
}

const webhook = "type=webhook&url=http://127.0.0.1:9/hook&secret=a+signing+secret+of+some+length"

func rivalCreations(t *testing.T, h *harness.Hotaru) {
	harness.Must(h.API.AllowHost(t.Context(), "127.0.0.1:9", ""))(t)
	for path, typed := range map[string]string{
		"/new-job":                 "executor=nobody&handler=nothing&id=created-%d&name=%s",
		"/settings/calendars/edit": "name=created-%d&description=%s",
		"/settings/channels/edit":  webhook + "&name=created-%d&groups=%s",
	} {
		_, page := visit(t, h, path, nil)
		for round := range rounds {
			var ann, bob int
			together(
				func() { ann, _ = visit(t, h, path, filled(t, page, fmt.Sprintf(typed, round, "ann"))) },
				func() { bob, _ = visit(t, h, path, filled(t, page, fmt.Sprintf(typed, round, "bob"))) },
			)
			if min(ann, bob) != http.StatusSeeOther || max(ann, bob) != http.StatusConflict {
				t.Errorf("%s answered %d and %d", path, ann, bob)
			}
		}
	}
}

func calendarInUse(t *testing.T, h *harness.Hotaru) {
	for round := range rounds {
		name := fmt.Sprint("contested-", round)
		if err := h.API.PutCalendar(t.Context(), spec.Calendar{Name: name}, ""); err != nil {
			t.Fatal(err)
		}
		// One job has one shard, and several have several.
		docs := make([]spec.Job, 1+round%2*5)
		for n := range docs {
			docs[n] = manualJob(fmt.Sprint(name, "-", n), "")
			docs[n].Schedule = spec.Schedule{Every: "24h", Zone: "UTC", Calendar: name}
		}
		var saved, deleted error
		together(
			func() { _, saved = h.API.Apply(t.Context(), api.NewApplyRequest(docs...)) },
			func() { deleted = h.API.DeleteCalendar(t.Context(), name, "") },
		)
		if (saved == nil) == (deleted == nil) || !strings.Contains(errors.Join(saved, deleted).Error(), name) {
			t.Errorf("saving gave %v, and deleting %v", saved, deleted)
		}
	}
}

func movedJob(t *testing.T, h *harness.Hotaru) {
	ctx := t.Context()
	user := harness.Must(h.API.CreateUser(ctx, api.UserRequest{Name: "ann", Roles: []api.Grant{{Group: "anns", Role: "editor"}}}))(t)
	ann := &client.Client{URL: h.API.URL}
	ann.Token = harness.Must(ann.Login(ctx, "ann", user.Password))(t).Token
	for action, act := range map[string]func(id string){
		"delete":   func(id string) { _ = ann.DeleteJob(ctx, id, "") },
		"rollback": func(id string) { _, _ = ann.Rollback(ctx, id, api.RollbackRequest{Version: 1}) },
		"trigger":  func(id string) { _, _ = ann.Trigger(ctx, id, api.TriggerRequest{}, "") },
		"pause":    func(id string) { _, _ = ann.Pause(ctx, id, api.PauseRequest{}) },
	} {
		for round := range rounds {
			doc := manualJob(fmt.Sprint("moved-", action, round), "")
			for _, doc.Name = range []string{"first", "second"} {
				doc.Group = "anns"
				harness.Must(h.API.PutJob(ctx, api.Job{Job: doc}, ""))(t)
			}
			doc.Group = "others"
			together(func() { act(doc.ID) }, func() { harness.Must(h.API.PutJob(ctx, api.Job{Job: doc}, ""))(t) })
		}
	}
	for _, entry := range harness.Must(harness.All(ctx, h.API.Audit(client.AuditFilter{Actor: "user:ann", Group: "others"})))(t) {
		if entry.Refusal == "" {
			t.Errorf("ann was allowed %s on %s", entry.Action, entry.Subject)
		}
	}
}

func staleForms(t *testing.T, h *harness.Hotaru) {
	ctx := t.Context()
	harness.Must(h.API.AllowHost(ctx, "127.0.0.1:9", ""))(t)
	harness.Must(h.API.CreateUser(ctx, api.UserRequest{Name: "stale"}))(t)
	saveJob := func(text string) error {
		_, err := h.API.PutJob(ctx, api.Job{Job: manualJob("stale", text)}, "")
		return err
	}
	for _, form := range []struct {
		path, typed string
		save        func(text string) error
	}{
		{"/jobs/stale/rollback?version=1", "", saveJob},
		{"/jobs/stale/delete", "", saveJob},
		{"/settings/calendars/edit?name=stale", "description=mine", func(text string) error {
			return h.API.PutCalendar(ctx, spec.Calendar{Name: "stale", Description: text}, "")
		}},
		{"/settings/users/roles?name=stale", "roles:name=mine&roles:value=viewer", func(text string) error {
			_, err := h.API.SetRoles(ctx, "stale", api.RolesRequest{Roles: []api.Grant{{Group: text, Role: "viewer"}}})
			return err
		}},
		{"/settings/channels/edit?name=stale", webhook, func(text string) error {
			channel := api.Channel{Name: "stale", Type: api.ChannelSlack, URL: "http://127.0.0.1:9/hook", Groups: []string{text}}
			_, err := h.API.PutChannel(ctx, channel, "")
			return err
		}},
	} {
		if err := errors.Join(form.save("first"), form.save("second")); err != nil {
			t.Fatal(err)
		}
		_, opened := visit(t, h, form.path, nil)
		if err := form.save("theirs"); err != nil {
			t.Fatal(err)
		}
		status, refused := visit(t, h, form.path, filled(t, opened, form.typed))
		equal(t, form.path, status, http.StatusConflict)
		contains(t, refused, "after you opened this form")

		_, opened = visit(t, h, form.path, nil)
		status, _ = visit(t, h, form.path, filled(t, opened, form.typed))
		equal(t, form.path+", opened again", status, http.StatusSeeOther)
	}
}
