-- +goose Up
-- Times are Unix microseconds, and 0 is none. There are no foreign keys: each
-- shard has one writer, and checking them would cost a fire half as much again.

CREATE TABLE settings (
    name  text PRIMARY KEY,
    value bigint NOT NULL
);

CREATE TABLE nodes (
    id           text PRIMARY KEY,
    started_at   bigint NOT NULL,
    expires_at   bigint NOT NULL,
    all_or_none  boolean NOT NULL,
    draining     boolean NOT NULL DEFAULT false,
    clock_offset bigint NOT NULL,
    clock_jump   bigint NOT NULL
) WITH (fillfactor = 20);

CREATE TABLE shards (
    shard           bigint PRIMARY KEY,
    owner           text NOT NULL DEFAULT '',
    token           bigint NOT NULL DEFAULT 0,
    serial          bigint NOT NULL DEFAULT 0,
    report_position bigint NOT NULL DEFAULT 0,
    restored        bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

CREATE TABLE jobs (
    job_key      bigint PRIMARY KEY,
    id           text COLLATE "C" NOT NULL UNIQUE,
    version      bigint NOT NULL,
    job_group    text NOT NULL,
    executor     text NOT NULL,
    created_at   bigint NOT NULL,
    updated_at   bigint NOT NULL,
    updated_by   text NOT NULL,
    deleted_at   bigint NOT NULL,
    paused_at    bigint NOT NULL,
    paused_by    text NOT NULL,
    pause_reason text NOT NULL,
    paused_until bigint NOT NULL,
    retention    bigint NOT NULL,
    has_deadline bigint NOT NULL,
    needs        text NOT NULL,
    reach        text NOT NULL,
    -- What lists match: id, name, executor and handler in one case, and the labels.
    search_text  text COLLATE "C" NOT NULL,
    labels       text COLLATE "C" NOT NULL,
    -- Last, so that a scan of the other columns need not step over a long one.
    document     text NOT NULL
);
CREATE INDEX jobs_by_creation ON jobs (created_at, job_key);
CREATE INDEX jobs_paused ON jobs (created_at, job_key) WHERE paused_at <> 0;
CREATE INDEX jobs_with_retention ON jobs (job_key) WHERE retention > 0;
CREATE INDEX jobs_with_deadline ON jobs (job_key) WHERE has_deadline = 1;

CREATE TABLE superseded_jobs (
    job_key  bigint NOT NULL,
    version  bigint NOT NULL,
    document text NOT NULL,
    saved_at bigint NOT NULL,
    saved_by text NOT NULL,
    PRIMARY KEY (job_key, version)
);

-- Narrow, half empty and with no index on what changes, so that moving every
-- cursor at once touches no index.
CREATE TABLE cursors (
    job_key bigint PRIMARY KEY,
    next_at bigint NOT NULL,
    last_at bigint NOT NULL
) WITH (fillfactor = 45);

CREATE TABLE gaps (
    job_key  bigint NOT NULL,
    first_at bigint NOT NULL,
    last_at  bigint NOT NULL,
    slots    bigint NOT NULL,
    reason   text NOT NULL,
    actor    text NOT NULL,
    detail   text NOT NULL,
    PRIMARY KEY (job_key, first_at)
);
CREATE INDEX gaps_by_end ON gaps (last_at);

-- The fires of a burst, until they are filed in cursors and in unfinished or history.
CREATE TABLE journal (
    shard  bigint NOT NULL,
    serial bigint NOT NULL,
    body   text NOT NULL,
    PRIMARY KEY (shard, serial)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
ALTER TABLE journal ALTER body SET STORAGE EXTERNAL;

CREATE TABLE unfinished (
    id           bigint PRIMARY KEY,
    job_key      bigint NOT NULL,
    version      bigint NOT NULL,
    scheduled_at bigint NOT NULL,
    ended_at     bigint NOT NULL,
    state        text NOT NULL,
    body         text NOT NULL
) WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE TABLE history (LIKE unfinished, PRIMARY KEY (id));
CREATE INDEX history_by_job ON history (job_key, scheduled_at, id);
CREATE INDEX history_of_trouble ON history (state, id) WHERE state <> 'succeeded';

-- position orders all the chunks of an execution, and number those of one attempt.
CREATE TABLE logs (
    execution_id bigint NOT NULL,
    position     bigint NOT NULL,
    nonce        bigint NOT NULL,
    number       bigint NOT NULL,
    bytes_so_far bigint NOT NULL,
    body         text NOT NULL,
    PRIMARY KEY (execution_id, position),
    UNIQUE (execution_id, nonce, number)
);

-- One for each attempt of an XXL-JOB executor. queue and exclusive are null once it no longer holds them.
CREATE TABLE receipts (
    id           bigint PRIMARY KEY,
    execution_id bigint NOT NULL,
    instance     text NOT NULL,
    queue        bigint,
    exclusive    text,
    body         text NOT NULL
);
CREATE INDEX receipts_by_execution ON receipts (execution_id);
CREATE UNIQUE INDEX receipts_by_queue ON receipts (instance, queue) WHERE queue IS NOT NULL;
CREATE UNIQUE INDEX receipts_by_exclusive ON receipts (instance, exclusive) WHERE exclusive IS NOT NULL;

CREATE TABLE calendars (
    name     text PRIMARY KEY,
    document text NOT NULL
);

CREATE TABLE cordons (
    executor text NOT NULL,
    instance text NOT NULL,
    actor    text NOT NULL,
    reason   text NOT NULL,
    made_at  bigint NOT NULL,
    PRIMARY KEY (executor, instance)
);

CREATE TABLE troubles (
    id           bigint PRIMARY KEY,
    job_key      bigint NOT NULL,
    kind         text NOT NULL,
    since        bigint NOT NULL,
    resolved_at  bigint NOT NULL,
    occurrences  bigint NOT NULL,
    detail       text NOT NULL,
    execution_id bigint NOT NULL
);
CREATE INDEX troubles_by_end ON troubles (resolved_at, job_key);

CREATE TABLE audit (
    made_at   bigint NOT NULL,
    id        text COLLATE "C" NOT NULL,
    actor     text NOT NULL,
    action    text NOT NULL,
    subject   text COLLATE "C" NOT NULL,
    job_group text NOT NULL,
    reason    text NOT NULL,
    was       text NOT NULL,
    became    text NOT NULL,
    PRIMARY KEY (made_at, id)
);
CREATE INDEX audit_by_subject ON audit (subject, made_at);

CREATE TABLE requests (
    request_key text COLLATE "C" NOT NULL,
    shard       bigint NOT NULL,
    made_at     bigint NOT NULL,
    deadline    bigint NOT NULL,
    actor       text NOT NULL,
    body        text NOT NULL,
    -- Empty until the owner has answered.
    outcome     text NOT NULL DEFAULT '',
    PRIMARY KEY (request_key, shard)
);
ALTER TABLE requests ALTER body SET STORAGE EXTERNAL;
CREATE INDEX requests_unanswered ON requests (shard, made_at) WHERE outcome = '';
CREATE INDEX requests_by_deadline ON requests (deadline);

CREATE TABLE outbox (
    topic  text COLLATE "C" NOT NULL,
    shard  bigint NOT NULL,
    serial bigint NOT NULL,
    body   text NOT NULL,
    PRIMARY KEY (topic, shard, serial)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
-- A row lives for a second, so compressing it would be wasted.
ALTER TABLE outbox ALTER body SET STORAGE EXTERNAL;

-- demand lets one statement check a condition and undo all of itself.
-- +goose StatementBegin
CREATE FUNCTION demand(holds boolean, code text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF NOT holds THEN
        RAISE EXCEPTION 'commit refused' USING ERRCODE = code;
    END IF;
    RETURN true;
END
$$;
-- +goose StatementEnd
