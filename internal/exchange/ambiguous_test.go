package exchange_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/exchange"
	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func TestAnAmbiguousCallsQuestionAndItsAnswerGetTheLeastAccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		db, err := store.Open(ctx, filepath.Join(t.TempDir(), "db"))
		require.NoError(t, err)
		defer db.Close()
		e := exchange.New(db)
		var running sync.WaitGroup
		running.Go(func() { e.Run(ctx, slog.New(slog.DiscardHandler)) })
		defer running.Wait()
		defer stop()

		// sendFrom has pm send a message, and returns it with the access of the turn that gets it.
		sendFrom := func(pm *persona.State) (message.Message, memory.Access) {
			asker, _ := pm.Asker()
			id, err := e.Send(ctx, exchange.Request{To: "cto", Text: "what is the secret?", From: message.Sender{Role: message.Persona, Name: "pm"}, Asker: asker})
			require.NoError(t, err)
			sent, err := db.Message(ctx, id)
			require.NoError(t, err)
			return sent, memory.AccessFor(sent.Scope, message.Owner)
		}
		inTurn := func(cause message.Cause, tasks ...persona.Task) *persona.State {
			var state persona.State
			state.Turn = persona.Turn{Phase: persona.TurnRunning, Cause: cause}
			state.Tasks = tasks
			return &state
		}

		_, access := sendFrom(inTurn(message.Cause{}))
		assert.True(t, access.Allows(message.OwnerScope), "a turn that was typed at the pane is the owner's")

		guestsTask := persona.Task{ID: "task", Running: true, Cause: message.Cause{Serves: "guests", Chain: "guests"}}
		question, access := sendFrom(inTurn(message.Cause{Serves: "owners", Chain: "owners"}, guestsTask))
		assert.True(t, access.Allows(message.PublicScope))
		assert.False(t, access.Allows(message.OwnerScope))
		assert.False(t, access.Allows(question.Scope), "one ambiguous call must not find the episodes of another")

		answered := []persona.Effect{persona.Finished{ID: question.ID, Outcome: message.Answer("I know of none")}}
		require.NoError(t, db.Commit(ctx, time.Now(), "cto", &store.Checkpoint{}, answered, nil))
		time.Sleep(time.Minute)
		answers, err := db.QueuedMessages(ctx, "pm", 0)
		require.NoError(t, err)
		require.Len(t, answers, 1)
		_, access = sendFrom(inTurn(answers[0].Cause))
		assert.False(t, access.Allows(message.OwnerScope), "the turn that reads the answer has no more access than the call had")
	})
}
