package console

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// jobForm starts the form of an action on the job in the path.
func (s *server) jobForm(v *visit, permission app.Permission, action, title string) (api.Job, form, error) {
	found, err := s.Jobs.Get(v.ctx, v.caller, v.id())
	if err == nil {
		err = v.require(permission, app.Act{Action: action, Subject: found.ID, Group: found.Group})
	}
	return found, form{Title: title, Submit: title, Subject: found.ID, Back: pathOf("/jobs", found.ID), Values: url.Values{}}, err
}

func (s *server) triggerJob(v *visit) (*form, error) {
	found, f, err := s.jobForm(v, app.Operate, "job.trigger", v.T("Trigger"))
	f.Intro = v.T("Runs the job now, even if it is paused.")
	slot, cause := v.readTime(v.Query("for"), v.Zone(found.Schedule.Zone))
	if cause == "" {
		f.Intro = v.T("Runs the job now, for the slot %s.", v.Stamp(slot, found.Schedule.Zone))
	} else if err == nil && v.Query("for") != "" {
		err = fault.New(fault.Invalid, "%s", cause)
	}
	f.Fields = []field{{Name: "params", Label: v.T("Parameters"), Kind: pairsField, Hint: v.T("For this execution only. They are laid over the job's, so one that is removed keeps its value.")}, v.reasonField(), onceField}
	setPairs(f.Values, "params", found.Params)
	f.Do = func(in *input) (outcome, error) {
		params := in.pairs("params")
		// This also keeps the mask of a secret from being sent as its value.
		maps.DeleteFunc(params, func(name, value string) bool {
			own, has := found.Params[name]
			return has && own == value
		})
		if err := in.faults.Err(); err != nil {
			return outcome{}, err
		}
		started, err := s.Jobs.Trigger(v.ctx, v.caller, found.ID, api.TriggerRequest{Params: params, For: slot, Reason: in.text("reason")}, in.text("once"))
		return outcome{Message: v.T("Triggered."), To: pathOf("/executions", started.ID)}, err
	}
	return &f, err
}

type backfillPlan struct {
	Planned bool
	Slots   []api.Slot
	Zone    string
}

func (s *server) backfillJob(v *visit) (*form, error) {
	found, f, err := s.jobForm(v, app.Operate, "job.backfill", v.T("Backfill"))
	zone := v.Zone(found.Schedule.Zone)
	f.Template, f.Intro, f.Extra = "backfill", v.T("Runs the slots of a past period, one at a time and oldest first."), backfillPlan{}
	f.Fields = []field{
		{Name: "from", Label: v.T("From"), Kind: timeField, Zone: zone, Required: true},
		{Name: "to", Label: v.T("To"), Kind: timeField, Zone: zone, Hint: v.T("Leave it empty for now.")},
		{Name: "missing", Label: v.T("Only slots that have not succeeded"), Kind: checkField},
		v.reasonField(), onceField, {Name: "previewed", Kind: hiddenField},
	}
	f.Values.Set("missing", "on")
	f.Do = func(in *input) (outcome, error) {
		request := api.BackfillRequest{From: in.time("from"), To: in.time("to"), Missing: in.checked("missing"), Reason: in.text("reason")}
		if err := in.faults.Err(); err != nil {
			return outcome{}, err
		}
		// Only the period that was previewed is run. A change to it is previewed again.
		period := in.text("from") + " " + in.text("to") + " " + in.text("missing")
		request.DryRun = !in.checked("run") || in.text("previewed") != period
		taken, err := s.Jobs.Backfill(v.ctx, v.caller, found.ID, request, in.text("once"))
		if err == nil && request.DryRun {
			in.values.Set("previewed", period)
			f.Extra = backfillPlan{Planned: true, Slots: taken.Slots, Zone: found.Schedule.Zone}
		}
		return outcome{Again: request.DryRun, Message: v.T("%d slot is being backfilled.|%d slots are being backfilled.", len(taken.Executions))}, err
	}
	return &f, err
}

func (v *visit) untilField(jobZone string) field {
	return field{Name: "until", Label: v.T("Until"), Kind: timeField, Zone: v.Zone(jobZone), Hint: v.T("Leave it empty to pause until someone resumes.")}
}

func (s *server) pauseJob(v *visit) (*form, error) {
	found, f, err := s.jobForm(v, app.Operate, "job.pause", v.T("Pause"))
	f.Intro = v.T("Its slots become a gap, and resuming runs none of them. Executions under way go on.")
	f.Fields = []field{v.reasonField(), v.untilField(found.Schedule.Zone)}
	f.Do = func(in *input) (outcome, error) {
		request := api.PauseRequest{Reason: in.text("reason"), Until: in.time("until")}
		if err := in.faults.Err(); err != nil {
			return outcome{}, err
		}
		_, err := s.Jobs.Pause(v.ctx, v.caller, found.ID, request)
		return outcome{Message: v.T("Paused.")}, err
	}
	return &f, err
}

func (s *server) resumeJob(v *visit) (*form, error) {
	found, f, err := s.jobForm(v, app.Operate, "job.resume", v.T("Resume"))
	f.Intro = v.T("It fires again from its next slot. To run the paused slots, backfill them.")
	return v.confirmation(f, v.T("Resumed."), func(reason string) error {
		_, err := s.Jobs.Resume(v.ctx, v.caller, found.ID, reason)
		return err
	}), err
}

func (s *server) rollbackJob(v *visit) (*form, error) {
	found, f, err := s.jobForm(v, app.Edit, "job.rollback", v.T("Roll back"))
	version, _ := strconv.ParseInt(v.Query("version"), 10, 64) // The use case refuses a version that the job lacks.
	f.Intro, f.Back = v.T("Saves version %d as the job's next version.", version), pathOf("/jobs", found.ID, "versions")
	f.Fields = []field{v.reasonField()}
	// The link has the version that its page showed as current, which may be older than the form.
	current, _ := strconv.ParseInt(v.Query("current"), 10, 64)
	if v.r.Method == http.MethodPost || current < 1 {
		current = found.Status.Version
	}
	f.expect(current)
	f.Do = func(in *input) (outcome, error) {
		request := api.RollbackRequest{Version: version, ExpectedVersion: in.expected(), Reason: in.text("reason")}
		_, err := s.Jobs.Rollback(v.ctx, v.caller, found.ID, request)
		return outcome{Message: v.T("Rolled back to version %d.", version)}, err
	}
	return &f, err
}

func (s *server) deleteJob(v *visit) (*form, error) {
	found, f, err := s.jobForm(v, app.Edit, "job.delete", v.T("Delete"))
	f.Intro, f.Danger = v.T("Attempts under way finish, and what waits is cancelled. Its history stays."), true
	f.Fields = []field{v.reasonField()}
	f.expect(found.Status.Version)
	f.Do = func(in *input) (outcome, error) {
		err := s.Jobs.Delete(v.ctx, v.caller, found.ID, in.expected(), in.text("reason"))
		return outcome{Message: v.T("Deleted %s.", found.ID), To: "/jobs"}, err
	}
	return &f, err
}

// bulk acts on the ticked jobs, or on all that the list's filters match.
func (s *server) bulk(v *visit) (*form, error) {
	action := app.BulkAction(v.id())
	title, known := map[app.BulkAction]string{app.BulkPause: v.T("Pause"), app.BulkResume: v.T("Resume"), app.BulkTrigger: v.T("Trigger")}[action]
	selector := api.Selector{Jobs: v.query["job"]}
	switch {
	case !known:
		return nil, fault.New(fault.NotFound, "%s", v.T("There is no such page."))
	case v.Query("all") != "":
		selector = v.selector()
	case len(selector.Jobs) == 0:
		return nil, fault.New(fault.Invalid, "%s", v.T("Tick the jobs first."))
	}
	plan, err := s.Bulk.Do(v.ctx, v.caller, action, api.BulkRequest{Selector: selector, DryRun: true}, "")
	f := &form{
		Template: "bulk", Title: title, Submit: title, Subject: v.T("%d job|%d jobs", len(plan.Results)), Back: "/jobs", Extra: plan.Results,
		Fields: []field{v.reasonField(), onceField},
	}
	if action == app.BulkPause {
		f.Fields = append(f.Fields, v.untilField(""))
	}
	f.Do = func(in *input) (outcome, error) {
		request := api.BulkRequest{Selector: selector, Reason: in.text("reason")}
		if action == app.BulkPause {
			request.Until = in.time("until")
		}
		if err := in.faults.Err(); err != nil {
			return outcome{}, err
		}
		done, err := s.Bulk.Do(v.ctx, v.caller, action, request, in.text("once"))
		result := outcome{Message: v.T("Done for %d job.|Done for %d jobs.", len(done.Results))}
		if slices.ContainsFunc(done.Results, func(r api.BulkResult) bool { return r.Outcome != api.BulkDone }) {
			result = outcome{Message: v.T("Some jobs were not changed."), Results: done.Results}
		}
		return result, err
	}
	return f, err
}
