-- +goose Up
-- The same columns as on PostgreSQL, whose migration explains them.

ALTER TABLE troubles ADD COLUMN coded_detail TEXT NOT NULL DEFAULT '';
ALTER TABLE gaps ADD COLUMN awaited_id INTEGER NOT NULL DEFAULT 0;
