-- +goose Up

-- Times are microseconds since 1970.

-- The one row is written by the node that wins the first start. Changes of users
-- and keys lock it, and so take turns.
CREATE TABLE installation (
    id          integer PRIMARY KEY CHECK (id = 1),
    signing_key blob NOT NULL
);

CREATE TABLE users (
    name          text NOT NULL PRIMARY KEY,
    password_hash text NOT NULL,
    stamp         text NOT NULL,
    disabled      boolean NOT NULL,
    created_at    integer NOT NULL
);

-- An empty job_group stands for all groups.
CREATE TABLE bindings (
    user_name text NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    job_group text NOT NULL,
    role      text NOT NULL,
    PRIMARY KEY (user_name, job_group)
);

CREATE TABLE tokens (
    user_name  text NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    name       text NOT NULL,
    hash       text NOT NULL UNIQUE,
    created_at integer NOT NULL,
    expires_at integer NOT NULL,
    PRIMARY KEY (user_name, name)
);

-- There is a fixed number of buckets, so rows are reused and never deleted.
CREATE TABLE login_failures (
    bucket   integer PRIMARY KEY,
    failures integer NOT NULL,
    ends_at  integer NOT NULL
);

-- executors, job_groups and former are JSON arrays.
CREATE TABLE integration_keys (
    name       text NOT NULL PRIMARY KEY,
    hash       text NOT NULL UNIQUE,
    executors  text NOT NULL,
    job_groups text NOT NULL,
    former     text NOT NULL,
    created_at integer NOT NULL,
    rotated_at integer
);

-- The states are JSON, or empty. Ids compare as bytes, as they do where this is merged with the scheduler's.
CREATE TABLE audit (
    at           integer NOT NULL,
    id           text NOT NULL,
    actor        text NOT NULL,
    action       text NOT NULL,
    subject      text NOT NULL,
    job_group    text NOT NULL,
    reason       text NOT NULL,
    refusal      text NOT NULL,
    before_state text NOT NULL,
    after_state  text NOT NULL,
    PRIMARY KEY (at, id)
);
CREATE INDEX audit_by_actor ON audit (actor, at);
CREATE INDEX audit_by_subject ON audit (subject, at);
CREATE INDEX audit_by_group ON audit (job_group, at);
