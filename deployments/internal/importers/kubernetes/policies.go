package kubernetes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

const (
	defaultBackoffLimit = 6
	// maxTries bounds the attempts of all of a job's items.
	maxTries = 10_000
	// sampledSlots is how many are searched for the shortest gap.
	sampledSlots = 200
)

var zonePrefix = regexp.MustCompile(`^\s*(?:CRON_)?TZ=(\S+)\s+`)

func translateSchedule(d *importers.Draft, written, zone string) spec.Schedule {
	if prefix := zonePrefix.FindStringSubmatch(written); prefix != nil {
		written, zone = written[len(prefix[0]):], prefix[1]
	}
	fields := strings.Fields(written)
	switch {
	case len(fields) == 2 && fields[0] == "@every":
		d.Note(importers.Changed, "the rate is counted from when the job is applied")
		return spec.Schedule{Every: spec.Duration(fields[1]), Zone: zone}
	case len(fields) == 5:
		fields[2], fields[4] = toVixieDays(fields[2], fields[4])
	}
	// Kubernetes skips a time that the clocks skip, and runs twice at one that they repeat.
	return spec.Schedule{Cron: strings.Join(fields, " "), Zone: zone, Dialect: "unix", DST: "wall"}
}

// toVixieDays rewrites the day fields for Vixie cron's rule, by which one that starts with * is
// unrestricted. To Kubernetes, */2 is a restriction, so that a day may match either field.
func toVixieDays(ofMonth, ofWeek string) (string, string) {
	unrestricted := func(field string) bool {
		return slices.ContainsFunc(strings.Split(field, ","), func(term string) bool {
			return slices.Contains([]string{"*", "?", "*/1", "?/1"}, term)
		})
	}
	spelt := func(field, all string) string { return strings.NewReplacer("*", all, "?", all).Replace(field) }
	switch {
	case unrestricted(ofMonth) && unrestricted(ofWeek):
		return "*", "*"
	case unrestricted(ofMonth):
		return "*", ofWeek
	case unrestricted(ofWeek):
		return ofMonth, "*"
	default:
		return spelt(ofMonth, "1-31"), spelt(ofWeek, "0-6")
	}
}

func translatePolicies(d *importers.Draft, c cronJob) error {
	switch policy := c.Spec.ConcurrencyPolicy; policy {
	case "", "Allow":
		d.Overlap.Policy = string(job.Allow)
	case "Replace":
		d.Overlap.Policy = string(job.Replace)
	case "Forbid":
		d.Overlap.Policy = string(job.Skip)
		d.Note(importers.Changed,
			"Forbid skips a slot for good, where Kubernetes may start it once the earlier run ends; overlap.policy queue does that")
	default:
		return fmt.Errorf("concurrencyPolicy %.40q is not one of Allow, Forbid and Replace", policy)
	}

	template := c.Spec.JobTemplate.Spec
	completions, parallelism := valueOr(template.Completions, 1), valueOr(template.Parallelism, 1)
	switch {
	case c.Spec.Suspend:
		d.MarkStopped("was suspended in Kubernetes")
	case template.Suspend || completions < 1 || parallelism < 1:
		d.MarkStopped("started no pod in Kubernetes, by its Job's suspend, completions or parallelism")
	}
	switch {
	case template.Completions == nil && parallelism > 1:
		// These are workers on one queue, and the Job is done if any of them says so.
		d.Dispatch = spec.Dispatch{Mode: string(job.Sharding), Items: parallelism, Complete: string(job.Any)}
	case completions > 1:
		d.Dispatch = spec.Dispatch{
			Mode: string(job.Sharding), Items: completions, Allocation: string(routing.Dynamic),
			PerInstance: min(max(parallelism, 1), completions),
		}
		if parallelism < completions {
			d.Note(importers.Changed, "parallelism holds for each instance of the agent, and not for all together")
		}
	}
	if d.Dispatch.Items > job.MaxItems {
		return fmt.Errorf("it has %d completions or parallel pods, and a job has at most %d items", d.Dispatch.Items, job.MaxItems)
	}
	translateFailures(d, template)
	return nil
}

// translateDeadline has at most one run start after an outage, as in Kubernetes. Every slot within
// a grace runs, so a deadline can be the grace only if it never holds two.
func translateDeadline(d *importers.Draft, seconds *int64) {
	switch {
	case seconds == nil:
	case hasSlotsWithin(d.Schedule, *seconds):
		d.Misfire.Policy = string(job.FireOnce)
		d.Note(importers.Changed, "startingDeadlineSeconds spans several slots, so after an outage the latest one runs, however late it is")
	default:
		d.Misfire = spec.Misfire{Policy: string(job.SkipMissed), Grace: d.Seconds("startingDeadlineSeconds", max(*seconds, 1))}
	}
}

// hasSlotsWithin reports whether two slots are at most so far apart. It looks from a fixed time, so that imports agree.
func hasSlotsWithin(doc spec.Schedule, seconds int64) bool {
	from := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	compiled, err := schedule.Compile(doc, from, tzdb.BuiltIn())
	if err != nil {
		return false // Finish reports it.
	}
	slot := compiled.Next(from)
	for range sampledSlots {
		next := compiled.Next(slot)
		if slot.IsZero() || next.IsZero() {
			break
		}
		if next.Unix()-slot.Unix() <= seconds {
			return true
		}
		slot = next
	}
	return false
}

func translateFailures(d *importers.Draft, template jobSpec) {
	retries := valueOr(template.BackoffLimitPerIndex, valueOr(template.BackoffLimit, defaultBackoffLimit))
	if attempts := d.Attempts(retries, maxTries/max(d.Dispatch.Items, 1)); attempts > 1 {
		d.Retry = spec.Retry{Attempts: attempts, Backoff: "10s", Factor: 2, MaxBackoff: "6m"}
		if d.Dispatch.Items > 1 && template.BackoffLimitPerIndex == nil {
			d.Note(importers.Changed, "backoffLimit holds for each item, and not for all together")
		}
	}
	ofJob, ofPod := template.ActiveDeadlineSeconds, template.Template.Spec.ActiveDeadlineSeconds
	if ofPod <= 0 || ofJob > 0 && ofJob < ofPod {
		ofPod = ofJob
	}
	d.Timeout = d.Seconds("activeDeadlineSeconds", ofPod)
	if ofJob > 0 && (d.Retry.Attempts > 1 || d.Dispatch.Items > 1) {
		d.Note(importers.Changed,
			"activeDeadlineSeconds bounds each attempt, and not all together, and an attempt that exceeds it may be retried")
	}
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}
