package console

import (
	"encoding/json"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/message"
)

type jobPage struct {
	api.Job
	Calendar   slotCalendar
	Executions executionList
	Warnings   []string
	// Offered is false if no connected instance has the job's handler.
	Offered bool
}

// evenDeleted gives only the id of a deleted job whose history is still kept. Its version is 0.
func (s *server) evenDeleted(v *visit) (api.Job, error) {
	found, err := s.Jobs.Get(v.ctx, v.caller, v.id())
	if fault.Is(err, fault.NotFound) {
		found.ID = v.id()
		_, err = s.Jobs.Why(v.ctx, v.caller, control.Period{Job: found.ID, From: v.Now()})
	}
	return found, err
}

func (s *server) job(v *visit) (page, error) {
	found, err := s.evenDeleted(v)
	if err != nil {
		return page{}, err
	}
	data := jobPage{Job: found}
	data.Calendar, err = s.slotCalendar(v, found)
	if err != nil {
		return page{}, err
	}
	latest, err := s.Executions.List(v.ctx, v.caller, "", control.ExecutionQuery{Job: found.ID, Paging: control.Paging{Limit: stripLength}})
	if err != nil {
		return page{}, err
	}
	data.Executions = executionList{Items: latest.Items, Zones: map[string]string{found.ID: found.Schedule.Zone}, OfOneJob: true}
	if found.Status.Version == 0 {
		return page{Template: "deleted-job", Title: found.ID, Data: data}, nil
	}
	// A schedule that cannot be previewed belongs to a corrupt job, which says so itself.
	if preview, err := s.Calendars.Preview(v.ctx, v.caller, api.PreviewRequest{Schedule: found.Schedule}, v.Now()); err == nil {
		data.Warnings = preview.Warnings
	}
	offers, err := s.offers(v)
	data.Offered = message.Offers(offers[found.Executor], found.Handler)
	return page{Template: "job", Title: found.ID, Data: data, Refresh: usualRefresh}, err
}

type whyPage struct {
	api.Why
	Job api.Job
	// At is in RFC 3339, and Stamp as it is shown.
	At, Stamp string
	// Missed is set if the slot has come and nothing has run for it.
	Missed bool
}

func (s *server) why(v *visit) (page, error) {
	found, err := s.evenDeleted(v)
	if err != nil {
		return page{}, err
	}
	in := &input{visit: v, values: v.query, fields: []field{{Name: "at", Zone: v.Zone(found.Schedule.Zone)}}}
	at := in.time("at")
	if v.Query("at") == "" {
		in.faults.Add("at", "%s", v.T("Give a date and time."))
	}
	if err := in.faults.Err(); err != nil {
		return page{}, err
	}
	why, err := s.Jobs.Why(v.ctx, v.caller, control.Period{Job: found.ID, From: at})
	missed := why.Execution == "" && why.Outcome != api.NotScheduled && found.Status.Version > 0
	rule, _ := schedule.Compile(found.Schedule, found.Status.CreatedAt, v.zoneData())
	if rule.IsSlot(at, found.Status.NextSlot) && at.After(v.Now()) {
		why.Outcome = ahead
	}
	return page{Template: "why", Title: v.T("What became of this slot"), Data: whyPage{
		Why: why, Job: found, At: instant(at), Stamp: v.Stamp(at, found.Schedule.Zone), Missed: missed,
	}}, err
}

type versionsPage struct {
	api.Job
	Versions []versionRow
}

type versionRow struct {
	api.JobVersion
	// Differences are from the version before, if that is kept.
	Differences []api.Difference
	Oldest      bool
}

func (s *server) versions(v *visit) (page, error) {
	found, err := s.Jobs.Get(v.ctx, v.caller, v.id())
	if err != nil {
		return page{}, err
	}
	// A job keeps fewer versions than a page holds.
	kept, err := s.Jobs.Versions(v.ctx, v.caller, control.JobPaging{Job: found.ID, Paging: control.Paging{Limit: control.MaxPageSize}})
	data := versionsPage{Job: found}
	for i, version := range kept.Items {
		row := versionRow{JobVersion: version, Oldest: i == len(kept.Items)-1}
		if !row.Oldest {
			row.Differences = readable(job.Differences(kept.Items[i+1].Job, version.Job))
		}
		data.Versions = append(data.Versions, row)
	}
	return page{Template: "versions", Title: found.ID, Data: data}, err
}

// readable shows texts without their quotes and escapes, so that a script has its lines.
func readable(differences []api.Difference) []api.Difference {
	for i := range differences {
		for _, value := range []*string{&differences[i].Before, &differences[i].After} {
			var text string
			if json.Unmarshal([]byte(*value), &text) == nil && text != "" {
				*value = text
			}
		}
	}
	return differences
}
