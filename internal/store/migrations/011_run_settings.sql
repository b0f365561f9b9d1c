-- A run keeps the settings that its job had when it was due.
ALTER TABLE runs ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_of_message ON runs (message) WHERE message != '';

-- awaited: its sender's turn waits for the answer. gave_way: it has waited because of the subscription's reserve.
ALTER TABLE messages ADD COLUMN awaited INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN gave_way INTEGER NOT NULL DEFAULT 0;

-- A job that looks for news each minute has half a million skipped runs a year, which these indexes leave out.
CREATE INDEX runs_not_skipped ON runs (persona, name, seq) WHERE outcome != 'skipped';
CREATE INDEX runs_in_session ON runs (persona, name, seq) WHERE kind = 'session';
