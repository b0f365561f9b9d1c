package store

import "pantheon/internal/message"

// markLate records that a message was held back to leave room in the subscription for people. If it is a scheduled run
// of a job, the job's history and the envelope's header then call the run late.
func (t *tx) markLate(id message.ID) {
	t.exec("UPDATE messages SET gave_way = 1 WHERE id = ?", id)
	if t.exec("UPDATE runs SET kind = ? WHERE message = ? AND message != '' AND kind = ?", Late, id, Scheduled) {
		t.exec("UPDATE messages SET note = ? WHERE id = ?", string(Late)+" run", id)
	}
}
