package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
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

// Cordon names an instance that gets no new attempts. An empty Instance stands for all of the executor's.
type Cordon struct{ Executor, Instance string }

// CordonRecord is a Cordon as it is stored. Audit entries have its JSON.
type CordonRecord struct {
	Executor string    `json:"executor"`
	Instance string    `json:"instance,omitempty"`
	Actor    string    `json:"actor"`
	Reason   string    `json:"reason,omitempty"`
	At       time.Time `json:"at"`
}

// View returns the cordon as the API shows it.
func (c *CordonRecord) View() api.Cordon {
	return api.Cordon{Executor: c.Executor, Instance: c.Instance, Actor: c.Actor, Reason: c.Reason, At: c.At}
}

// ZoneRecord says when a stored release of zone data came into force.
type ZoneRecord struct {
	Release  string
	LoadedAt time.Time
	LoadedBy string
}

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
	s.planner.SetRules(rules.Calendars, rules.RestoredAt)
	s.dispatcher.SetCordons(rules)
	for _, executions := range s.byExecutor.all {
		for e := range executions {
			s.reviews.setNow(e, now)
		}
	}
}

// ApplyZones plans the shard's slots again if the rules have other zone data, and returns how many
// jobs it looked at. The new cursors are committed with the name of the data, so it is done once.
func (s *Shard) ApplyZones(now time.Time) int {
	former, zones := s.zones, s.rules.Zones
	if zones == nil || zones.Release == former.Release {
		return 0
	}
	s.pending.urgent = true
	changed := zones.ChangesFrom(former)
	var affected []*jobState
	for _, j := range s.jobs {
		if !j.Deleted() && slices.ContainsFunc(changed, j.NamesZone) {
			s.activate(j) // replan needs its definition under the former data.
			affected = append(affected, j)
		}
	}
	slices.SortFunc(affected, func(a, b *jobState) int { return cmp.Compare(a.Key, b.Key) })

	s.zones = zones
	for _, j := range affected {
		s.replan(j, now)
	}
	return len(affected)
}

// replan compiles a job again under the shard's zone data, and moves its cursor to match.
func (s *Shard) replan(j *jobState, now time.Time) {
	former := j.Def()
	j.MakeDormant()
	s.activate(j)
	if former == nil || j.Def() == nil {
		return // It is corrupt, or was.
	}
	result := s.planner.Replan(&j.Job, former, now)
	if !result.CursorMoved {
		s.deactivateIfIdle(j, now)
		return
	}
	s.gatherFiring(j, result, now)
	s.resetTimer(j)
}
