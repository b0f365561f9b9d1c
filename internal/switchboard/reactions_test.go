package switchboard_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

func TestTypingGoesOnAfterARestart(t *testing.T) {
	f := newFixture(t, place.Telegram)
	f.start()
	m, _ := f.dm(f.pm, "take your time")
	f.apply(m, persona.Started{ID: m.ID})
	f.await("typing is on record", func() bool {
		open, err := f.db.OpenChatMessages(t.Context())
		require.NoError(t, err)
		return open[0].Shown == chat.Working
	})
	f.stop()

	var typings atomic.Int64
	f.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == "sendChatAction" {
			typings.Add(1)
		}
		return fakechat.Fault{}
	})
	f.start()
	f.await("typing is shown and renewed", func() bool { return typings.Load() >= 2 })
}
