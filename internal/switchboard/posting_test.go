package switchboard_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/store"
	"pantheon/internal/testkit/fakechat"
)

func TestTheWarningClearsWhenThePostThatFailsIsWithdrawn(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		m, _ := f.dm(f.pm, "hello")
		// On Telegram, a person's direct messages with every bot have the same id.
		toOtherBot, _ := f.dm(f.cto, "hello to you too")
		f.Intercept(func(call fakechat.Call) fakechat.Fault {
			if isPost(call) {
				return fakechat.Fault{Status: http.StatusInternalServerError}
			}
			return fakechat.Fault{}
		})
		f.answer(m, "the answer")
		f.answer(toOtherBot, "another answer")
		f.awaitWarning("pm", "posting")

		pending, err := f.db.PendingPosts(t.Context())
		require.NoError(t, err)
		require.Len(t, pending, 2)
		withdrawn := pending[0]
		withdrawn.State = store.Dropped
		require.NoError(t, f.db.EndPost(t.Context(), time.Now(), withdrawn, store.PostResult{}))
		f.await("the warning has cleared", func() bool { return f.warning("pm", "posting") == "" })
		assert.Empty(t, f.Posts())
	})
}
