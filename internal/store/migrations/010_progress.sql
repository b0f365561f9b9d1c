-- A progress message that may be in a chat. Its row is added before it is posted, and deleted after it has been removed.
-- chat_id is empty until the service has confirmed the post. The row may outlive its message.
CREATE TABLE progress_posts (
    id           TEXT PRIMARY KEY,
    persona      TEXT NOT NULL,
    message      TEXT NOT NULL,
    after_answer INTEGER NOT NULL,
    place        TEXT NOT NULL,
    chat_id      TEXT NOT NULL,
    added_at     INTEGER NOT NULL
) STRICT;

CREATE INDEX messages_started ON messages (seq) WHERE state = 'started';
