-- +goose Up
-- The same tables as on PostgreSQL, whose migration explains them.

CREATE TABLE shard_loads (
    shard         INTEGER NOT NULL,
    token         INTEGER NOT NULL,
    node          TEXT NOT NULL,
    stored_serial INTEGER NOT NULL,
    PRIMARY KEY (shard, token)
) STRICT, WITHOUT ROWID;

CREATE TABLE restore_state (
    signing_key     TEXT NOT NULL,
    accepted_serial INTEGER NOT NULL,
    evidence        TEXT NOT NULL
) STRICT;

INSERT INTO restore_state VALUES ('', 0, '');
