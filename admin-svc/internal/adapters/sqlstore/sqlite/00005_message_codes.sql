-- +goose Up

-- Each holds the sentence beside it as JSON, with its code and arguments. It is empty for a sentence that has no code.
ALTER TABLE audit ADD COLUMN coded_refusal text NOT NULL DEFAULT '';
ALTER TABLE alert_deliveries ADD COLUMN coded_error text NOT NULL DEFAULT '';
