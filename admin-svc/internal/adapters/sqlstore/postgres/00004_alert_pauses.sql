-- +goose Up

-- No node tries a channel before that time, which keeps to its receiver's rate.
CREATE TABLE alert_pauses (
    channel  text NOT NULL PRIMARY KEY,
    until_at bigint NOT NULL
);
