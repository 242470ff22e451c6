-- +goose Up
-- These let a scheduler tell that the database has been restored from a backup.

-- Each time that a node took a shard: the lease's token, and the shard's serial then.
CREATE TABLE shard_loads (
    shard         bigint NOT NULL,
    token         bigint NOT NULL,
    node          text NOT NULL,
    stored_serial bigint NOT NULL,
    PRIMARY KEY (shard, token)
);

-- It has one row.
CREATE TABLE restore_state (
    -- Signs commit tokens. The first node that needs it makes it.
    signing_key     text NOT NULL,
    -- Commits up to this serial may be missing without causing another hold.
    accepted_serial bigint NOT NULL,
    -- How the latest restore was noticed, or '' if `hotaru restore` marked it.
    evidence        text NOT NULL
);

INSERT INTO restore_state VALUES ('', 0, '');
