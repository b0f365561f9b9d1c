-- What a job's message says of its run in the header.
ALTER TABLE messages ADD COLUMN note TEXT NOT NULL DEFAULT '';

-- The jobs that the watchdog runs. source is config, added or session.
CREATE TABLE jobs (
    persona    TEXT NOT NULL,
    name       TEXT NOT NULL,
    source     TEXT NOT NULL,
    next_due   INTEGER NOT NULL,
    last_due   INTEGER NOT NULL DEFAULT 0,
    definition TEXT NOT NULL,
    PRIMARY KEY (persona, name)
) STRICT;

-- A run has a message, or else an outcome and a reason of its own.
CREATE TABLE runs (
    seq     INTEGER PRIMARY KEY,
    persona TEXT NOT NULL,
    name    TEXT NOT NULL,
    due     INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason  TEXT NOT NULL
) STRICT;
CREATE INDEX runs_of_job ON runs (persona, name, seq);
CREATE UNIQUE INDEX runs_once ON runs (persona, name, due) WHERE kind IN ('scheduled', 'late');
