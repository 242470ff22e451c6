// Package firefly reads the jobs of a Firefly server, and translates them as those that its
// starter declares are. Only read.go does any I/O.
package firefly

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	flat "github.com/hotaru/hotaru/shared/domain/firefly"
	"github.com/hotaru/hotaru/shared/domain/job"
)

var knownKeys = strings.Fields(`id name groupId handlerName executorName businessHandlerName schedule zoneId enabled nextFireTime
	misfirePolicy concurrencyPolicy dispatchMode routingStrategy completionPolicy shardCount routingKey retryScope retryMaxAttempts
	retryInitialDelay retryMultiplier retryMaxDelay retryOnFailure retryOnTimeout timeout misfireGrace maxCatchUpCount`)

// Translate returns a draft for each job of Firefly's list, in the order of their ids.
func Translate(jobs []map[string]string) (t importers.Translation) {
	byID := func(a, b map[string]string) int { return cmp.Compare(a["id"], b["id"]) }
	for _, listed := range slices.SortedStableFunc(slices.Values(jobs), byID) {
		d := &importers.Draft{Origin: fmt.Sprintf("job %.256q", listed["id"])}
		if err := translate(d, listed); err != nil {
			t.Note(importers.LeftOut, d.Origin, "%v", err)
			continue
		}
		d.Note(importers.Lost, "the parameters, if it has any")
		t.Drafts = append(t.Drafts, d)
	}
	if len(t.Drafts) > 0 {
		t.Note(importers.Lost, "", "Firefly's API shows no job's parameters: add them under params, or start each application once with "+
			"firefly.executor.job-registration.update-existing=true, before you resume its jobs")
		t.Note(importers.Lost, "", "Firefly's API shows no job's timeout, misfireGrace or maxCatchUpCount: every job has %s, 5s and 10",
			flat.DefaultTimeout)
	}
	return t
}

func translate(d *importers.Draft, listed map[string]string) (err error) {
	// The list differs from what the starter sends in two keys.
	fields := maps.Clone(listed)
	fields["handlerName"] = cmp.Or(listed["businessHandlerName"], listed["handlerName"])
	rate, fixed := strings.CutPrefix(listed["schedule"], "fixed-rate:")
	if !fixed {
		fields["cron"] = listed["schedule"]
	}
	if attempts, err := strconv.ParseInt(listed["retryMaxAttempts"], 10, 64); err == nil {
		fields["retryMaxAttempts"] = strconv.Itoa(d.Attempts(attempts-1, job.MaxAttempts))
	}
	d.Job, err = flat.Job(fields)
	if err != nil {
		return err
	}
	for _, duration := range []*spec.Duration{&d.Retry.Backoff, &d.Retry.MaxBackoff} {
		if length, err := duration.Parse(); err == nil {
			*duration = spec.DurationOf(length)
		}
	}
	if d.StartPaused {
		d.MarkStopped("was disabled in Firefly")
	}
	if fixed {
		d.Schedule.Every = spec.Duration(rate)
		d.Note(importers.Changed, "the rate is counted from when the job is applied")
	}
	translateRetries(d, listed["retryOnFailure"] != "false", listed["retryOnTimeout"] != "false")
	noteChanges(d, listed)
	return nil
}

func translateRetries(d *importers.Draft, onFailure, onTimeout bool) {
	switch {
	case d.Retry.Attempts <= 1:
	case !onFailure && onTimeout:
		d.Note(importers.Lost, "the retries, which Firefly made only after a timeout: Hotaru would retry a failure too")
		fallthrough
	case !onFailure:
		d.Retry.Attempts = 1
	case !onTimeout:
		d.Note(importers.Changed, "a timeout is retried too, as any failure is")
	}
}

func noteChanges(d *importers.Draft, listed map[string]string) {
	if d.Executor == "embedded" {
		d.Note(importers.Lost, "the handler, which ran inside Firefly's server: an executor named embedded must offer it")
	}
	if d.ID != listed["id"] || d.Group != listed["groupId"] {
		d.Note(importers.Changed, "an id or a group has no space or slash, so the job is %s in %s", d.ID, d.Group)
	}
	if listed["routingStrategy"] == "CONSISTENT_HASH" && d.Dispatch.Route == "random" {
		d.Note(importers.Changed, "CONSISTENT_HASH with no routingKey gave each execution any instance, so the route is random")
	}
	if strings.Contains(d.Dispatch.Key, "${") {
		d.Note(importers.Changed, "${name} in the routing key stands for a parameter")
	}
	if fields := strings.Fields(d.Schedule.Cron); len(fields) == 6 {
		if strings.Contains(fields[5], "*/") || strings.Contains(fields[3], ",") && strings.Contains(fields[3], "L") ||
			wrapsPastDecember(fields[4]) {
			d.Note(importers.Changed,
				"Firefly reads this cron expression differently from Spring, which Hotaru follows; check its slots with `hotaru preview`")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		if !slices.Contains(knownKeys, key) && !strings.HasPrefix(key, "param.") {
			d.Note(importers.Lost, "the setting %.64q, which is unknown", key)
		}
	}
}

// wrapsPastDecember reports whether the months have a range that runs past December, of which Firefly takes only the first.
func wrapsPastDecember(months string) bool {
	number := func(month string) int {
		if n, err := strconv.Atoi(month); err == nil {
			return n
		}
		return strings.Index("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC", strings.ToUpper(month))/len("JAN ") + 1
	}
	return slices.ContainsFunc(strings.Split(months, ","), func(term string) bool {
		span, _, _ := strings.Cut(term, "/")
		first, last, ranged := strings.Cut(span, "-")
		return ranged && number(first) > number(last)
	})
}
