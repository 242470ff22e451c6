package console

import (
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

const recentShown = 10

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
	// Recent is the latest executions, oldest first.
	Recent []api.Execution
	// Last is the latest that has started and ended.
	Last api.Execution
}

// parseLabels reads "db=orders, tier=1". A name alone asks for an empty value.
func parseLabels(text string) map[string]string {
	labels := map[string]string{}
	for entry := range strings.SplitSeq(text, ",") {
		if name, value, _ := strings.Cut(entry, "="); strings.TrimSpace(name) != "" {
			labels[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return labels
}

func (r *request) selector() api.Selector {
	return api.Selector{Group: r.Query("group"), Executor: r.Query("executor"), Labels: parseLabels(r.Query("labels"))}
}

func (s *server) jobs(r *request) (_ page, err error) {
	selector := r.selector()
	query := control.JobQuery{
		Paging: r.paging(), Search: r.Query("search"), Executor: selector.Executor, Labels: selector.Labels,
		Paused: r.Query("paused") != "", Recent: recentShown,
	}
	var found api.Page[api.Job]
	if !r.filtersOnUnreadableGroup() {
		found, err = s.Jobs.List(r.ctx, r.caller, selector.Group, query)
		if err != nil {
			return page{}, err
		}
	}
	narrowed, selects := query.Search != "" || query.Paused, selector.Group+selector.Executor != "" || len(selector.Labels) > 0
	data := jobsPage{Next: found.Next, Filtered: narrowed || selects, Selectable: selects && !narrowed}
	for _, each := range found.Items {
		row := jobRow{Job: each, Recent: slices.Clone(each.Status.Recent)}
		slices.Reverse(row.Recent)
		for _, e := range row.Recent {
			if !e.RunningSince().IsZero() && !e.EndedAt.IsZero() {
				row.Last = e
			}
		}
		data.Rows = append(data.Rows, row)
		data.Groups = append(data.Groups, each.Group)
		data.Executors = append(data.Executors, each.Executor)
	}
	data.Groups, data.Executors = distinct(data.Groups), distinct(data.Executors)
	return page{Template: "jobs", Title: r.T("Jobs"), Data: data, Refresh: defaultRefresh}, nil
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// DescribePause says who paused a job, why, and until when.
func (r *request) DescribePause(pause *api.Pause, jobZone string) string {
	text := r.T("Paused by %s.", pause.Actor)
	if pause.Reason != "" {
		text = r.T("Paused by %s: %s", pause.Actor, pause.Reason)
	}
	if !pause.Until.IsZero() {
		text += " " + r.T("(until %s)", r.FormatTime(pause.Until, jobZone))
	}
	return text
}
