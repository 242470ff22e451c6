// Package roster merges the sessions that gateways list into instances, and decides when to publish them.
//
// A disturbance is a gateway joining or leaving the directory, or the directory losing data. Executors may be
// reconnecting then, so a roster counts as complete only message.ReconnectWindow after the latest one.
package roster

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

// Entry is one session, as its gateway lists it.
type Entry struct {
	Executor string    `json:"executor"`
	OpenedAt time.Time `json:"openedAt"`
	// Instance has this session alone.
	Instance message.Instance `json:"instance"`
	// EndedAt is set once the session has ended. Closed is then set if the process ended it.
	EndedAt time.Time `json:"endedAt,omitzero"`
	Closed  bool      `json:"closed,omitempty"`
}

// Merge returns the executors of a roster. An instance is described by its
// newest session, and is draining if any session says so.
func Merge(entries []Entry) map[string][]message.Instance {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.EndedAt.IsZero() })
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(
			cmp.Compare(a.Executor, b.Executor), cmp.Compare(a.Instance.ID, b.Instance.ID),
			cmp.Compare(a.Instance.Process, b.Instance.Process), a.OpenedAt.Compare(b.OpenedAt),
			cmp.Compare(a.Instance.Sessions[0].ID, b.Instance.Sessions[0].ID))
	})
	executors := map[string][]message.Instance{}
	for _, entry := range entries {
		instances, instance := executors[entry.Executor], entry.Instance
		if last := len(instances) - 1; last >= 0 && instances[last].ID == instance.ID && instances[last].Process == instance.Process {
			instance.Sessions = slices.Concat(instances[last].Sessions, instance.Sessions)
			instance.Draining = instance.Draining || instances[last].Draining
			instance.Load = max(instance.Load, instances[last].Load)
			instances = instances[:last]
		}
		executors[entry.Executor] = append(instances, instance)
	}
	return executors
}
