-- +goose Up

-- A calendar's version is that of the rules when it was last saved.
ALTER TABLE calendars ADD COLUMN version integer NOT NULL DEFAULT 1;

-- What became of each change that no single shard makes, so that it is made once.
CREATE TABLE decisions (
    change_key text NOT NULL PRIMARY KEY,
    deadline   integer NOT NULL,
    body       text NOT NULL
);
CREATE INDEX decisions_by_deadline ON decisions (deadline);

-- What a shard holds for a change that spans shards, between its two phases.
CREATE TABLE reservations (
    shard      integer NOT NULL,
    change_key text NOT NULL,
    deadline   integer NOT NULL,
    body       text NOT NULL,
    PRIMARY KEY (shard, change_key)
);
