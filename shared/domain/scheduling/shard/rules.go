package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Rules is what operators set for all shards at once. It is never changed.
type Rules struct {
	// Version rises with each change.
	Version int64
	// Zones is the zone data in force. If it is nil, the shard keeps what it has.
	Zones     *tzdb.Data
	Calendars calendar.Set
	Cordons   map[Cordon]bool
	// RestoredAt is when the database was last restored from a backup, or zero. Held
	// is set from then until an operator lets slots fire again.
	RestoredAt time.Time
	Held       bool
}

// Cordon names an instance that gets no new attempts. No Instance stands for all of the executor's.
type Cordon struct{ Executor, Instance string }

// Cordoned reports whether a cordon covers the instance.
func (r *Rules) Cordoned(executor, instance string) bool {
	return r.Cordons[Cordon{executor, instance}] || r.Cordons[Cordon{Executor: executor}]
}

// ApplyRules puts rules in force.
func (s *Shard) ApplyRules(rules *Rules, now time.Time) {
	if rules == s.rules {
		return
	}
	s.rules = rules
	for i := range s.views {
		s.views[i].offers = nil
	}
	for _, runs := range s.byExecutor {
		for r := range runs {
			s.reviews.soon(r, now)
		}
	}
}
