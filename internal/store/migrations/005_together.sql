-- scope is the private place that a message comes from, however many personas it has passed. It is empty for a public one.
ALTER TABLE messages ADD COLUMN scope TEXT NOT NULL DEFAULT 'home';
CREATE INDEX messages_of_chain ON messages (chain);

-- Which conversation holds each thread, and which version of the harness it has read.
-- The key of the main conversation is empty.
CREATE TABLE conversations (
    persona TEXT NOT NULL,
    key     TEXT NOT NULL,
    id      TEXT NOT NULL,
    harness TEXT NOT NULL,
    PRIMARY KEY (persona, key)
) STRICT;
CREATE INDEX conversations_by_id ON conversations (id);

-- The prompts and replies that a persona can recall. conversation is emptied when that conversation is compacted.
CREATE TABLE episodes (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    persona      TEXT NOT NULL,
    at           INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    scope        TEXT NOT NULL,
    place        TEXT NOT NULL,
    sender       TEXT NOT NULL,
    prompt       TEXT NOT NULL,
    reply        TEXT NOT NULL
) STRICT;
CREATE INDEX episodes_of_conversation ON episodes (conversation) WHERE conversation != '';
CREATE VIRTUAL TABLE episode_terms USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii);

-- The episodes and notes that a conversation has been given.
CREATE TABLE recalled (
    conversation TEXT NOT NULL,
    what         TEXT NOT NULL,
    at           INTEGER NOT NULL,
    PRIMARY KEY (conversation, what)
) STRICT;

CREATE TABLE notes (
    persona TEXT NOT NULL,
    channel TEXT NOT NULL,
    used_at INTEGER NOT NULL,
    text    TEXT NOT NULL,
    PRIMARY KEY (persona, channel)
) STRICT;

-- The threads that mention each work item.
CREATE TABLE trails (
    item  TEXT NOT NULL,
    place TEXT NOT NULL,
    scope TEXT NOT NULL,
    link  TEXT NOT NULL,
    at    INTEGER NOT NULL,
    PRIMARY KEY (item, place)
) STRICT;
