-- A saying may put a request to a person. chat_id is its last part's, by which a later saying replaces it.
ALTER TABLE sayings ADD COLUMN request TEXT NOT NULL DEFAULT '';
ALTER TABLE sayings ADD COLUMN buttons TEXT NOT NULL DEFAULT 'null';
ALTER TABLE sayings ADD COLUMN chat_id TEXT NOT NULL DEFAULT '';
ALTER TABLE sayings ADD COLUMN replaces TEXT NOT NULL DEFAULT '';
CREATE INDEX sayings_of_request ON sayings (request) WHERE request != '';

-- The troubles that the owner has been told of, and not yet of their end.
CREATE TABLE alerts (
    cause   TEXT PRIMARY KEY,
    persona TEXT NOT NULL,
    summary TEXT NOT NULL
) STRICT;

-- Single values, such as when a watchdog last ran.
CREATE TABLE facts (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

CREATE TABLE usage (
    persona TEXT NOT NULL,
    day     TEXT NOT NULL,
    tokens  INTEGER NOT NULL,
    PRIMARY KEY (persona, day)
) STRICT;

-- How far each transcript has been counted, and its last reply's tokens.
CREATE TABLE transcripts (
    path     TEXT PRIMARY KEY,
    position INTEGER NOT NULL,
    reply    TEXT NOT NULL,
    tokens   INTEGER NOT NULL,
    room     INTEGER NOT NULL
) STRICT;

CREATE INDEX turns_of_persona ON turns (persona, began_at);
