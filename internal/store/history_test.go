package store_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func TestAUniquePrefixNamesAMessage(t *testing.T) {
	db, _ := open(t)
	ids := []message.ID{"ab12", "ab34", "ab345"}
	for i := range 12 {
		ids = append(ids, message.ID(fmt.Sprintf("f%02d", i)))
	}
	for _, id := range ids {
		_, err := db.Add(t.Context(), message.Message{ID: id, To: "pm", Text: "private"})
		require.NoError(t, err)
	}
	for prefix, want := range map[message.ID]message.ID{"ab1": "ab12", "AB1": "ab12", "ab34": "ab34"} {
		id, err := db.FullID(t.Context(), prefix)
		require.NoError(t, err)
		assert.Equal(t, want, id)
	}
	for _, prefix := range []message.ID{"", "%", "a_1", "ab123", "b"} {
		_, err := db.FullID(t.Context(), prefix)
		require.ErrorIs(t, err, store.ErrNotFound, prefix)
	}
	_, err := db.FullID(t.Context(), "ab")
	require.EqualError(t, err, `"ab" is the start of several messages' ids: ab345 (to pm, queued), ab34 (to pm, queued), ab12 (to pm, queued)`)
	_, err = db.FullID(t.Context(), "f")
	assert.ErrorContains(t, err, "f02 (to pm, queued), and older ones")
}

func TestTheHistoryHasAMessageOnceWithAllItsTries(t *testing.T) {
	db, _ := open(t)
	for _, id := range []message.ID{"first", "joined"} {
		_, err := db.Add(t.Context(), message.Message{ID: id, To: "pm", SentAt: today, Text: string(id)})
		require.NoError(t, err)
	}
	try := persona.TurnEnded{Turn: persona.Turn{Message: persona.QueuedMessage{ID: "first", Seq: 1, Role: message.Owner}, Tools: persona.ToolCounts{"Bash": 2}}}
	effects := []persona.Effect{
		persona.Started{ID: "first"}, try, persona.Started{ID: "joined", JoinedTo: "first"}, try,
		persona.Finished{ID: "first", Outcome: message.Answer("to both")},
	}
	require.NoError(t, db.Commit(t.Context(), today, "pm", &store.Checkpoint{}, effects, nil))
	entries, err := db.History(t.Context(), "pm", 0)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, "to both", entries[0].Answer)
	assert.Equal(t, persona.ToolCounts{"Bash": 4}, entries[0].Tools)
	require.Len(t, entries[0].Joined, 1)
	assert.Equal(t, "joined", entries[0].Joined[0].Text)
}
