-- +goose Up

-- Releases of IANA's time zone database. The newest is in force.
CREATE TABLE zone_data (
    name      text COLLATE "C" NOT NULL PRIMARY KEY,
    loaded_at bigint NOT NULL,
    loaded_by text NOT NULL,
    -- A zip file.
    archive   bytea NOT NULL
);

-- The release that a shard's cursors are planned by. A shard that has committed nothing has no row.
CREATE TABLE shard_zones (
    shard bigint NOT NULL PRIMARY KEY,
    name  text NOT NULL
);

-- Until now slots were planned by 2025c, which every build carries.
INSERT INTO zone_data SELECT '2025c', 0, 'hotaru', '' WHERE EXISTS (SELECT 1 FROM jobs);
INSERT INTO shard_zones SELECT shard, '2025c' FROM shards WHERE EXISTS (SELECT 1 FROM jobs);
