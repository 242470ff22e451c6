-- +goose Up

-- Releases of IANA's time zone database. The newest is in force.
CREATE TABLE zone_data (
    name      text NOT NULL PRIMARY KEY,
    loaded_at integer NOT NULL,
    loaded_by text NOT NULL,
    -- A zip file.
    archive   blob NOT NULL
);

-- The release that a shard's cursors are planned by. A shard that has committed nothing has no row.
CREATE TABLE shard_zones (
    shard integer NOT NULL PRIMARY KEY,
    name  text NOT NULL
);

-- Until now slots were planned by 2025c, which every build carries.
INSERT INTO zone_data SELECT '2025c', 0, 'hotaru', '' WHERE EXISTS (SELECT 1 FROM jobs);
INSERT INTO shard_zones SELECT shard, '2025c' FROM shards WHERE EXISTS (SELECT 1 FROM jobs);
