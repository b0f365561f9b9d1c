-- The message whose turn this one has joined, and which has the answer to both.
ALTER TABLE messages ADD COLUMN joined_to TEXT NOT NULL DEFAULT '';
CREATE INDEX messages_joined ON messages (joined_to) WHERE joined_to != '';

-- When a message that had been handed to the agent last went back to the queue.
ALTER TABLE messages ADD COLUMN requeued_at INTEGER NOT NULL DEFAULT 0;
