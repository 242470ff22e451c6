-- +goose Up

-- A scheduler of 0.1.0 would pass over all that follows. The leases of one that has just died end within 5 s.
-- +goose StatementBegin
DO $$
DECLARE
    live text;
BEGIN
    FOR try IN 1..60 LOOP
        SELECT id INTO live FROM nodes WHERE expires_at > extract(epoch FROM clock_timestamp()) * 1000000;
        IF NOT FOUND THEN
            RETURN;
        END IF;
        PERFORM pg_sleep(0.1);
    END LOOP;
    RAISE EXCEPTION 'the scheduler % of an earlier release is still running; stop every node before you start this release', live;
END
$$;
-- +goose StatementEnd

-- A calendar's version is that of the rules when it was last saved.
ALTER TABLE calendars ADD COLUMN version bigint NOT NULL DEFAULT 1;

-- What became of each change that no single shard makes, so that it is made once.
CREATE TABLE decisions (
    change_key text COLLATE "C" NOT NULL PRIMARY KEY,
    deadline   bigint NOT NULL,
    body       text NOT NULL
);
CREATE INDEX decisions_by_deadline ON decisions (deadline);

-- What a shard holds for a change that spans shards, between its two phases.
CREATE TABLE reservations (
    shard      bigint NOT NULL,
    change_key text COLLATE "C" NOT NULL,
    deadline   bigint NOT NULL,
    body       text NOT NULL,
    PRIMARY KEY (shard, change_key)
);
