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
)

// journalEntry is the stored form of an entry: JSON, with each fire as an array of numbers.
type journalEntry struct {
	Targets []shard.Target `json:"targets"`
	Fires   []storedFire   `json:"fires"`
}

// storedFire is job, cursor's next, slot, execution, time, backlog, nonce, token, and the index of the target.
type storedFire [9]int64

func packJournal(fires []shard.JournaledFire) (string, error) {
	stored, indexes := journalEntry{Fires: make([]storedFire, len(fires))}, map[shard.Target]int{}
	for i := range fires {
		f := &fires[i]
		index, known := indexes[f.To]
		if !known {
			index = len(indexes)
			indexes[f.To], stored.Targets = index, append(stored.Targets, f.To)
		}
		stored.Fires[i] = storedFire{int64(f.Job), database.Micros(f.Cursor.Next), database.Micros(f.Cursor.Last), int64(f.Execution), database.Micros(f.At), 0, int64(f.Nonce), f.Token, int64(index)}
		if f.Backlog {
			stored.Fires[i][5] = 1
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
		if err = rows.Scan(&entry.Serial, &body); err == nil {
			err = json.Unmarshal(body, &stored)
		}
		for _, f := range stored.Fires {
			if f[8] < 0 || f[8] >= int64(len(stored.Targets)) {
				return entry, fmt.Errorf("entry %d names a target that it does not have", entry.Serial)
			}
			entry.Fires = append(entry.Fires, shard.JournaledFire{
				Job: job.Key(f[0]), Cursor: job.Cursor{Next: database.Time(f[1]), Last: database.Time(f[2])}, Execution: ident.Execution(f[3]), At: database.Time(f[4]),
				Backlog: f[5] != 0, Nonce: uint64(f[6]), Token: f[7], To: stored.Targets[f[8]],
			})
		}
		return entry, err
	}, `SELECT serial, body FROM journal WHERE shard = $1 ORDER BY serial`, number)
}
