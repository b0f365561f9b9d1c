-- A run keeps the settings that its job had when it was due.
ALTER TABLE runs ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_of_message ON runs (message) WHERE message != '';
