package store

import (
	"encoding/json"

	"pantheon/internal/persona"
)

func (t *tx) addTurn(name string, ended persona.TurnEnded) {
	turn := ended.Turn
	record := ended.Record()
	tools, _ := json.Marshal(turn.Tools) // names and numbers always encode
	t.exec(`INSERT INTO turns (persona, id, message, serves, began_at, ended_at, state, opener, prompt, answer, reason, tools, job)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce((SELECT sender_name FROM messages WHERE id = ?4 AND sender_role = 'job'), ''))`,
		name, turn.ID, turn.Message.ID, turn.Cause.Serves, turn.BeganAt.UnixMilli(), t.now, ended.State,
		record.Opener, record.Prompt, record.Answer, record.Reason, string(tools))
	t.addFinalCounts(name, turn.FinalCounts)
}
