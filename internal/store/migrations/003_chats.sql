-- context has the earlier chat messages that the persona is given along with this one.
ALTER TABLE messages ADD COLUMN context TEXT NOT NULL DEFAULT '';

-- Each persona's bot on each service. The bot has received every chat message from before the time in mark.
CREATE TABLE bots (
    service TEXT NOT NULL,
    persona TEXT NOT NULL,
    user    TEXT NOT NULL,
    handle  TEXT NOT NULL,
    mark    INTEGER NOT NULL,
    PRIMARY KEY (service, persona)
) STRICT;

CREATE TABLE pairing_codes (
    digest     TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE pairings (
    service   TEXT NOT NULL,
    user      TEXT NOT NULL,
    name      TEXT NOT NULL,
    paired_at INTEGER NOT NULL,
    PRIMARY KEY (service, user)
) STRICT;

-- Each chat message, once. persona is the one whose bot received or posted it. A stranger's message has a key and no body.
-- In this table and the next two, "at" is in microseconds.
CREATE TABLE heard (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    key       TEXT NOT NULL UNIQUE,
    persona   TEXT NOT NULL,
    place     TEXT NOT NULL,
    at        INTEGER NOT NULL,
    stored_at INTEGER NOT NULL,
    pending   INTEGER NOT NULL,
    body      TEXT NOT NULL
) STRICT;
CREATE INDEX heard_pending ON heard (at, seq) WHERE pending;
CREATE INDEX heard_in_place ON heard (place, seq);

-- The persona that gets the messages in a thread if they name nobody.
CREATE TABLE threads (
    place TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    at    INTEGER NOT NULL
) STRICT;

-- Read cursors: the last chat message in each place that a persona has been given.
CREATE TABLE looks (
    place   TEXT NOT NULL,
    persona TEXT NOT NULL,
    at      INTEGER NOT NULL,
    heard   INTEGER NOT NULL,
    PRIMARY KEY (place, persona)
) STRICT;

-- The chat details of a message to a persona: its id and its sender in the chat, the reaction that it shows (sign), and
-- whether the sender has been told why it waits (noticed).
CREATE TABLE questions (
    message   TEXT PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    chat_id   TEXT NOT NULL,
    asker     TEXT NOT NULL,
    direct    INTEGER NOT NULL,
    overheard INTEGER NOT NULL,
    queued_at INTEGER NOT NULL,
    sign      TEXT NOT NULL DEFAULT '',
    noticed   INTEGER NOT NULL DEFAULT 0,
    settled   INTEGER NOT NULL
) STRICT;
CREATE INDEX questions_open ON questions (queued_at) WHERE NOT settled;

-- The posts that bots must make. state is waiting, posted, refused or dropped. place is empty until it has been chosen.
CREATE TABLE sayings (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    kind     TEXT NOT NULL,
    persona  TEXT NOT NULL,
    message  TEXT NOT NULL,
    place    TEXT NOT NULL,
    reply_to TEXT NOT NULL,
    asker    TEXT NOT NULL,
    added_at INTEGER NOT NULL,
    state    TEXT NOT NULL DEFAULT 'waiting',
    reason   TEXT NOT NULL DEFAULT '',
    part     INTEGER NOT NULL DEFAULT 0,
    unsure   INTEGER NOT NULL DEFAULT 0,
    file     TEXT NOT NULL,
    text     TEXT NOT NULL
) STRICT;
CREATE INDEX sayings_waiting ON sayings (seq) WHERE state = 'waiting';
CREATE INDEX sayings_of_message ON sayings (message);
