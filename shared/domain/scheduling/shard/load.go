package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Snapshot is a shard as it is stored.
type Snapshot struct {
	Lease
	Serial         int64
	ReportPosition int64
	// ZoneRelease names the zone data that the cursors are planned by. It is empty until the first commit.
	ZoneRelease string
	// Zones is that data, or any for an empty name. Nil stands for the built-in.
	Zones *tzdb.Data
	Jobs  []job.Record
	// Unfinished is oldest first.
	Unfinished []*execution.Execution
	// Versions has the superseded documents that Unfinished runs under.
	Versions []job.Version
	// Troubles has those that last.
	Troubles     []Trouble
	Reservations []Reservation
	// Restored is set if nothing has been committed since the database was restored from a backup.
	Restored bool
	// Journal is oldest first.
	Journal []JournalEntry
	// Retention is how long history is kept, and with it a deleted job. It is not stored.
	Retention time.Duration
	// Events is set if the changes are to include them. It is not stored either.
	Events bool
}

// Load returns the shard that snapshot describes. Attempts take their ids from
// random, which must be unpredictable outside tests.
func Load(snapshot Snapshot, random func() uint64, now time.Time) *Shard {
	s := &Shard{
		lease:          snapshot.Lease,
		events:         snapshot.Events,
		troubles:       map[troubleKey]*trouble{},
		retention:      snapshot.Retention,
		random:         random,
		rules:          &Rules{},
		zones:          cmp.Or(snapshot.Zones, tzdb.BuiltIn()),
		storedZones:    snapshot.ZoneRelease,
		serial:         snapshot.Serial,
		storedSerial:   snapshot.Serial,
		reportPosition: snapshot.ReportPosition,
		jobs:           make(map[string]*jobState, len(snapshot.Jobs)),
		runs:           make(map[ident.Execution]*run, len(snapshot.Unfinished)),
		byExecutor:     runsByExecutor{},
		awaitingPlace:  runsByExecutor{},
	}
	for _, stored := range snapshot.Reservations {
		s.addReservation(stored)
	}
	byKey := make(map[job.Key]*jobState, len(snapshot.Jobs))
	for _, record := range snapshot.Jobs {
		j := s.addJob(record)
		byKey[j.Key] = j
		j.dormant = !j.Deleted()
		s.armSlot(j)
		if j.NoCursor {
			s.wake(j) // No slot would ever show that it is corrupt.
		}
	}
	unfinished, replayed := slices.Clone(snapshot.Unfinished), map[ident.Execution]bool{}
	for _, entry := range snapshot.Journal {
		for _, fire := range entry.Fires {
			unfinished, replayed[fire.Execution] = append(unfinished, s.replay(fire, byKey[fire.Job])), true
		}
		s.pending.Flushed = append(s.pending.Flushed, entry.Serial)
	}
	slices.SortFunc(unfinished, func(a, b *execution.Execution) int { return cmp.Compare(a.ID, b.ID) })

	superseded := make(map[job.Version]string, len(snapshot.Versions))
	for _, version := range snapshot.Versions {
		superseded[job.Version{Key: version.Key, Version: version.Version}] = version.Document
	}
	for _, stored := range unfinished {
		r := &run{Execution: stored, job: byKey[stored.JobKey], stored: Unfinished, watches: make([]watch, len(stored.Items))}
		if r.job != nil {
			s.wake(r.job)
		}
		s.addRun(r)
		if replayed[r.ID] {
			s.restore(r)
		}
		if r.job == nil || stored.Unreadable() {
			if r.job != nil {
				stored.Job, stored.Group = r.job.ID, r.job.Group
			}
			stored.Abandon(execution.Why{Reason: execution.Corrupt, Detail: "its stored record, or its job's, cannot be read"}, now)
			s.touch(r)
			continue
		}
		if snapshot.Restored {
			// It may have run to its end since the backup, and its executor have forgotten it.
			stored.Abandon(execution.Why{Reason: execution.Lost, Detail: "it was unfinished in the backup that the database was restored from"}, now)
			s.touch(r)
			continue
		}
		r.def = s.definitionOf(r, superseded)
		s.track(r)
		s.reviews.soon(r, now)
	}
	for _, stored := range unfinished {
		if j := byKey[stored.JobKey]; j != nil {
			s.restartDelay(j, now)
		}
	}
	for _, lasting := range snapshot.Troubles {
		s.loadTrouble(lasting, byKey[lasting.Job], now)
	}
	return s
}

// definitionOf returns the version of its job that a stored execution runs under.
// If that cannot be read it returns one with no handler: attempts that are under
// way can be followed to their end, but no other starts.
func (s *Shard) definitionOf(r *run, superseded map[job.Version]string) *job.Definition {
	record := r.job.Record
	if r.Version != record.Version {
		record.Document = superseded[job.Version{Key: r.JobKey, Version: r.Version}]
	} else if r.job.def != nil {
		return r.job.def
	}
	if _, def, err := record.Read(s.zones); err == nil {
		return def
	}
	return &job.Definition{ID: record.ID, Executor: record.Executor, OnLost: job.FailLost, Dispatch: job.DefaultDispatch}
}

func (s *Shard) addJob(record job.Record) *jobState {
	j := &jobState{Record: record, storedNext: record.Cursor.Next, route: routing.Memory{Turn: uint32(s.random())}}
	j.order = int64(j.Key)
	s.jobs[j.ID] = j
	return j
}

func (s *Shard) addRun(r *run) {
	r.order = int64(r.ID)
	if r.stored != NoTable {
		r.announced = outlineOf(r.Execution)
	}
	s.runs[r.ID] = r
}
