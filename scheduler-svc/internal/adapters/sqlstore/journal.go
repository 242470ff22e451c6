package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// journalEntry is the stored form of an entry: JSON, with each fire as an array of numbers.
type journalEntry struct {
	Targets []shard.Target `json:"targets"`
	Fires   []storedFire   `json:"fires"`
}

// storedFire is a fire as numbers, at the indexes below.
type storedFire [9]int64

const (
	fireJob = iota
	fireNextSlot
	fireSlot
	fireExecution
	fireAt
	fireBacklog
	fireNonce
	fireToken
	fireTarget
)

func encodeJournal(fires []shard.JournaledFire) (string, error) {
	stored, indexes := journalEntry{Fires: make([]storedFire, len(fires))}, map[shard.Target]int{}
	for i := range fires {
		f := &fires[i]
		index, known := indexes[f.To]
		if !known {
			index = len(indexes)
			indexes[f.To] = index
			stored.Targets = append(stored.Targets, f.To)
		}
		stored.Fires[i] = storedFire{
			fireJob: int64(f.Job), fireNextSlot: unixmicro.From(f.Cursor.Next), fireSlot: unixmicro.From(f.Cursor.Last),
			fireExecution: int64(f.Execution), fireAt: unixmicro.From(f.At),
			fireNonce: int64(f.Nonce), fireToken: f.Token, fireTarget: int64(index),
		}
		if f.Backlog {
			stored.Fires[i][fireBacklog] = 1
		}
	}
	body, err := json.Marshal(stored)
	return string(body), err
}

// journal fails on an entry that cannot be read: going on without it would fire its slots again.
func (s *Store) journal(ctx context.Context, number int) ([]shard.JournalEntry, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (entry shard.JournalEntry, err error) {
		var body sql.RawBytes
		var stored journalEntry
		if err := rows.Scan(&entry.Serial, &body); err != nil {
			return entry, err
		}
		err = json.Unmarshal(body, &stored)
		for _, f := range stored.Fires {
			if f[fireTarget] < 0 || f[fireTarget] >= int64(len(stored.Targets)) {
				return entry, fmt.Errorf("entry %d names a target that it does not have", entry.Serial)
			}
			entry.Fires = append(entry.Fires, shard.JournaledFire{
				Job: job.Key(f[fireJob]), Cursor: job.Cursor{Next: unixmicro.Time(f[fireNextSlot]), Last: unixmicro.Time(f[fireSlot])},
				Execution: ident.Execution(f[fireExecution]), At: unixmicro.Time(f[fireAt]),
				Backlog: f[fireBacklog] != 0, Nonce: uint64(f[fireNonce]), Token: f[fireToken], To: stored.Targets[f[fireTarget]],
			})
		}
		return entry, err
	}, `SELECT serial, body FROM journal WHERE shard = $1 ORDER BY serial`, number)
}
