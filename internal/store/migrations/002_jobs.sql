-- note is a remark for the header of the message's envelope, such as that a job's run is late.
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

-- Each run of a job. A run that queued no message, such as a skipped one, has an outcome and a reason of its own.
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
