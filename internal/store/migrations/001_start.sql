-- Times are Unix milliseconds.

-- Each message to a persona. source_key is the same for all copies of one message, so that it is stored once.
CREATE TABLE messages (
    seq              INTEGER PRIMARY KEY AUTOINCREMENT,
    id               TEXT NOT NULL UNIQUE,
    source_key       TEXT NOT NULL UNIQUE,
    persona          TEXT NOT NULL,
    state            TEXT NOT NULL,
    sender_role      TEXT NOT NULL,
    sender_name      TEXT NOT NULL,
    origin_route     TEXT NOT NULL,
    origin_address   TEXT NOT NULL,
    conversation_key TEXT NOT NULL DEFAULT '',
    serves           TEXT NOT NULL,
    chain            TEXT NOT NULL,
    hops             INTEGER NOT NULL,
    parent           TEXT NOT NULL,
    answer_to        TEXT NOT NULL,
    sent_at          INTEGER NOT NULL,
    retry            INTEGER NOT NULL DEFAULT 0,
    crashes          INTEGER NOT NULL DEFAULT 0,
    reason           TEXT NOT NULL DEFAULT '',
    reply            TEXT NOT NULL DEFAULT '',
    text             TEXT NOT NULL
) STRICT;
CREATE INDEX messages_queued ON messages (persona, seq) WHERE state = 'queued';

-- The history of each message, one line for each thing that happened to it.
CREATE TABLE steps (
    seq     INTEGER PRIMARY KEY,
    message TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    at      INTEGER NOT NULL,
    text    TEXT NOT NULL
) STRICT;
CREATE INDEX steps_of_message ON steps (message);

-- Each time that a message was handed to an agent.
CREATE TABLE attempts (
    seq     INTEGER PRIMARY KEY,
    message TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    launch  TEXT NOT NULL,
    at      INTEGER NOT NULL
) STRICT;
CREATE INDEX attempts_of_message ON attempts (message);

CREATE TABLE turns (
    seq      INTEGER PRIMARY KEY,
    persona  TEXT NOT NULL,
    id       TEXT NOT NULL,
    message  TEXT NOT NULL,
    serves   TEXT NOT NULL,
    began_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    state    TEXT NOT NULL
) STRICT;

-- The answers and notices for each message's sender. What a bot must post for them is in sayings.
CREATE TABLE outbox (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    message  TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    kind     TEXT NOT NULL,
    added_at INTEGER NOT NULL,
    sent     INTEGER NOT NULL,
    state    TEXT NOT NULL,
    reason   TEXT NOT NULL,
    reply    TEXT NOT NULL
) STRICT;
CREATE INDEX outbox_of_message ON outbox (message);
CREATE INDEX outbox_unsent ON outbox (seq) WHERE NOT sent;
CREATE UNIQUE INDEX outbox_once ON outbox (message, kind) WHERE kind != 'later';

-- Each persona's state as JSON, and the last event of its spool that the state includes.
CREATE TABLE personas (
    name       TEXT PRIMARY KEY,
    last_event TEXT NOT NULL,
    state      TEXT NOT NULL
) STRICT;
