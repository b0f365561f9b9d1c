package exchange_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/exchange"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

func TestFanOutEndsAtTheChainsBudgetWithOneNotice(t *testing.T) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	e := exchange.New(db)
	first, err := e.Send(t.Context(), exchange.Request{To: "pm", Text: "go", From: message.Sender{Role: message.Owner}})
	require.NoError(t, err)
	for i := range message.MaxChain + 3 {
		_, err := e.Send(t.Context(), exchange.Request{
			To: "cto", Text: "more", From: message.Sender{Role: message.Persona, Name: "pm"}, Asker: message.Cause{Serves: first, Chain: first},
		})
		assert.Equal(t, i >= message.MaxChain, err != nil, i)
	}
	notices, err := db.FollowUps(t.Context(), first)
	require.NoError(t, err)
	require.Len(t, notices, 1)
	assert.Contains(t, notices[0].Reason, "budget of 32")
}
