-- Earlier versions kept these facts only within sentences and keys. They are read from there once, here.

ALTER TABLE messages ADD COLUMN started_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN ended_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN delegated INTEGER NOT NULL DEFAULT 0;
UPDATE messages SET
    started_at = coalesce((SELECT min(at) FROM steps WHERE message = messages.id AND text = 'started'), 0),
    ended_at = coalesce((SELECT min(at) FROM steps WHERE message = messages.id
        AND messages.state NOT IN ('queued', 'started') AND text LIKE messages.state || '%'), 0),
    delegated = note LIKE 'delegated:%';

-- What a job's when command did: '' if it said yes or there is none, 'no' or 'failed'.
ALTER TABLE runs ADD COLUMN when_result TEXT NOT NULL DEFAULT '';
UPDATE runs SET when_result = iif(reason = 'its when command said no', 'no', 'failed') WHERE reason LIKE 'its when command %';
