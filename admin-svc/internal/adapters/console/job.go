package console

import (
	"encoding/json"

	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/job"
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

func (s *server) job(r *request) (page, error) {
	found, err := s.Jobs.GetEvenIfDeleted(r.ctx, r.caller, r.id(), r.Now())
	if err != nil {
		return page{}, err
	}
	data := jobPage{Job: found}
	data.Calendar, err = s.slotCalendar(r, found)
	if err != nil {
		return page{}, err
	}
	latest, err := s.Executions.List(r.ctx, r.caller, "", control.ExecutionQuery{Job: found.ID, Paging: control.Paging{Limit: recentShown}})
	if err != nil {
		return page{}, err
	}
	data.Executions = executionList{Items: latest.Items, Zones: map[string]string{found.ID: found.Schedule.Zone}, OfOneJob: true}
	if jobs.IsDeleted(found) {
		return page{Template: "deleted-job", Title: found.ID, Data: data}, nil
	}
	// A schedule that cannot be previewed belongs to a corrupt job, which says so itself.
	if preview, err := s.Calendars.Preview(r.ctx, r.caller, api.PreviewRequest{Schedule: found.Schedule}, r.Now()); err == nil {
		data.Warnings = r.translateWarnings(preview.Warnings, preview.CodedWarnings)
	}
	handlers, err := s.Cluster.Handlers(r.ctx, r.caller)
	data.Offered = message.Offers(handlers[found.Executor], found.Handler)
	return page{Template: "job", Title: found.ID, Data: data, Refresh: defaultRefresh}, err
}

type whyPage struct {
	jobs.SlotExplanation
	Job api.Job
	// At is in RFC 3339, and ShownAt as it is shown.
	At, ShownAt string
}

func (s *server) why(r *request) (page, error) {
	found, err := s.Jobs.GetEvenIfDeleted(r.ctx, r.caller, r.id(), r.Now())
	if err != nil {
		return page{}, err
	}
	in := &input{request: r, values: r.query, fields: []field{{Name: "at", Zone: r.Zone(found.Schedule.Zone)}}}
	at := in.time("at")
	if r.Query("at") == "" {
		in.faults.Add("at", "form-time-required", "Give a date and time.")
	}
	if err := in.faults.Err(); err != nil {
		return page{}, err
	}
	why, err := s.Jobs.ExplainSlot(r.ctx, r.caller, found, at, r.Now())
	return page{Template: "why", Title: r.T("What became of this slot"), Data: whyPage{
		SlotExplanation: why, Job: found, At: formatInstant(at), ShownAt: r.FormatTime(at, found.Schedule.Zone),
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

func (s *server) versions(r *request) (page, error) {
	found, err := s.Jobs.Get(r.ctx, r.caller, r.id())
	if err != nil {
		return page{}, err
	}
	// A job keeps fewer versions than a page holds.
	kept, err := s.Jobs.Versions(r.ctx, r.caller, control.JobPaging{Job: found.ID, Paging: control.Paging{Limit: control.MaxPageSize}})
	data := versionsPage{Job: found}
	for i, version := range kept.Items {
		row := versionRow{JobVersion: version, Oldest: i == len(kept.Items)-1}
		if !row.Oldest {
			row.Differences = unquoteStrings(job.Differences(kept.Items[i+1].Job, version.Job))
		}
		data.Versions = append(data.Versions, row)
	}
	return page{Template: "versions", Title: found.ID, Data: data}, err
}

// unquoteStrings shows texts without their quotes and escapes, so that a script has its lines.
func unquoteStrings(differences []api.Difference) []api.Difference {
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
