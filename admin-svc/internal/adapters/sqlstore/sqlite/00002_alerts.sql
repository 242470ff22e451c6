-- +goose Up

-- Times in these tables are microseconds since 1970, on the database's clock.

-- The one row is locked by every look at the troubles and every change to the
-- channels or hosts. Each raises turn, which fences a look that began earlier.
CREATE TABLE alert_watch (
    id        integer PRIMARY KEY CHECK (id = 1),
    turn      bigint NOT NULL,
    looked_at bigint NOT NULL,
    told_at   bigint NOT NULL
);
INSERT INTO alert_watch VALUES (1, 0, 0, 0);

CREATE TABLE alert_hosts (
    host text NOT NULL PRIMARY KEY
);

-- A body holds the channel's secrets, which are needed to sign and to log in.
CREATE TABLE alert_channels (
    name text NOT NULL PRIMARY KEY,
    body text NOT NULL
);

CREATE TABLE alert_tracks (
    subject text NOT NULL PRIMARY KEY,
    body    text NOT NULL
);

CREATE TABLE alert_deliveries (
    serial        integer PRIMARY KEY AUTOINCREMENT,
    id            text NOT NULL UNIQUE,
    channel       text NOT NULL,
    type          text NOT NULL,
    summary       text NOT NULL,
    state         text NOT NULL,
    tries         integer NOT NULL DEFAULT 0,
    last_error    text NOT NULL DEFAULT '',
    created_at    bigint NOT NULL,
    next_try_at   bigint NOT NULL DEFAULT 0,
    claimed_until bigint NOT NULL DEFAULT 0,
    ended_at      bigint NOT NULL DEFAULT 0,
    -- Emptied when the delivery ends.
    notice        text NOT NULL DEFAULT ''
);
CREATE INDEX alert_deliveries_pending ON alert_deliveries (channel, serial) WHERE state = 'pending';
