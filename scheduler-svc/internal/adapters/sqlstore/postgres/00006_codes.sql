-- +goose Up

-- The JSON of detail with its code and arguments, or ''. It repeats the text, because a node of an
-- earlier release changes detail alone, and the code must then be seen to be out of date.
ALTER TABLE troubles ADD COLUMN coded_detail text NOT NULL DEFAULT '';

-- The execution that the slots of a misfire waited to learn about, or 0.
ALTER TABLE gaps ADD COLUMN awaited_id bigint NOT NULL DEFAULT 0;
