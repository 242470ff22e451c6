package job

import (
	"cmp"
	"reflect"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/routing"
)

// WithDefaults fills in the group and every policy that doc leaves out. Jobs
// are stored as they were written, so a default can never change.
func WithDefaults(doc spec.Job) spec.Job {
	doc.Group = cmp.Or(doc.Group, "default")
	doc.Misfire.Policy = cmp.Or(doc.Misfire.Policy, string(FireOnce))
	doc.Misfire.Grace = cmp.Or(doc.Misfire.Grace, "5s")
	doc.Misfire.Limit = cmp.Or(doc.Misfire.Limit, 10)
	doc.Overlap.Policy = cmp.Or(doc.Overlap.Policy, string(Skip))
	doc.Overlap.Limit = cmp.Or(doc.Overlap.Limit, 1)
	doc.Dispatch = dispatchWithDefaults(doc.Dispatch)
	if doc.Dispatch.Mode == string(Sharding) {
		doc.OnLost = cmp.Or(doc.OnLost, string(Failover))
	}
	if doc.Script.Source != "" {
		doc.Script.Language = cmp.Or(doc.Script.Language, "sh")
	}
	doc.Retry.Attempts = cmp.Or(doc.Retry.Attempts, 1)
	doc.Retry.Backoff = cmp.Or(doc.Retry.Backoff, "1s")
	doc.Retry.Factor = cmp.Or(doc.Retry.Factor, 2)
	doc.Retry.MaxBackoff = cmp.Or(doc.Retry.MaxBackoff, defaultMaxBackoff(doc.Retry.Backoff))
	doc.OnLost = cmp.Or(doc.OnLost, string(RetryLost))
	doc.LostAfter = cmp.Or(doc.LostAfter, "5m")
	doc.StartWithin = cmp.Or(doc.StartWithin, "1h")
	return doc
}

// WithoutDefaults leaves out each setting that doc would have anyway. A default that depends on
// another field then follows when that field is edited.
func WithoutDefaults(doc spec.Job) spec.Job {
	full := WithDefaults(doc)
	var trim func(reflect.Value)
	trim = func(object reflect.Value) {
		for i := range object.NumField() {
			if field := object.Field(i); field.Kind() == reflect.Struct {
				trim(field)
			} else if !field.IsZero() {
				written := reflect.ValueOf(field.Interface())
				field.SetZero()
				if !reflect.DeepEqual(WithDefaults(doc), full) {
					field.Set(written)
				}
			}
		}
	}
	trim(reflect.ValueOf(&doc).Elem())
	return doc
}

func dispatchWithDefaults(doc spec.Dispatch) spec.Dispatch {
	doc.Mode = cmp.Or(doc.Mode, string(Unicast))
	switch Mode(doc.Mode) {
	case Unicast:
		doc.Route = cmp.Or(doc.Route, string(routing.RoundRobin))
	case Sharding:
		doc.Allocation = cmp.Or(doc.Allocation, string(routing.Contiguous))
		if doc.Allocation == string(routing.Dynamic) {
			doc.PerInstance = cmp.Or(doc.PerInstance, 1)
		}
		fallthrough
	case Broadcast:
		doc.Complete = cmp.Or(doc.Complete, string(All))
	}
	return doc
}

// defaultMaxBackoff is never below the backoff that the user chose. An invalid backoff is not copied, or the fault
// would also name a field that the user did not write.
func defaultMaxBackoff(backoff spec.Duration) spec.Duration {
	if first, err := backoff.Parse(); err == nil && first.Seconds() > 30 && first <= maxDuration {
		return backoff
	}
	return "30s"
}
