package job

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// MaxItems bounds a sharded execution, whose items are stored in one row.
	MaxItems           = 1000
	maxTries           = 10_000
	maxItemParamLength = 1024
)

// Mode says what an execution's items are.
type Mode string

// The modes.
const (
	Unicast   Mode = "unicast"
	Broadcast Mode = "broadcast"
	Sharding  Mode = "sharding"
)

// Completion says which items must succeed for their execution to.
type Completion string

// The completions.
const (
	All    Completion = "all"
	Any    Completion = "any"
	Quorum Completion = "quorum"
)

// Met reports whether that many successes out of total are enough. No value means All.
func (c Completion) Met(succeeded, total int) bool {
	switch c {
	case Any:
		return succeeded > 0
	case Quorum:
		return 2*succeeded > total
	default:
		return succeeded > 0 && succeeded == total
	}
}

// Dispatch says which instances run an execution. A field that its mode has no use for is zero.
type Dispatch struct {
	Mode     Mode
	Selector map[string]string
	// SelectorText is Selector in words, and the same for equal ones.
	SelectorText string

	Route routing.Route
	key   string

	// ItemParams has an entry for each item of a sharded job.
	ItemParams  []string
	Allocation  routing.Allocation
	PerInstance int
	Complete    Completion
}

// DefaultDispatch is shared by every job that states none.
var DefaultDispatch = &Dispatch{Mode: Unicast, Route: routing.RoundRobin}

// Selects reports whether an instance with these labels may run the job.
func (d *Dispatch) Selects(labels map[string]string) bool { return HasLabels(labels, d.Selector) }

// HasLabels reports whether labels has every name of selector, with its value.
func HasLabels(labels, selector map[string]string) bool {
	for name, wanted := range selector {
		if value, has := labels[name]; !has || value != wanted {
			return false
		}
	}
	return true
}

var placeholder = regexp.MustCompile(`\$\{[^}]*}`)

// Key returns what consistent-hash hashes for an execution of the job with these parameters.
func (d *Dispatch) Key(job string, params map[string]string) string {
	if d.key == "" {
		return job
	}
	return placeholder.ReplaceAllStringFunc(d.key, func(found string) string { return params[found[len("${"):len(found)-len("}")]] })
}

// The settings that other fields depend on.
var (
	withUnicast        = text.New("job-with-mode-unicast", "mode unicast")
	withSharding       = text.New("job-with-mode-sharding", "mode sharding")
	withSeveralItems   = text.New("job-with-mode-broadcast-or-sharding", "mode broadcast or sharding")
	withConsistentHash = text.New("job-with-route-consistent-hash", "route consistent-hash")
	withDynamic        = text.New("job-with-allocation-dynamic", "allocation dynamic")
)

func (c *checker) dispatch(doc spec.Dispatch, retry spec.Retry) *Dispatch {
	d := Dispatch{
		Mode:     oneOf(c, "dispatch.mode", doc.Mode, Unicast, Broadcast, Sharding),
		Selector: c.labels("dispatch.selector", doc.Selector),
	}
	if len(d.Selector) > 0 {
		d.SelectorText = fmt.Sprintf("%q", d.Selector)[len("map"):]
	}
	// Refuse a field that would have no effect, unless that is only because the choice that it depends on is misspelt.
	misspelt := d.Mode == ""
	applies := func(field string, stated, used bool, where text.Message) bool {
		if stated && !used && !misspelt {
			c.Add(field, "job-field-inapplicable", "applies only with %s; remove it", where)
		}
		return used
	}
	// Stating the default is harmless, and lets a job change its mode by one line.
	if applies("dispatch.route", doc.Route != "" && doc.Route != string(routing.RoundRobin), d.Mode == Unicast, withUnicast) {
		d.Route = oneOf(c, "dispatch.route", doc.Route, routing.Routes...)
		misspelt = d.Route == ""
	}
	if applies("dispatch.key", doc.Key != "", d.Route == routing.ConsistentHash, withConsistentHash) {
		c.text("dispatch.key", doc.Key, MaxNameLength)
		d.key = doc.Key
	}
	sharded, several := d.Mode == Sharding, d.Mode == Sharding || d.Mode == Broadcast
	applies("dispatch.itemParams", len(doc.ItemParams) > 0, sharded, withSharding)
	if applies("dispatch.items", doc.Items != 0, sharded, withSharding) {
		d.ItemParams = c.items(doc)
		if retry.Attempts <= MaxAttempts && len(d.ItemParams)*retry.Attempts > maxTries {
			c.Add("retry.attempts", "job-too-many-tries",
				"%d for each of %d items is more than %d in all", retry.Attempts, doc.Items, maxTries)
		}
	}
	if applies("dispatch.allocation", doc.Allocation != "", sharded, withSharding) {
		d.Allocation = oneOf(c, "dispatch.allocation", doc.Allocation, routing.Allocations...)
		misspelt = d.Allocation == ""
	}
	if applies("dispatch.perInstance", doc.PerInstance != 0, d.Allocation == routing.Dynamic, withDynamic) {
		d.PerInstance = c.count("dispatch.perInstance", doc.PerInstance, MaxItems)
	}
	if applies("dispatch.complete", doc.Complete != "", several, withSeveralItems) {
		d.Complete = oneOf(c, "dispatch.complete", doc.Complete, All, Any, Quorum)
	}
	if retry.Scope != "" {
		oneOf(c, "retry.scope", retry.Scope, "failed", "all")
	}
	if d.Route == routing.RoundRobin && len(d.Selector) == 0 {
		return DefaultDispatch
	}
	return new(d)
}

func (c *checker) items(doc spec.Dispatch) []string {
	if doc.Items < 1 || doc.Items > MaxItems {
		c.Add("dispatch.items", "job-items-out-of-range", "sharding needs 1 to %d items, not %d", MaxItems, doc.Items)
		return nil
	}
	if !c.withinLimit("dispatch.itemParams", len(doc.ItemParams), MaxItems) {
		return nil
	}
	params, size := make([]string, doc.Items), 0
	for _, key := range slices.Sorted(maps.Keys(doc.ItemParams)) {
		path := fmt.Sprintf("dispatch.itemParams.%.32s", key)
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= doc.Items || key != strconv.Itoa(i) {
			c.Add(path, "job-item-number-invalid", "is not an item's number, 0 to %d", doc.Items-1)
			continue
		}
		c.text(path, doc.ItemParams[key], maxItemParamLength)
		params[i] = doc.ItemParams[key]
		size += len(params[i])
	}
	if size > MaxParamBytes {
		c.AddMessage("dispatch.itemParams", paramsTooLarge(size))
	}
	return params
}
