package console

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// jobForm starts the form of an action on the job in the path.
func (s *server) jobForm(r *request, permission identity.Permission, action, title string) (api.Job, form, error) {
	found, err := s.Jobs.Get(r.ctx, r.caller, r.id())
	if err == nil {
		err = r.require(permission, audit.Action{Name: action, Subject: found.ID, Group: found.Group})
	}
	return found, form{Title: title, Submit: title, Subject: found.ID, Back: pathOf("/jobs", found.ID), Values: url.Values{}}, err
}

func (s *server) triggerJob(r *request) (*form, error) {
	found, f, err := s.jobForm(r, identity.Operate, auditlog.TriggerJob, r.T("Trigger"))
	f.Intro = r.T("Runs the job now, even if it is paused.")
	slot, malformed := parseTime(r.Query("for"), r.Zone(found.Schedule.Zone))
	if malformed == nil {
		f.Intro = r.T("Runs the job now, for the slot %s.", r.FormatTime(slot, found.Schedule.Zone))
	} else if err == nil && r.Query("for") != "" {
		err = fault.With(fault.Invalid, text.Of(malformed))
	}
	f.Fields = []field{
		{
			Name: "params", Label: r.T("Parameters"), Kind: pairsField,
			Hint: r.T("For this execution only. They are laid over the job's, so one that is removed keeps its value."),
		},
		r.reasonField(), idempotencyKeyField,
	}
	setPairs(f.Values, "params", found.Params)
	f.Do = func(in *input) (formResult, error) {
		params := in.pairs("params")
		// This also keeps the mask of a secret from being sent as its value.
		maps.DeleteFunc(params, func(name, value string) bool {
			own, has := found.Params[name]
			return has && own == value
		})
		if err := in.faults.Err(); err != nil {
			return formResult{}, err
		}
		body := api.TriggerRequest{Params: params, For: slot, Reason: in.text("reason")}
		started, err := s.Jobs.Trigger(r.ctx, r.caller, found.ID, body, in.text("once"))
		return formResult{Message: r.T("Triggered."), RedirectTo: pathOf("/executions", started.ID)}, err
	}
	return &f, err
}

type backfillPlan struct {
	Planned bool
	Slots   []api.Slot
	Zone    string
}

func (s *server) backfillJob(r *request) (*form, error) {
	found, f, err := s.jobForm(r, identity.Operate, auditlog.BackfillJob, r.T("Backfill"))
	zone := r.Zone(found.Schedule.Zone)
	f.Template, f.Intro, f.Extra = "backfill", r.T("Runs the slots of a past period, one at a time and oldest first."), backfillPlan{}
	f.Fields = []field{
		{Name: "from", Label: r.T("From"), Kind: timeField, Zone: zone, Required: true},
		{Name: "to", Label: r.T("To"), Kind: timeField, Zone: zone, Hint: r.T("Leave it empty for now.")},
		{Name: "missing", Label: r.T("Only slots that have not succeeded"), Kind: checkField},
		r.reasonField(), idempotencyKeyField, {Name: "previewed", Kind: hiddenField},
	}
	f.Values.Set("missing", "on")
	f.Do = func(in *input) (formResult, error) {
		body := api.BackfillRequest{From: in.time("from"), To: in.time("to"), Missing: in.checked("missing"), Reason: in.text("reason")}
		if err := in.faults.Err(); err != nil {
			return formResult{}, err
		}
		// Only the period that was previewed is run. A change to it is previewed again.
		period := in.text("from") + " " + in.text("to") + " " + in.text("missing")
		body.DryRun = !in.checked("run") || in.text("previewed") != period
		taken, err := s.Jobs.Backfill(r.ctx, r.caller, found.ID, body, in.text("once"))
		if err == nil && body.DryRun {
			in.values.Set("previewed", period)
			f.Extra = backfillPlan{Planned: true, Slots: taken.Slots, Zone: found.Schedule.Zone}
		}
		return formResult{
			ShowAgain: body.DryRun,
			Message:   r.locale().Plural("%d slot is being backfilled.", "%d slots are being backfilled.", len(taken.Executions)),
		}, err
	}
	return &f, err
}

func (r *request) untilField(jobZone string) field {
	return field{
		Name: "until", Label: r.T("Until"), Kind: timeField, Zone: r.Zone(jobZone),
		Hint: r.T("Leave it empty to pause until someone resumes."),
	}
}

func (s *server) pauseJob(r *request) (*form, error) {
	found, f, err := s.jobForm(r, identity.Operate, auditlog.PauseJob, r.T("Pause"))
	f.Intro = r.T("Its slots become a gap, and resuming runs none of them. Executions under way go on.")
	f.Fields = []field{r.reasonField(), r.untilField(found.Schedule.Zone)}
	f.Do = func(in *input) (formResult, error) {
		body := api.PauseRequest{Reason: in.text("reason"), Until: in.time("until")}
		if err := in.faults.Err(); err != nil {
			return formResult{}, err
		}
		_, err := s.Jobs.Pause(r.ctx, r.caller, found.ID, body)
		return formResult{Message: r.T("Paused.")}, err
	}
	return &f, err
}

func (s *server) resumeJob(r *request) (*form, error) {
	found, f, err := s.jobForm(r, identity.Operate, auditlog.ResumeJob, r.T("Resume"))
	f.Intro = r.T("It fires again from its next slot. To run the paused slots, backfill them.")
	return r.reasonForm(f, r.T("Resumed."), func(reason string) error {
		_, err := s.Jobs.Resume(r.ctx, r.caller, found.ID, reason)
		return err
	}), err
}

func (s *server) rollbackJob(r *request) (*form, error) {
	found, f, err := s.jobForm(r, identity.Edit, auditlog.RollbackJob, r.T("Roll back"))
	version, _ := strconv.ParseInt(r.Query("version"), 10, 64) // The use case refuses a version that the job lacks.
	f.Intro, f.Back = r.T("Saves version %d as the job's next version.", version), pathOf("/jobs", found.ID, "versions")
	f.Fields = []field{r.reasonField()}
	// The link has the version that its page showed as current, which may be older than the form.
	current, _ := strconv.ParseInt(r.Query("current"), 10, 64)
	if r.http.Method == http.MethodPost || current < 1 {
		current = found.Status.Version
	}
	f.expectVersion(current)
	f.Do = func(in *input) (formResult, error) {
		body := api.RollbackRequest{Version: version, ExpectedVersion: in.expectedVersion(), Reason: in.text("reason")}
		_, err := s.Jobs.Rollback(r.ctx, r.caller, found.ID, body)
		return formResult{Message: r.T("Rolled back to version %d.", version)}, err
	}
	return &f, err
}

func (s *server) deleteJob(r *request) (*form, error) {
	found, f, err := s.jobForm(r, identity.Edit, auditlog.DeleteJob, r.T("Delete"))
	f.Intro, f.Danger = r.T("Attempts under way finish, and what waits is cancelled. Its history stays."), true
	f.Fields = []field{r.reasonField()}
	f.expectVersion(found.Status.Version)
	f.Do = func(in *input) (formResult, error) {
		err := s.Jobs.Delete(r.ctx, r.caller, found.ID, in.expectedVersion(), in.text("reason"))
		return formResult{Message: r.T("Deleted %s.", found.ID), RedirectTo: "/jobs"}, err
	}
	return &f, err
}

// bulk acts on the ticked jobs, or on all that the list's filters match.
func (s *server) bulk(r *request) (*form, error) {
	action := jobs.BulkOperation(r.id())
	title, known := map[jobs.BulkOperation]string{
		jobs.BulkPause: r.T("Pause"), jobs.BulkResume: r.T("Resume"), jobs.BulkTrigger: r.T("Trigger"),
	}[action]
	selector := api.Selector{Jobs: r.query["job"]}
	switch {
	case !known:
		return nil, noSuchPage()
	case r.Query("all") != "":
		selector = r.selector()
	case len(selector.Jobs) == 0:
		return nil, fault.New(fault.Invalid, "form-no-job-ticked", "Tick the jobs first.")
	}
	plan, err := s.Bulk.Do(r.ctx, r.caller, action, api.BulkRequest{Selector: selector, DryRun: true}, "")
	f := &form{
		Template: "bulk", Title: title, Submit: title, Subject: r.locale().Plural("%d job", "%d jobs", len(plan.Results)), Back: "/jobs",
		Extra:  plan.Results,
		Fields: []field{r.reasonField(), idempotencyKeyField},
	}
	if action == jobs.BulkPause {
		f.Fields = append(f.Fields, r.untilField(""))
	}
	f.Do = func(in *input) (formResult, error) {
		body := api.BulkRequest{Selector: selector, Reason: in.text("reason")}
		if action == jobs.BulkPause {
			body.Until = in.time("until")
		}
		if err := in.faults.Err(); err != nil {
			return formResult{}, err
		}
		done, err := s.Bulk.Do(r.ctx, r.caller, action, body, in.text("once"))
		result := formResult{Message: r.locale().Plural("Done for %d job.", "Done for %d jobs.", len(done.Results))}
		if slices.ContainsFunc(done.Results, func(r api.BulkResult) bool { return r.Outcome != api.BulkDone }) {
			result = formResult{Message: r.T("Some jobs were not changed."), Results: done.Results}
		}
		return result, err
	}
	return f, err
}
