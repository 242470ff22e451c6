package command

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// links is what the jobs of one save refer to.
type links struct {
	// calendars includes those that the call saves, and stored does not.
	calendars, stored calendar.Set
	// graph has the jobs that exist or are being saved, as far as follow-ups lead.
	graph job.Graph
	// handlers has what each connected executor offers. It is nil if handlers are not to be checked.
	handlers map[string][]string
}

// checkLinks refuses unknown calendars and cycles of follow-ups.
func (j Jobs) checkLinks(ctx context.Context, call control.Save, defs []*job.Definition) (links, error) {
	rules, err := j.RulesCache.Refresh(ctx)
	if err != nil {
		return links{}, err
	}
	l := links{calendars: maps.Clone(rules.Calendars), stored: rules.Calendars, graph: make(job.Graph, len(defs))}
	var faults fault.Fields
	if len(call.Calendars) > maxCalendars {
		return links{}, fault.New(fault.Invalid, "save-too-many-calendars", "calendars: there are more than %d", maxCalendars)
	}
	for i, doc := range call.Calendars {
		path := fmt.Sprintf("calendars[%d]", i)
		l.calendars[doc.Name], err = checkCalendar(doc)
		faults.Nest(path, err)
		if slices.ContainsFunc(call.Calendars[:i], func(earlier spec.Calendar) bool { return earlier.Name == doc.Name }) {
			faults.Add(path+".name", "save-calendar-repeated", "%.64q is listed twice", doc.Name)
		}
	}
	var withFollowUps []string
	for i, doc := range call.Jobs {
		if _, known := l.calendars[doc.Schedule.Calendar]; !known && doc.Schedule.Calendar != "" {
			cause := text.New("save-calendar-unknown", "there is no calendar %q.", doc.Schedule.Calendar)
			cause = withSuggestion(cause, doc.Schedule.Calendar, slices.Sorted(maps.Keys(l.calendars)))
			faults.AddMessage(jobPath(i)+".schedule.calendar", cause)
		}
		l.graph[doc.ID] = job.FollowUps(doc)
		if defs[i].Then != nil {
			withFollowUps = append(withFollowUps, doc.ID)
		}
	}
	if err := j.completeGraph(ctx, l.graph, withFollowUps); err != nil {
		return links{}, err
	}
	if cycle := l.graph.Cycle(withFollowUps); cycle != nil {
		i := slices.IndexFunc(defs, func(def *job.Definition) bool { return def.ID == cycle[0] })
		faults.Add(jobPath(i)+".then", "save-follow-up-cycle", "follow-ups would go round in a cycle: %s", strings.Join(cycle, " → "))
	}
	// A program that declares its jobs has the handlers, and may not be in a roster yet.
	if call.OnlyExecutor == "" {
		l.handlers = handlersOf(j.Executors().Items)
	}
	return l, faults.Err()
}

// completeGraph adds the stored jobs that can be reached from the given ones.
func (j Jobs) completeGraph(ctx context.Context, graph job.Graph, from []string) error {
	requested := map[string]bool{}
	for len(from) > 0 {
		var unknown []string
		for _, id := range from {
			for _, next := range graph[id] {
				if _, known := graph[next]; !known && !requested[next] {
					unknown = append(unknown, next)
					requested[next] = true
				}
			}
		}
		records, err := j.Query.Finder.Jobs(ctx, unknown)
		if err != nil {
			return fmt.Errorf("read follow-ups: %w", err)
		}
		from = nil
		for _, record := range records {
			doc := record.Current().Job()
			graph[record.ID] = job.FollowUps(doc)
			from = append(from, record.ID)
		}
	}
	return nil
}

func handlersOf(executors []api.Executor) map[string][]string {
	handlers := map[string][]string{}
	for _, executor := range executors {
		var all []string
		for _, instance := range executor.Instances {
			all = append(all, instance.Handlers...)
		}
		slices.Sort(all)
		handlers[executor.Name] = slices.Compact(all)
	}
	return handlers
}

// warnings says what a job's author may not have meant.
func (l links) warnings(def *job.Definition, now time.Time) []text.Message {
	warnings := def.Schedule.Warnings(nil, now)
	if days := l.calendars[def.Calendar]; days != nil {
		warnings = append(warnings, days.Warnings(def.Schedule, now)...)
	}
	for _, name := range def.Secrets {
		if _, has := def.Params[name]; !has {
			warning := text.New("save-secret-not-in-params",
				"secretParams names %q, which is not in params, so it hides only what a trigger gives.", name)
			warnings = append(warnings, withSuggestion(warning, name, slices.Sorted(maps.Keys(def.Params))))
		}
	}
	for _, id := range l.graph[def.ID] {
		if _, exists := l.graph[id]; !exists {
			warnings = append(warnings, text.New("save-follow-up-unknown", "The follow-up %q does not exist.", id))
		}
	}
	switch offered, connected := l.handlers[def.Executor]; {
	case l.handlers == nil:
	case !connected:
		warning := text.New("save-executor-offline", "No instance of the executor %q is connected.", def.Executor)
		warnings = append(warnings, withSuggestion(warning, def.Executor, slices.Sorted(maps.Keys(l.handlers))))
	case !message.Offers(offered, def.Handler):
		warning := text.New("save-handler-unknown", "No instance of %q offers the handler %q.", def.Executor, def.Handler)
		warnings = append(warnings, withSuggestion(warning, def.Handler, offered))
	}
	return warnings
}

// withSuggestion adds, to a sentence about an unknown name, the known one that may have been meant.
func withSuggestion(sentence text.Message, name string, known []string) text.Message {
	if nearest := document.Nearest(name, known); nearest != "" {
		return text.Sentences(sentence, text.New("save-suggestion", "Did you mean %q?", nearest))
	}
	return sentence
}
