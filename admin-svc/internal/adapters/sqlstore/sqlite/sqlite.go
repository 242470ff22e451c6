// Package sqlite has the migrations and the statements of package sqlstore that are for SQLite alone.
package sqlite

// SaveTracked upserts tracked troubles from a JSON object, by key. The parser needs the WHERE before an ON CONFLICT.
const SaveTracked = `INSERT INTO alert_tracks (subject, body) SELECT key, value FROM json_each($1) WHERE true
	ON CONFLICT (subject) DO UPDATE SET body = excluded.body`

// DeleteTracked deletes the tracked troubles whose keys are in a JSON array.
const DeleteTracked = `DELETE FROM alert_tracks WHERE subject IN (SELECT value FROM json_each($1))`
