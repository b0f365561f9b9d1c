-- What a message's sender points at: forwards, a quoted message and the first post of its thread.
ALTER TABLE messages ADD COLUMN quoted TEXT NOT NULL DEFAULT '';

-- revision counts the edits of a chat message. batch is 0 until the message has been ingested, and then the seq of the
-- first of the messages that were ingested as one. An edit makes the whole batch pending again.
ALTER TABLE heard ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE heard ADD COLUMN batch INTEGER NOT NULL DEFAULT 0;
UPDATE heard SET batch = seq WHERE NOT pending AND place != '';
CREATE INDEX heard_of_batch ON heard (batch) WHERE batch != 0;

-- The batch that a message to a persona was made from, or 0.
ALTER TABLE questions ADD COLUMN batch INTEGER NOT NULL DEFAULT 0;
UPDATE questions SET batch = coalesce((SELECT h.seq FROM messages m JOIN heard h ON h.key = substr(m.source_key, length(m.persona) + 2)
    WHERE m.id = questions.message), 0);
CREATE INDEX questions_of_batch ON questions (batch) WHERE batch != 0;

-- What a persona's bot is in a group: member, administrator or left.
CREATE TABLE memberships (
    persona    TEXT NOT NULL,
    place      TEXT NOT NULL,
    membership TEXT NOT NULL,
    PRIMARY KEY (persona, place)
) STRICT;

-- The id that a group had before its service gave it a new one.
CREATE TABLE renumbered_groups (
    place  TEXT PRIMARY KEY,
    former TEXT NOT NULL
) STRICT;
