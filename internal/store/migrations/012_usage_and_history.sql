-- Each reply of a model, once, however often the transcripts repeat it. The table usage keeps the daily totals of earlier
-- releases, and gets no more rows.
CREATE TABLE replies (
    id          TEXT NOT NULL UNIQUE,
    persona     TEXT NOT NULL,
    turn        TEXT NOT NULL,
    at          INTEGER NOT NULL,
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    unfinished  INTEGER NOT NULL -- output is not the final count
) STRICT;
CREATE INDEX replies_by_time ON replies (at);
CREATE INDEX replies_unfinished ON replies (persona, at) WHERE unfinished;

-- The tokens of each reply, as the mod has reported them. An unfinished row of replies takes its output from here.
-- at is the end of the turn.
CREATE TABLE final_counts (
    persona     TEXT NOT NULL,
    at          INTEGER NOT NULL,
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL
) STRICT;
CREATE INDEX final_counts_by_input ON final_counts (persona, input, cache_write, cache_read, at);

ALTER TABLE transcripts ADD COLUMN turn TEXT NOT NULL DEFAULT '';
ALTER TABLE transcripts ADD COLUMN counted_at INTEGER NOT NULL DEFAULT 0;
UPDATE transcripts SET counted_at = unixepoch() * 1000;

-- The conversations whose transcripts may have replies that are not counted yet. left_at is 0 until the count has
-- noticed that the persona is in another conversation.
CREATE TABLE watched_transcripts (
    persona TEXT NOT NULL,
    path    TEXT NOT NULL,
    left_at INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (persona, path)
) STRICT;
INSERT INTO watched_transcripts (persona, path) SELECT name, state ->> 'transcript' FROM personas WHERE state ->> 'transcript' != '';

-- A conversation may last less than a second, so it is noted in the same commit as the state that names it.
CREATE TRIGGER watch_transcript AFTER INSERT ON personas WHEN NEW.state ->> 'transcript' != '' BEGIN
    REPLACE INTO watched_transcripts (persona, path) SELECT NEW.name, NEW.state ->> 'transcript'
    WHERE NOT EXISTS (SELECT 1 FROM watched_transcripts WHERE persona = NEW.name AND path = NEW.state ->> 'transcript' AND left_at = 0);
END;

-- opener is empty for a turn of an earlier release. tools is a JSON object of names and counts.
ALTER TABLE turns ADD COLUMN opener TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN job TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN prompt TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN answer TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN tools TEXT NOT NULL DEFAULT 'null';
UPDATE turns SET job = coalesce((SELECT sender_name FROM messages WHERE id = turns.serves AND sender_role = 'job'), '');
CREATE INDEX turns_by_id ON turns (persona, id);
CREATE INDEX turns_of_message ON turns (message);
CREATE INDEX turns_by_time ON turns (began_at);
