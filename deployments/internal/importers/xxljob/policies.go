package xxljob

import (
	"cmp"
	"regexp"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

var (
	routes = map[string]struct{ route, change string }{
		"FIRST":                 {route: "first"},
		"LAST":                  {route: "last"},
		"ROUND":                 {route: "round-robin"},
		"RANDOM":                {route: "random"},
		"LEAST_FREQUENTLY_USED": {route: "least-frequently-used"},
		"LEAST_RECENTLY_USED":   {route: "least-recently-used"},
		"CONSISTENT_HASH":       {"consistent-hash", "CONSISTENT_HASH keeps the job on one instance, which may be another than before"},
		"FAILOVER":              {"failover", "FAILOVER takes the first instance too, but a retry moves on to the next"},
		"BUSYOVER": {"least-busy",
			"BUSYOVER takes the instance with the least work of any job, and does not fail when all are busy"},
	}
	overlaps = map[string]spec.Overlap{
		"SERIAL_EXECUTION": {Policy: string(job.Queue), Limit: job.MaxUnfinished},
		"DISCARD_LATER":    {Policy: string(job.Skip)},
		"COVER_EARLY":      {Policy: string(job.Replace)},
	}
	// ignoredStep is a step that XXL-JOB's parser passes over: one of 0, or one after a name.
	ignoredStep = regexp.MustCompile(`([A-Za-z]{3})/\d+|/0+\b`)
)

// scheduleOf also reads 2.2, which has only job_cron.
func scheduleOf(row Row) (kind, conf string) {
	if _, typed := row["schedule_type"]; !typed && row.text("job_cron") != "" {
		return "CRON", row.text("job_cron")
	}
	return cmp.Or(row.text("schedule_type"), "NONE"), row.text("schedule_conf")
}

// isStopped does not count a job without a schedule, which XXL-JOB cannot start.
func isStopped(row Row) bool {
	kind, _ := scheduleOf(row)
	return kind != "NONE" && row.number("trigger_status") != 1
}

func translateSchedule(d *importers.Draft, row Row, zone string, isChild bool) {
	kind, conf := scheduleOf(row)
	if isStopped(row) && isChild {
		// A paused job follows no other, and one that is resumed would fire its schedule.
		d.Note(importers.Stopped, "was stopped in XXL-JOB, but still ran as a child; so it comes without its schedule (%.20s %.100s), "+
			"and can be resumed", kind, conf)
		return
	}
	if isStopped(row) {
		d.MarkStopped("was stopped in XXL-JOB")
	}
	switch {
	case kind == "NONE":
		return
	case kind == "CRON" && conf != "":
		d.Schedule = spec.Schedule{Cron: ignoredStep.ReplaceAllString(conf, "$1"), Dialect: "quartz", Zone: zone}
		if d.Schedule.Cron != conf {
			d.Note(importers.Remark, "%.100q is written without the step that XXL-JOB ignores", conf)
		}
		if hasDaylightSaving(zone) {
			d.Note(importers.Changed, "a time that daylight saving skips still fires, and one that it repeats fires on its first pass")
		}
	case kind == "FIX_RATE" && row.number("schedule_conf") > 0:
		d.Schedule = spec.Schedule{Every: d.Seconds("the rate", row.number("schedule_conf")), Zone: zone}
		d.Note(importers.Changed, "the rate is counted from when the job is applied; schedule.start sets its phase")
	default:
		d.Note(importers.Lost, "the schedule %.20s %.100q, so the job runs only when it is triggered", kind, conf)
		return
	}
	switch strategy := row.text("misfire_strategy"); strategy {
	case "FIRE_ONCE_NOW":
		d.Misfire.Policy = string(job.FireOnce)
	case "DO_NOTHING", "":
		d.Misfire.Policy = string(job.SkipMissed)
	default:
		d.Misfire.Policy = string(job.SkipMissed)
		d.Note(importers.Changed, "the misfire strategy %.40q is unknown, and is taken for DO_NOTHING", strategy)
	}
}

// hasDaylightSaving looks at a fixed future year, for which the zone has today's rules.
func hasDaylightSaving(name string) bool {
	zone, err := tzdb.BuiltIn().Load(name)
	if err != nil {
		return false
	}
	_, winter := time.Date(2036, time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, summer := time.Date(2036, time.July, 1, 0, 0, 0, 0, zone).Zone()
	return winter != summer
}

func translatePolicies(d *importers.Draft, row Row) {
	strategy := row.text("executor_route_strategy")
	switch to, known := routes[strategy]; {
	case strategy == "SHARDING_BROADCAST":
		d.Dispatch.Mode = string(job.Broadcast)
	case !known:
		d.Note(importers.Lost, "the route %.40q, which is unknown; the job takes each instance in turn", strategy)
	default:
		d.Dispatch.Route = to.route
		if to.change != "" {
			d.Note(importers.Changed, "%s", to.change)
		}
	}

	strategy = cmp.Or(row.text("executor_block_strategy"), "SERIAL_EXECUTION")
	d.Overlap = overlaps[strategy]
	if d.Overlap.Policy == "" {
		d.Overlap = overlaps["SERIAL_EXECUTION"]
		d.Note(importers.Changed, "the block strategy %.40q is unknown, and is taken for SERIAL_EXECUTION", strategy)
	}
	d.Timeout = d.Seconds("the timeout", row.number("executor_timeout"))
	if attempts := d.Attempts(row.number("executor_fail_retry_count"), job.MaxAttempts); attempts > 1 {
		// XXL-JOB looks for failures every 10 seconds.
		d.Retry = spec.Retry{Attempts: attempts, Backoff: "10s", Factor: 1}
	}
}
