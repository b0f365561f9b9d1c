package store

import "pantheon/internal/persona"

func (t *tx) addTurn(name string, ended persona.TurnEnded) {
	turn := ended.Turn
	t.exec("INSERT INTO turns (persona, id, message, serves, began_at, ended_at, state) VALUES (?, ?, ?, ?, ?, ?, ?)",
		name, turn.ID, turn.Message.ID, turn.Cause.Serves, turn.BeganAt.UnixMilli(), t.now, ended.State)
}
