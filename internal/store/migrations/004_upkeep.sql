-- A post may put a request to a person. chat_id is the chat's id for the post's last part, by which a later post replaces it.
ALTER TABLE sayings ADD COLUMN request TEXT NOT NULL DEFAULT '';
ALTER TABLE sayings ADD COLUMN buttons TEXT NOT NULL DEFAULT 'null';
ALTER TABLE sayings ADD COLUMN chat_id TEXT NOT NULL DEFAULT '';
ALTER TABLE sayings ADD COLUMN replaces TEXT NOT NULL DEFAULT '';
CREATE INDEX sayings_of_request ON sayings (request) WHERE request != '';

-- The alerts that the owner has been sent. A row is deleted when its trouble ends.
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

-- How far the tokens in each transcript have been counted, and the tokens of its last reply.
CREATE TABLE transcripts (
    path     TEXT PRIMARY KEY,
    position INTEGER NOT NULL,
    reply    TEXT NOT NULL,
    tokens   INTEGER NOT NULL,
    room     INTEGER NOT NULL
) STRICT;

CREATE INDEX turns_of_persona ON turns (persona, began_at);
