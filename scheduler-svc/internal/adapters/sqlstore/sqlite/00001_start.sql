-- +goose Up
-- The same tables as on PostgreSQL, whose migration explains them.

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) STRICT;

CREATE TABLE nodes (
    id           TEXT PRIMARY KEY,
    started_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    all_or_none  INTEGER NOT NULL,
    draining     INTEGER NOT NULL DEFAULT false,
    clock_offset INTEGER NOT NULL,
    clock_jump   INTEGER NOT NULL
) STRICT;

CREATE TABLE shards (
    shard           INTEGER PRIMARY KEY,
    owner           TEXT NOT NULL DEFAULT '',
    token           INTEGER NOT NULL DEFAULT 0,
    serial          INTEGER NOT NULL DEFAULT 0,
    report_position INTEGER NOT NULL DEFAULT 0,
    restored        INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE jobs (
    job_key      INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    version      INTEGER NOT NULL,
    job_group    TEXT NOT NULL,
    executor     TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    updated_at   INTEGER NOT NULL,
    updated_by   TEXT NOT NULL,
    deleted_at   INTEGER NOT NULL,
    paused_at    INTEGER NOT NULL,
    paused_by    TEXT NOT NULL,
    pause_reason TEXT NOT NULL,
    paused_until INTEGER NOT NULL,
    retention    INTEGER NOT NULL,
    has_deadline INTEGER NOT NULL,
    needs        TEXT NOT NULL,
    reach        TEXT NOT NULL,
    search_text  TEXT NOT NULL,
    labels       TEXT NOT NULL,
    document     TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_creation ON jobs (created_at, job_key);
CREATE INDEX jobs_paused ON jobs (created_at, job_key) WHERE paused_at <> 0;
CREATE INDEX jobs_with_retention ON jobs (job_key) WHERE retention > 0;
CREATE INDEX jobs_with_deadline ON jobs (job_key) WHERE has_deadline = 1;

CREATE TABLE superseded_jobs (
    job_key  INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    document TEXT NOT NULL,
    saved_at INTEGER NOT NULL,
    saved_by TEXT NOT NULL,
    PRIMARY KEY (job_key, version)
) STRICT;

CREATE TABLE cursors (
    job_key INTEGER PRIMARY KEY,
    next_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL
) STRICT;

CREATE TABLE gaps (
    job_key  INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    last_at  INTEGER NOT NULL,
    slots    INTEGER NOT NULL,
    reason   TEXT NOT NULL,
    actor    TEXT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (job_key, first_at)
) STRICT;
CREATE INDEX gaps_by_end ON gaps (last_at);

CREATE TABLE journal (
    shard  INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (shard, serial)
) STRICT;

CREATE TABLE unfinished (
    id           INTEGER PRIMARY KEY,
    job_key      INTEGER NOT NULL,
    version      INTEGER NOT NULL,
    scheduled_at INTEGER NOT NULL,
    ended_at     INTEGER NOT NULL,
    state        TEXT NOT NULL,
    body         TEXT NOT NULL
) STRICT;

CREATE TABLE history (
    id           INTEGER PRIMARY KEY,
    job_key      INTEGER NOT NULL,
    version      INTEGER NOT NULL,
    scheduled_at INTEGER NOT NULL,
    ended_at     INTEGER NOT NULL,
    state        TEXT NOT NULL,
    body         TEXT NOT NULL
) STRICT;
CREATE INDEX history_by_job ON history (job_key, scheduled_at, id);
CREATE INDEX history_of_trouble ON history (state, id) WHERE state <> 'succeeded';

CREATE TABLE logs (
    execution_id INTEGER NOT NULL,
    position     INTEGER NOT NULL,
    nonce        INTEGER NOT NULL,
    number       INTEGER NOT NULL,
    bytes_so_far INTEGER NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (execution_id, position),
    UNIQUE (execution_id, nonce, number)
) STRICT;

CREATE TABLE receipts (
    id           INTEGER PRIMARY KEY,
    execution_id INTEGER NOT NULL,
    instance     TEXT NOT NULL,
    queue        INTEGER,
    exclusive    TEXT,
    body         TEXT NOT NULL
) STRICT;
CREATE INDEX receipts_by_execution ON receipts (execution_id);
CREATE UNIQUE INDEX receipts_by_queue ON receipts (instance, queue) WHERE queue IS NOT NULL;
CREATE UNIQUE INDEX receipts_by_exclusive ON receipts (instance, exclusive) WHERE exclusive IS NOT NULL;

CREATE TABLE calendars (
    name     TEXT PRIMARY KEY,
    document TEXT NOT NULL
) STRICT;

CREATE TABLE cordons (
    executor TEXT NOT NULL,
    instance TEXT NOT NULL,
    actor    TEXT NOT NULL,
    reason   TEXT NOT NULL,
    made_at  INTEGER NOT NULL,
    PRIMARY KEY (executor, instance)
) STRICT;

CREATE TABLE troubles (
    id           INTEGER PRIMARY KEY,
    job_key      INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    since        INTEGER NOT NULL,
    resolved_at  INTEGER NOT NULL,
    occurrences  INTEGER NOT NULL,
    detail       TEXT NOT NULL,
    execution_id INTEGER NOT NULL
) STRICT;
CREATE INDEX troubles_by_end ON troubles (resolved_at, job_key);

CREATE TABLE audit (
    made_at   INTEGER NOT NULL,
    id        TEXT NOT NULL,
    actor     TEXT NOT NULL,
    action    TEXT NOT NULL,
    subject   TEXT NOT NULL,
    job_group TEXT NOT NULL,
    reason    TEXT NOT NULL,
    was       TEXT NOT NULL,
    became    TEXT NOT NULL,
    PRIMARY KEY (made_at, id)
) STRICT;
CREATE INDEX audit_by_subject ON audit (subject, made_at);

CREATE TABLE requests (
    request_key TEXT NOT NULL,
    shard       INTEGER NOT NULL,
    made_at     INTEGER NOT NULL,
    deadline    INTEGER NOT NULL,
    actor       TEXT NOT NULL,
    body        TEXT NOT NULL,
    outcome     TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (request_key, shard)
) STRICT;
CREATE INDEX requests_unanswered ON requests (shard, made_at) WHERE outcome = '';
CREATE INDEX requests_by_deadline ON requests (deadline);

CREATE TABLE outbox (
    topic  TEXT NOT NULL,
    shard  INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (topic, shard, serial)
) STRICT;
