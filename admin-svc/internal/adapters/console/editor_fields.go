package console

import ()

// kindField is no part of the document: it says which of cron, every, delay and at applies.
const kindField = "schedule"

var scheduleKinds = []string{"cron", "every", "delay", "at"}

func when(field string, values ...string) []condition { return []condition{{field, values}} }

// choice offers the values of a field. The first is its default, and is left out of the document.
func (v *visit) choice(name, label, hint string, values ...string) field {
	options := v.options(values...)
	options[0].Value = ""
	return field{Name: name, Label: label, Hint: hint, Kind: choiceField, Options: options, Default: values[0]}
}

func (f field) only(conditions ...[]condition) field {
	for _, more := range conditions {
		f.When = append(f.When, more...)
	}
	return f
}

// jobFields has every field of the job's document, under its path there.
func (v *visit) jobFields(executors, calendars []string) []field {
	const timeExample = "2030-01-31T09:00:00+08:00"
	var (
		cron, repeating   = when(kindField, "cron"), when(kindField, "cron", "every", "delay")
		unicast, sharding = when("dispatch.mode", ""), when("dispatch.mode", "sharding")
		durations         = v.T("Such as 90s, 1h30m, 7d or PT5M.")
	)
	return []field{
		{Name: "id", Label: v.T("Id"), Required: true, Placeholder: "billing.daily", Hint: v.T("No spaces or slashes. It cannot be changed later.")},
		{Name: "name", Label: v.T("Name")},
		{Name: "group", Label: v.T("Group"), Placeholder: "default", Hint: v.T("Roles are given by group.")},
		{Name: "startPaused", Label: v.T("Create it paused"), Kind: checkField},
		{Name: "executor", Label: v.T("Executor"), Required: true, Options: suggestions(executors...), Hint: v.T("The application that runs it.")},
		{Name: "handler", Label: v.T("Handler"), Required: true},
		{Name: "params", Label: v.T("Parameters"), Kind: pairsField},

		{Name: kindField, Label: v.T("Runs"), Kind: choiceField, Options: []option{
			{"cron", v.T("By a cron expression")}, {"every", v.T("At a fixed rate")}, {"delay", v.T("A fixed delay after each end")},
			{"at", v.T("Once")}, {"", v.T("Only when triggered")},
		}},
		{Name: "schedule.cron", Label: v.T("Cron expression"), Placeholder: "0 0 2 * * *", When: cron, Required: true, Hint: v.T("Five fields as in Unix, six as in Spring, or seven as in Quartz.")},
		{Name: "schedule.every", Label: v.T("Every"), When: when(kindField, "every"), Required: true, Hint: durations},
		{Name: "schedule.delay", Label: v.T("Delay"), When: when(kindField, "delay"), Required: true, Hint: durations},
		{Name: "schedule.at", Label: v.T("At"), Placeholder: timeExample, When: when(kindField, "at"), Required: true},
		{Name: "schedule.zone", Label: v.T("Zone"), Options: suggestions(v.zoneData().Names()...), When: when(kindField, scheduleKinds...), Hint: v.T("Type a city to search, or an offset such as +08:00.")},
		v.choice("schedule.dialect", v.T("Dialect"), v.T("Quartz and XXL-JOB count Sunday as 1; the others as 0 or 7."), "by the number of fields", "unix", "spring", "quartz").only(cron),
		v.choice("schedule.dst", v.T("Daylight saving"), v.T("once runs a fixed time once a day; wall follows the clock, skipping and repeating with it."), "once", "wall").only(cron),
		{Name: "schedule.start", Label: v.T("Not before"), Placeholder: timeExample, When: repeating},
		{Name: "schedule.end", Label: v.T("Not after"), Placeholder: timeExample, When: repeating},
		{Name: "schedule.calendar", Label: v.T("Calendar"), Options: suggestions(calendars...), When: repeating, Hint: v.T("It does not run on the days that the calendar excludes.")},
		{Name: "schedule.spread", Label: v.T("Spread"), When: repeating, Hint: v.T("It fires at a fixed offset of its own within this time, to flatten a peak.")},

		{Name: "timeout", Label: v.T("Timeout"), Hint: v.T("For each attempt.") + " " + durations},
		{Name: "retry.attempts", Label: v.T("Attempts"), Kind: numberField, Placeholder: "1", Hint: v.T("Counting the first.")},
		{Name: "retry.backoff", Label: v.T("First backoff"), Placeholder: "1s"},
		{Name: "retry.factor", Label: v.T("Backoff factor"), Kind: numberField, Placeholder: "2"},
		{Name: "retry.maxBackoff", Label: v.T("Longest backoff"), Placeholder: "30s"},
		{Name: "retry.scope", Label: v.T("What is retried"), Kind: choiceField, Options: []option{{"", v.T("The items that failed")}, {"all", v.T("All items")}}, Default: "failed"},
		v.choice("onLost", v.T("If an attempt is lost"), v.T("By default failover for sharding, and else retry."), "default", "retry", "failover", "fail"),
		{Name: "lostAfter", Label: v.T("Lost after"), Placeholder: "5m", Hint: v.T("How long the attempt of a frozen or cut-off instance counts as running.")},
		{Name: "startWithin", Label: v.T("Start within"), Placeholder: "1h", Hint: v.T("How long to wait for an instance.")},

		v.choice("misfire.policy", v.T("Misfire policy"), v.T("For slots that were missed, as in an outage."), "fire-once", "skip", "catch-up"),
		{Name: "misfire.grace", Label: v.T("Misfire grace"), Placeholder: "5s"},
		{Name: "misfire.limit", Label: v.T("Most slots to catch up"), Kind: numberField, Placeholder: "10", When: when("misfire.policy", "catch-up")},
		v.choice("overlap.policy", v.T("Overlap policy"), v.T("For a slot that finds an execution unfinished."), "skip", "allow", "queue", "replace"),
		{Name: "overlap.limit", Label: v.T("Longest queue"), Kind: numberField, Placeholder: "1", When: when("overlap.policy", "queue")},

		v.choice("dispatch.mode", v.T("Mode"), "", "unicast", "broadcast", "sharding"),
		v.choice("dispatch.route", v.T("Route"), "", "round-robin", "random", "first", "last", "consistent-hash",
			"least-recently-used", "least-frequently-used", "failover", "least-busy").only(unicast),
		{Name: "dispatch.key", Label: v.T("Hash key"), Placeholder: "${tenant}", When: append(when("dispatch.route", "consistent-hash"), unicast...)},
		{Name: "dispatch.items", Label: v.T("Items"), Kind: numberField, When: sharding, Required: true},
		v.choice("dispatch.allocation", v.T("Allocation"), "", "contiguous", "average", "rotating", "dynamic").only(sharding),
		{Name: "dispatch.perInstance", Label: v.T("Items on an instance at once"), Kind: numberField, Placeholder: "1", When: append(when("dispatch.allocation", "dynamic"), sharding...)},
		v.choice("dispatch.complete", v.T("Items that must succeed"), "", "all", "any", "quorum").only(when("dispatch.mode", "broadcast", "sharding")),
		{Name: "dispatch.itemParams", Label: v.T("Parameters by item"), Kind: pairsField, When: sharding, Hint: v.T("Items are numbered from 0.")},
		{Name: "dispatch.selector", Label: v.T("Labels that an instance must have"), Kind: pairsField},

		{Name: "script.language", Label: v.T("Language"), Placeholder: "sh", Options: suggestions("sh", "bash", "python3")},
		{Name: "script.source", Label: v.T("Source"), Kind: codeField, Hint: v.T("For a handler that runs scripts, such as that of hotaru agent. Tab indents; Escape, then Tab, leaves the editor.")},

		{Name: "then.success", Label: v.T("After a success"), Kind: listField, Hint: v.T("Job ids, one on each line.")},
		{Name: "then.failure", Label: v.T("After a failure"), Kind: listField, Hint: v.T("Job ids, one on each line.")},

		{Name: "owner", Label: v.T("Owner")},
		{Name: "alerts.deadline", Label: v.T("Deadline"), Placeholder: "04:00", Hint: v.T("When each slot must have succeeded: a time of day, or a duration after the slot.")},
		{Name: "runbook", Label: v.T("Runbook"), Kind: areaField, Hint: v.T("What to do when it fails, or a link.")},
		{Name: "alerts.channels", Label: v.T("Further alert channels"), Kind: listField, Hint: v.T("One on each line.")},
		{Name: "alerts.mute", Label: v.T("Send no alerts for this job"), Kind: checkField},

		{Name: "labels", Label: v.T("Labels"), Kind: pairsField},
		{Name: "secretParams", Label: v.T("Secret parameters"), Kind: listField, Hint: v.T("Names, one on each line. Only the handler sees their values.")},
		{Name: "retention", Label: v.T("Retention"), Hint: v.T("How long its history is kept. By default, as for the installation.")},
	}
}
