-- +goose Up
-- The same columns as on PostgreSQL, whose migration explains them.

ALTER TABLE jobs ADD COLUMN schedule_kind TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN schedule_zone TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN schedule_calendar TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN schedule_spread TEXT NOT NULL DEFAULT '';
ALTER TABLE superseded_jobs ADD COLUMN schedule_spread TEXT NOT NULL DEFAULT '';

-- A corrupt document must not stop the upgrade.
UPDATE jobs SET
    schedule_kind = CASE
        WHEN document ->> '$.schedule.cron' IS NOT NULL THEN 'cron'
        WHEN document ->> '$.schedule.every' IS NOT NULL THEN 'every'
        WHEN document ->> '$.schedule.delay' IS NOT NULL THEN 'delay'
        WHEN document ->> '$.schedule.at' IS NOT NULL THEN 'at'
        ELSE ''
    END,
    schedule_zone = coalesce(document ->> '$.schedule.zone', ''),
    schedule_calendar = coalesce(document ->> '$.schedule.calendar', ''),
    schedule_spread = coalesce(document ->> '$.schedule.spread', '')
WHERE instr(document, '"schedule"') > 0 AND json_valid(document);

UPDATE superseded_jobs SET schedule_spread = coalesce(document ->> '$.schedule.spread', '')
WHERE instr(document, '"spread"') > 0 AND json_valid(document);
