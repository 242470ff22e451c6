// Package firefly translates the flat form in which Firefly's starter and API describe a job.
package firefly

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	// FixedTimeout is what Firefly gives every job that it creates. It only marks the execution, and the
	// handler runs on, whereas Hotaru's timeout interrupts it. So it is replaced by DefaultTimeout.
	FixedTimeout = "PT30S"
	// DefaultTimeout cuts no plausible handler short, and ends an attempt that the client will never report.
	DefaultTimeout spec.Duration = "24h"
)

var (
	idEscapes    = strings.NewReplacer(" ", "%20", "/", "%2F")
	groupEscapes = strings.NewReplacer(" ", "-", "/", "-")

	misfires    = map[string]string{"FIRE_ONCE": "fire-once", "SKIP": "skip", "CATCH_UP": "catch-up"}
	overlaps    = map[string]string{"FORBID": "skip", "ALLOW": "allow"}
	modes       = map[string]string{"UNICAST": "", "BROADCAST": "broadcast", "SHARDING": "sharding"}
	routes      = map[string]string{"ROUND_ROBIN": "", "RANDOM": "random", "CONSISTENT_HASH": "consistent-hash"}
	completions = map[string]string{"ALL_SUCCESS": "", "ANY_SUCCESS": "any", "QUORUM": "quorum"}
	scopes      = map[string]string{"FAILED_TARGETS_ONLY": "", "ALL_TARGETS": "all"}
)

// ID returns Hotaru's id for a job of Firefly's, which may hold a space or a slash.
func ID(id string) string { return idEscapes.Replace(id) }

// Job returns the job that fields describe, as in the body of Firefly's POST or PUT. Unknown
// keys are ignored. The error is a fault that names Firefly's keys; job.Compile checks the rest.
func Job(fields map[string]string) (spec.Job, error) {
	doc, err := Merge(spec.Job{ID: ID(fields["id"]), Timeout: DefaultTimeout}, fields)
	if doc.Dispatch.Mode == "sharding" {
		// The default would start a lost item again for free, though its author allowed it one attempt.
		doc.OnLost = "retry"
	}
	return doc, err
}

// Merge lays fields over doc. Like Firefly's PUT, it keeps the id and whatever they do not mention, parameters too.
func Merge(doc spec.Job, fields map[string]string) (spec.Job, error) {
	r := reader{fields: fields}
	r.text("name", &doc.Name)
	if doc.Name == fields["id"] {
		doc.Name = "" // The starter's way to say that there is none.
	}
	r.text("groupId", &doc.Group)
	doc.Group = groupEscapes.Replace(doc.Group)
	r.text("executorName", &doc.Executor)
	r.text("handlerName", &doc.Handler)
	doc.Params = r.params(doc.Params)
	r.schedule(&doc.Schedule)
	r.dispatch(&doc.Dispatch)
	r.policies(&doc)
	r.retry(&doc.Retry)
	if enabled, stated := fields["enabled"]; stated {
		doc.StartPaused = strings.EqualFold(enabled, "false")
		if !doc.StartPaused && !strings.EqualFold(enabled, "true") {
			r.AddMessage("enabled", fault.NotOneOf(enabled, "false", "true"))
		}
	}
	return doc, r.Err()
}

// reader gathers faults. Its methods leave their target alone if the key is absent.
type reader struct {
	fault.Fields
	fields map[string]string
}

func (r *reader) params(old map[string]string) map[string]string {
	params := maps.Clone(old)
	for key, value := range r.fields {
		if name, found := strings.CutPrefix(key, "param."); found {
			if params == nil {
				params = map[string]string{}
			}
			params[name] = value
		}
	}
	return params
}

func (r *reader) schedule(s *spec.Schedule) {
	r.text("zoneId", &s.Zone)
	cron, stated := r.fields["cron"]
	if !stated {
		return
	}
	cron = strings.TrimSpace(cron)
	if cron == "" {
		r.AddMessage("cron", fault.Required())
	}
	if cron != s.Cron || s.Dialect != "" {
		s.Dialect = "spring"
	}
	s.Cron, s.Every, s.Delay, s.At, s.Zone = cron, "", "", "", cmp.Or(s.Zone, "UTC")
}

// dispatch drops the fields that the mode does not use: Firefly's starter sends every attribute, and Hotaru
// refuses unused ones.
func (r *reader) dispatch(d *spec.Dispatch) {
	r.choice("dispatchMode", modes, &d.Mode)
	r.choice("routingStrategy", routes, &d.Route)
	r.choice("completionPolicy", completions, &d.Complete)
	r.text("routingKey", &d.Key)
	r.count("shardCount", &d.Items)
	if r.fields["routingStrategy"] != "" && d.Route == "consistent-hash" && strings.TrimSpace(d.Key) == "" {
		// Firefly then hashes the execution's id. Hotaru would hash the job's, and so use one instance for ever.
		d.Route = "random"
	}
	if d.Mode == "broadcast" || d.Mode == "sharding" {
		d.Route = ""
	} else {
		d.Complete = ""
	}
	if d.Route != "consistent-hash" {
		d.Key = ""
	}
	if d.Mode != "sharding" {
		d.Items, d.ItemParams, d.Allocation, d.PerInstance = 0, nil, "", 0
		return
	}
	d.Items, d.ItemParams = cmp.Or(d.Items, 1), maps.Clone(d.ItemParams)
	maps.DeleteFunc(d.ItemParams, func(item, _ string) bool {
		number, _ := strconv.Atoi(item)
		return number >= d.Items
	})
}

// policies reads what no annotation can state. Hotaru's defaults for misfire and overlap are Firefly's fixed values.
func (r *reader) policies(doc *spec.Job) {
	r.choice("misfirePolicy", misfires, &doc.Misfire.Policy)
	r.duration("misfireGrace", &doc.Misfire.Grace)
	if doc.Misfire.Policy == "catch-up" {
		r.count("maxCatchUpCount", &doc.Misfire.Limit)
	}
	r.choice("concurrencyPolicy", overlaps, &doc.Overlap.Policy)
	if r.fields["timeout"] != FixedTimeout {
		r.duration("timeout", &doc.Timeout)
	}
}

func (r *reader) retry(retry *spec.Retry) {
	r.count("retryMaxAttempts", &retry.Attempts)
	r.choice("retryScope", scopes, &retry.Scope)
	r.duration("retryInitialDelay", &retry.Backoff)
	r.duration("retryMaxDelay", &retry.MaxBackoff)
	if text, stated := r.fields["retryMultiplier"]; stated {
		var err error
		retry.Factor, err = strconv.ParseFloat(text, 64)
		if err != nil || !(retry.Factor >= 1 && retry.Factor <= 100) {
			r.Add("retryMultiplier", "firefly-bad-multiplier", "%.64q is not a number from 1 to 100", text)
		}
	}
}

func (r *reader) text(key string, into *string) {
	if text, stated := r.fields[key]; stated {
		*into = text
	}
}

func (r *reader) choice(key string, ours map[string]string, into *string) {
	if text, stated := r.fields[key]; stated {
		var known bool
		*into, known = ours[strings.ToUpper(text)]
		if !known {
			r.AddMessage(key, fault.NotOneOf(text, slices.Sorted(maps.Keys(ours))...))
		}
	}
}

func (r *reader) count(key string, into *int) {
	if text, stated := r.fields[key]; stated {
		var err error
		*into, err = strconv.Atoi(text)
		if err != nil || *into < 1 {
			r.Add(key, "firefly-bad-count", "%.64q is not a whole number above 0", text)
		}
	}
}

func (r *reader) duration(key string, into *spec.Duration) {
	if text, stated := r.fields[key]; stated {
		*into = spec.Duration(text)
		_, err := document.ParseDuration(*into)
		r.Nest(key, err)
	}
}
