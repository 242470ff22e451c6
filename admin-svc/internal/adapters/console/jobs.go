package console

import (
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

const stripLength = 10

type jobsPage struct {
	Rows []jobRow
	Next string
	// Groups and Executors are suggestions for the filters.
	Groups, Executors []string
	Filtered          bool
	// Selectable is set if a bulk action can take all that the filters match.
	Selectable bool
}

type jobRow struct {
	api.Job
	// Strip is the latest executions, oldest first.
	Strip []api.Execution
	// Last is the latest that has started and ended.
	Last api.Execution
}

// labelsOf reads "db=orders, tier=1". A name alone asks for an empty value.
func labelsOf(text string) map[string]string {
	labels := map[string]string{}
	for entry := range strings.SplitSeq(text, ",") {
		if name, value, _ := strings.Cut(entry, "="); strings.TrimSpace(name) != "" {
			labels[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return labels
}

func (v *visit) selector() api.Selector {
	return api.Selector{Group: v.Query("group"), Executor: v.Query("executor"), Labels: labelsOf(v.Query("labels"))}
}

func (s *server) jobs(v *visit) (_ page, err error) {
	selector := v.selector()
	query := control.JobQuery{
		Paging: v.paging(), Search: v.Query("search"), Executor: selector.Executor, Labels: selector.Labels, Paused: v.Query("paused") != "", Recent: stripLength,
	}
	var found api.Page[api.Job]
	if !v.outOfScope() {
		found, err = s.Jobs.List(v.ctx, v.caller, selector.Group, query)
		if err != nil {
			return page{}, err
		}
	}
	narrowed, selects := query.Search != "" || query.Paused, selector.Group+selector.Executor != "" || len(selector.Labels) > 0
	data := jobsPage{Next: found.Next, Filtered: narrowed || selects, Selectable: selects && !narrowed}
	for _, each := range found.Items {
		row := jobRow{Job: each, Strip: slices.Clone(each.Status.Recent)}
		slices.Reverse(row.Strip)
		for _, e := range row.Strip {
			if !e.RunningSince().IsZero() && !e.EndedAt.IsZero() {
				row.Last = e
			}
		}
		data.Rows, data.Groups, data.Executors = append(data.Rows, row), append(data.Groups, each.Group), append(data.Executors, each.Executor)
	}
	data.Groups, data.Executors = distinct(data.Groups), distinct(data.Executors)
	return page{Template: "jobs", Title: v.T("Jobs"), Data: data, Refresh: usualRefresh}, nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// DescribePause says who paused a job, why, and until when.
func (v *visit) DescribePause(pause *api.Pause, jobZone string) string {
	text := v.T("Paused by %s.", pause.Actor)
	if pause.Reason != "" {
		text = v.T("Paused by %s: %s", pause.Actor, pause.Reason)
	}
	if !pause.Until.IsZero() {
		text += " " + v.T("(until %s)", v.Stamp(pause.Until, jobZone))
	}
	return text
}
