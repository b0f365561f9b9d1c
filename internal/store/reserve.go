package store

import "pantheon/internal/message"

// markLate records that a message has given way to people. If it is a job's run, the history and its header call it late.
func (t *tx) markLate(id message.ID) {
	t.exec("UPDATE messages SET gave_way = 1 WHERE id = ?", id)
	if t.exec("UPDATE runs SET kind = ? WHERE message = ? AND message != '' AND kind = ?", Late, id, Scheduled) {
		t.exec("UPDATE messages SET note = ? WHERE id = ?", string(Late)+" run", id)
	}
}
