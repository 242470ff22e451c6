package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/text"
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
	// Troubles has those that are not resolved.
	Troubles     []TroubleRecord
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
	ids := &idSource{shard: snapshot.Shard, lastSerial: snapshot.Serial, random: random}
	rules := &Rules{}
	s := &Shard{
		lease:             snapshot.Lease,
		ids:               ids,
		publishesEvents:   snapshot.Events,
		retention:         snapshot.Retention,
		rules:             rules,
		zones:             cmp.Or(snapshot.Zones, tzdb.BuiltIn()),
		dispatcher:        attempt.NewDispatcher(ids, rules),
		monitor:           liveness.NewMonitor(snapshot.Token == 1),
		troubles:          troubleLog{ids: ids, open: map[troubleKey]*openTrouble{}},
		jobs:              make(map[string]*jobState, len(snapshot.Jobs)),
		executions:        make(map[ident.Execution]*executionState, len(snapshot.Unfinished)),
		byExecutor:        executorIndex{all: executionSets{}, awaitingPlace: executionSets{}},
		reportPosition:    snapshot.ReportPosition,
		storedSerial:      snapshot.Serial,
		storedZoneRelease: snapshot.ZoneRelease,
	}
	for _, stored := range snapshot.Reservations {
		s.reservations.add(stored)
	}
	byKey := make(map[job.Key]*jobState, len(snapshot.Jobs))
	for _, record := range snapshot.Jobs {
		j := s.addJob(record)
		byKey[j.Key] = j
		s.resetTimer(j)
		if j.NoCursor {
			s.activate(j) // No slot would ever show that it is corrupt.
		}
	}
	s.loadExecutions(snapshot, byKey, now)
	for _, stored := range snapshot.Troubles {
		s.troubles.load(stored, byKey[stored.Job], now)
	}
	return s
}

// The reasons for which a load abandons an execution.
var (
	recordUnreadable = execution.NewWhy(execution.Corrupt,
		text.New("execution-or-job-unreadable", "its stored record, or its job's, cannot be read"))
	unfinishedInBackup = execution.NewWhy(execution.Lost,
		text.New("execution-unfinished-in-backup", "it was unfinished in the backup that the database was restored from"))
)

// loadExecutions loads the unfinished executions, and flushes the journal.
func (s *Shard) loadExecutions(snapshot Snapshot, jobs map[job.Key]*jobState, now time.Time) {
	unfinished := make([]*executionState, 0, len(snapshot.Unfinished))
	for _, record := range snapshot.Unfinished {
		unfinished = append(unfinished, storedExecution(record, inUnfinished))
	}
	for _, entry := range snapshot.Journal {
		for _, fire := range entry.Fires {
			record := s.replay(fire, jobs[fire.Job])
			unfinished = append(unfinished, storedExecution(record, inJournal))
		}
		s.pending.Flushed = append(s.pending.Flushed, entry.Serial)
	}
	slices.SortFunc(unfinished, func(a, b *executionState) int { return cmp.Compare(a.ID, b.ID) })

	superseded := make(map[job.Version]string, len(snapshot.Versions))
	for _, version := range snapshot.Versions {
		superseded[job.Version{Key: version.Key, Version: version.Version}] = version.Document
	}
	for _, e := range unfinished {
		e.job = jobs[e.JobKey]
		if e.job != nil {
			s.activate(e.job)
		}
		s.addExecution(e)
		if e.location == inJournal {
			s.pending.addFlushed(e, s.publishesEvents)
		}
		switch {
		case e.job == nil || e.Unreadable():
			if e.job != nil {
				e.Job, e.Group = e.job.ID, e.job.Group
			}
			e.Abandon(recordUnreadable, now)
			s.pending.addExecution(e)
		case snapshot.Restored:
			// It may have run to its end since the backup, and its executor have forgotten it.
			e.Abandon(unfinishedInBackup, now)
			s.pending.addExecution(e)
		default:
			e.Def = s.definitionOf(e, superseded)
			s.addUnfinished(e)
			s.reviews.setNow(e, now)
		}
	}
	for _, e := range unfinished {
		if e.job != nil {
			s.planDelay(e.job, now)
		}
	}
}

// definitionOf returns the version of its job that a stored execution runs under.
// If that cannot be read it returns one with no handler: attempts that are under
// way can be followed to their end, but no other starts.
func (s *Shard) definitionOf(e *executionState, superseded map[job.Version]string) *job.Definition {
	record := e.job.Record
	if e.Version != record.Version {
		record.Document = superseded[job.Version{Key: e.JobKey, Version: e.Version}]
	} else if e.job.Def() != nil {
		return e.job.Def()
	}
	if _, def, err := record.Read(s.zones); err == nil {
		return def
	}
	return &job.Definition{ID: record.ID, Executor: record.Executor, OnLost: job.FailLost, Dispatch: job.DefaultDispatch}
}
