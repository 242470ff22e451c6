// Package postgres has the migrations and the statements of package sqlstore that are for PostgreSQL alone.
package postgres

// SaveTracked upserts tracked troubles from a JSON object, by key.
const SaveTracked = `INSERT INTO alert_tracks (subject, body) SELECT key, value FROM json_each_text($1::text::json)
	ON CONFLICT (subject) DO UPDATE SET body = excluded.body`

// DeleteTracked deletes the tracked troubles whose keys are in a JSON array.
const DeleteTracked = `DELETE FROM alert_tracks WHERE subject IN (SELECT value FROM json_array_elements_text($1::text::json))`
