-- "reply" stays the final text. Each new column is empty where it would repeat the one before it.
-- "whole" adds the earlier text that is part of the answer, and "said" is everything that the model wrote.

ALTER TABLE messages ADD COLUMN whole TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN said TEXT NOT NULL DEFAULT '';
ALTER TABLE outbox ADD COLUMN whole TEXT NOT NULL DEFAULT '';
ALTER TABLE outbox ADD COLUMN said TEXT NOT NULL DEFAULT '';
