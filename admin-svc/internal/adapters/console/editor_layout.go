package console

// kindField is no part of the document: it says which of cron, every, delay and at applies.
const kindField = "schedule"

// creationOnly has the fields that the editor shows only for a new job.
var creationOnly = []string{"id", "startPaused"}

var scheduleKinds = []string{"cron", "every", "delay", "at"}

func when(field string, values ...string) []condition { return []condition{{field, values}} }

// choice offers the values of a field. The first is its default, and is left out of the document.
func (r *request) choice(name, label, hint string, values ...string) field {
	options := r.options(values...)
	options[0].Value = ""
	return field{Name: name, Label: label, Hint: hint, Kind: choiceField, Options: options, Default: values[0]}
}

func (f field) only(conditions ...[]condition) field {
	for _, more := range conditions {
		f.When = append(f.When, more...)
	}
	return f
}

// jobLayout says how the editor presents the job's fields, each under its path in the job's JSON. A field that
// is not listed is shown all the same: see deriveFields. editor.html places the sections.
func (r *request) jobLayout(executors, calendars []string) []section {
	const timeExample = "2030-01-31T09:00:00+08:00"
	var (
		cron, repeating   = when(kindField, "cron"), when(kindField, "cron", "every", "delay")
		unicast, sharding = when("dispatch.mode", ""), when("dispatch.mode", "sharding")
		durations         = r.T("Such as 90s, 1h30m, 7d or PT5M.")
	)
	return []section{
		{"names", []field{
			{
				Name: "id", Label: r.T("Id"), Required: true, Placeholder: "billing.daily",
				Hint: r.T("No spaces or slashes. It cannot be changed later."),
			},
			{Name: "name", Label: r.T("Name")},
			{Name: "group", Label: r.T("Group"), Placeholder: "default", Hint: r.T("Roles are given by group.")},
			{Name: "startPaused", Label: r.T("Create it paused")},
		}},
		{"handler", []field{
			{
				Name: "executor", Label: r.T("Executor"), Options: suggestions(executors...),
				Hint: r.T("The application that runs it."),
			},
			{Name: "handler", Label: r.T("Handler")},
		}},
		{"params", []field{
			{Name: "params", Label: r.T("Parameters")},
		}},
		{"kind", []field{
			{Name: kindField, Label: r.T("Runs"), Kind: choiceField, Options: []option{
				{"cron", r.T("By a cron expression")}, {"every", r.T("At a fixed rate")}, {"delay", r.T("A fixed delay after each end")},
				{"at", r.T("Once")}, {"", r.T("Only when triggered")},
			}},
			{
				Name: "schedule.zone", Label: r.T("Zone"), Options: suggestions(r.zoneData().Names()...),
				When: when(kindField, scheduleKinds...),
				Hint: r.T("Type a city to search, or an offset such as +08:00."),
			},
		}},
		{"expression", []field{
			{
				Name: "schedule.cron", Label: r.T("Cron expression"), Placeholder: "0 0 2 * * *", When: cron, Required: true,
				Hint: r.T("Five fields as in Unix, six as in Spring, or seven as in Quartz."),
			},
			{Name: "schedule.every", Label: r.T("Every"), When: when(kindField, "every"), Required: true, Hint: durations},
			{Name: "schedule.delay", Label: r.T("Delay"), When: when(kindField, "delay"), Required: true, Hint: durations},
			{Name: "schedule.at", Label: r.T("At"), Placeholder: timeExample, When: when(kindField, "at"), Required: true},
		}},
		{"bounds", []field{
			r.choice("schedule.dialect", r.T("Dialect"), r.T("Quartz and XXL-JOB count Sunday as 1; the others as 0 or 7."),
				"by the number of fields", "unix", "spring", "quartz").only(cron),
			r.choice("schedule.dst", r.T("Daylight saving"),
				r.T("once runs a fixed time once a day; wall follows the clock, skipping and repeating with it."),
				"once", "wall").only(cron),
			{Name: "schedule.start", Label: r.T("Not before"), Placeholder: timeExample, When: repeating},
			{Name: "schedule.end", Label: r.T("Not after"), Placeholder: timeExample, When: repeating},
			{
				Name: "schedule.calendar", Label: r.T("Calendar"), Options: suggestions(calendars...), When: repeating,
				Hint: r.T("It does not run on the days that the calendar excludes."),
			},
			{
				Name: "schedule.spread", Label: r.T("Spread"), When: repeating,
				Hint: r.T("It fires at a fixed offset of its own within this time, to flatten a peak."),
			},
		}},
		{"retries", []field{
			{Name: "timeout", Label: r.T("Timeout"), Hint: r.T("For each attempt.") + " " + durations},
			{Name: "retry.attempts", Label: r.T("Attempts"), Placeholder: "1", Hint: r.T("Counting the first.")},
			{Name: "retry.backoff", Label: r.T("First backoff"), Placeholder: "1s"},
			{Name: "retry.factor", Label: r.T("Backoff factor"), Placeholder: "2"},
			{Name: "retry.maxBackoff", Label: r.T("Longest backoff"), Placeholder: "30s"},
			{
				Name: "retry.scope", Label: r.T("What is retried"), Kind: choiceField,
				Options: []option{{"", r.T("The items that failed")}, {"all", r.T("All items")}}, Default: "failed",
			},
			r.choice("onLost", r.T("If an attempt is lost"), r.T("By default failover for sharding, and else retry."),
				"default", "retry", "failover", "fail"),
			{
				Name: "lostAfter", Label: r.T("Lost after"), Placeholder: "5m",
				Hint: r.T("How long the attempt of a frozen or cut-off instance counts as running."),
			},
			{Name: "startWithin", Label: r.T("Start within"), Placeholder: "1h", Hint: r.T("How long to wait for an instance.")},
		}},
		{"policies", []field{
			r.choice("misfire.policy", r.T("Misfire policy"), r.T("For slots that were missed, as in an outage."),
				"fire-once", "skip", "catch-up"),
			{Name: "misfire.grace", Label: r.T("Misfire grace"), Placeholder: "5s"},
			{
				Name: "misfire.limit", Label: r.T("Most slots to catch up"), Placeholder: "10",
				When: when("misfire.policy", "catch-up"),
			},
			r.choice("overlap.policy", r.T("Overlap policy"), r.T("For a slot that finds an execution unfinished."),
				"skip", "allow", "queue", "replace"),
			{Name: "overlap.limit", Label: r.T("Longest queue"), Placeholder: "1", When: when("overlap.policy", "queue")},
		}},
		{"dispatch", []field{
			r.choice("dispatch.mode", r.T("Mode"), "", "unicast", "broadcast", "sharding"),
			r.choice("dispatch.route", r.T("Route"), "", "round-robin", "random", "first", "last", "consistent-hash",
				"least-recently-used", "least-frequently-used", "failover", "least-busy").only(unicast),
			{
				Name: "dispatch.key", Label: r.T("Hash key"), Placeholder: "${tenant}",
				When: append(when("dispatch.route", "consistent-hash"), unicast...),
			},
			{Name: "dispatch.items", Label: r.T("Items"), When: sharding, Required: true},
			r.choice("dispatch.allocation", r.T("Allocation"), "", "contiguous", "average", "rotating", "dynamic").only(sharding),
			{
				Name: "dispatch.perInstance", Label: r.T("Items on an instance at once"), Placeholder: "1",
				When: append(when("dispatch.allocation", "dynamic"), sharding...),
			},
			r.choice("dispatch.complete", r.T("Items that must succeed"), "", "all", "any", "quorum").
				only(when("dispatch.mode", "broadcast", "sharding")),
			{Name: "dispatch.itemParams", Label: r.T("Parameters by item"), When: sharding, Hint: r.T("Items are numbered from 0.")},
			{Name: "dispatch.selector", Label: r.T("Labels that an instance must have")},
		}},
		{"script", []field{
			{Name: "script.language", Label: r.T("Language"), Placeholder: "sh", Options: suggestions("sh", "bash", "python3")},
			{
				Name: "script.source", Label: r.T("Source"), Kind: codeField,
				Hint: r.T("For a handler that runs scripts, such as that of hotaru agent. " +
					"Tab indents; Escape, then Tab, leaves the editor."),
			},
		}},
		{"follow-ups", []field{
			{Name: "then.success", Label: r.T("After a success"), Hint: r.T("Job ids, one on each line.")},
			{Name: "then.failure", Label: r.T("After a failure"), Hint: r.T("Job ids, one on each line.")},
		}},
		{"alerts", []field{
			{Name: "owner", Label: r.T("Owner")},
			{
				Name: "alerts.deadline", Label: r.T("Deadline"), Placeholder: "04:00",
				Hint: r.T("When each slot must have succeeded: a time of day, or a duration after the slot."),
			},
			{Name: "runbook", Label: r.T("Runbook"), Kind: areaField, Hint: r.T("What to do when it fails, or a link.")},
			{Name: "alerts.channels", Label: r.T("Further alert channels"), Hint: r.T("One on each line.")},
			{Name: "alerts.mute", Label: r.T("Send no alerts for this job")},
		}},
		{"labels", []field{
			{Name: "labels", Label: r.T("Labels")},
			{
				Name: "secretParams", Label: r.T("Secret parameters"),
				Hint: r.T("Names, one on each line. Only the handler sees their values."),
			},
			{
				Name: "retention", Label: r.T("Retention"),
				Hint: r.T("How long its history is kept. By default, as for the installation."),
			},
		}},
	}
}
