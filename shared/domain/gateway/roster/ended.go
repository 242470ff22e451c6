package roster

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

// A gateway goes on listing a session that has ended, so that schedulers can tell a process that has exited from
// one that is frozen or cut off. If a scheduler misses the entry it assumes the latter, which is safe.
const (
	endedRetention = 5 * time.Minute
	maxEnded       = 256
)

// Ended has the sessions of one gateway shard that have lately ended at one gateway, oldest first.
type Ended []Entry

// Add adds a session that has ended at now. closed is set if its process ended it.
func (e Ended) Add(session Entry, closed bool, now time.Time) Ended {
	instance := session.Instance
	others := slices.DeleteFunc(e, func(old Entry) bool {
		return old.Executor == session.Executor && old.Instance.Process == instance.Process
	})
	if len(others) == maxEnded {
		others = slices.Delete(others, 0, 1)
	}
	session.Instance = message.Instance{Process: instance.Process, Sessions: instance.Sessions}
	session.EndedAt, session.Closed = now, closed
	return append(others, session)
}

// Prune drops the sessions that ended too long before now. Like append, it reuses e's memory.
func (e Ended) Prune(now time.Time) Ended {
	return slices.DeleteFunc(e, func(old Entry) bool { return now.Sub(old.EndedAt).Abs() > endedRetention })
}

// Closed returns message.Roster.Closed. The session of a process that ended last decides.
func Closed(entries []Entry) map[string][]string {
	type process struct{ executor, id string }
	lastEnded := map[process]Entry{}
	for _, entry := range entries {
		key := process{entry.Executor, entry.Instance.Process}
		if entry.EndedAt.After(lastEnded[key].EndedAt) {
			lastEnded[key] = entry
		}
	}
	for _, entry := range entries {
		if entry.EndedAt.IsZero() {
			delete(lastEnded, process{entry.Executor, entry.Instance.Process})
		}
	}
	closed := map[string][]string{}
	for key, entry := range lastEnded {
		if entry.Closed {
			closed[key.executor] = append(closed[key.executor], key.id)
		}
	}
	if len(closed) == 0 {
		return nil
	}
	for _, processes := range closed {
		slices.Sort(processes)
	}
	return closed
}
