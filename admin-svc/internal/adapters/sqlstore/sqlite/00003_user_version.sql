-- +goose Up

-- It rises with each change of the user's roles.
ALTER TABLE users ADD COLUMN version integer NOT NULL DEFAULT 1;
