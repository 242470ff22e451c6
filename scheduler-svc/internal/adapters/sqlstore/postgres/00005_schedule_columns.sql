-- +goose Up

-- These repeat the document's schedule, so that no statement has to look into documents. '' is none.
-- They have no index: the statements that use them are rare, and an index would slow every save.
ALTER TABLE jobs
    -- The field that gives the slots: cron, every, delay or at.
    ADD COLUMN schedule_kind     text NOT NULL DEFAULT '',
    ADD COLUMN schedule_zone     text NOT NULL DEFAULT '',
    ADD COLUMN schedule_calendar text NOT NULL DEFAULT '',
    ADD COLUMN schedule_spread   text NOT NULL DEFAULT '';
ALTER TABLE superseded_jobs ADD COLUMN schedule_spread text NOT NULL DEFAULT '';

-- schedule_of returns NULL for a corrupt document, which must not stop the upgrade.
-- +goose StatementBegin
CREATE FUNCTION schedule_of(document text) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    -- A parameter may hold NUL, which PostgreSQL refuses to read. Escaped backslashes go first, so that none is taken for its start.
    RETURN replace(replace(document, E'\\\\', E'\\u005c'), E'\\u0000', ' ')::json -> 'schedule';
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- Each document is parsed once. The conditions only spare rows that would not change.
UPDATE jobs SET (schedule_kind, schedule_zone, schedule_calendar, schedule_spread) = (
    SELECT
        CASE
            WHEN schedule ? 'cron' THEN 'cron'
            WHEN schedule ? 'every' THEN 'every'
            WHEN schedule ? 'delay' THEN 'delay'
            WHEN schedule ? 'at' THEN 'at'
            ELSE ''
        END,
        coalesce(schedule ->> 'zone', ''), coalesce(schedule ->> 'calendar', ''), coalesce(schedule ->> 'spread', '')
    FROM schedule_of(document) AS schedule)
WHERE strpos(document, '"schedule"') > 0;

UPDATE superseded_jobs SET schedule_spread = coalesce(schedule_of(document) ->> 'spread', '')
WHERE strpos(document, '"spread"') > 0;

DROP FUNCTION schedule_of;
