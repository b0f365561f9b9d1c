package switchboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/memory"
	"pantheon/internal/switchboard"
	"pantheon/internal/testkit/fakechat"
)

func TestASignInsAddressesAreLeftOutOfWhateverIsStoredOrRead(t *testing.T) {
	const (
		secret   = "SECRETVALUE"
		link     = "https://id.example.com/authorize?redirect_uri=http%3A%2F%2Flocalhost%3A5000%2Fcallback&state=" + secret
		redirect = "http://localhost:5000/callback?code=" + secret + "&state=" + secret
	)
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.newThread()
		say := func(saying fakechat.Saying) string {
			saying.Channel = f.channel
			saying.Thread = thread
			return f.Say(saying)
		}
		say(fakechat.Saying{User: f.guest, Text: "in a channel " + redirect})
		say(fakechat.Saying{User: f.owner, Forward: &fakechat.Saying{User: f.guest, Text: "forwarded " + link}})
		edited := say(fakechat.Saying{User: f.owner, Text: "!pm at first"})
		f.awaitMessage("pm", "at first")
		f.Edit(f.channel, edited, "!pm edited "+redirect)
		asked := f.awaitMessage("pm", "edited [a sign-in address, left out]")
		assert.Contains(t, asked.Context, "in a channel [a sign-in address, left out]")

		read, err := f.board.ReadThread(t.Context(), switchboard.Reading{Persona: "pm", Thread: asked.Origin.Place(), Access: memory.FullAccess()})
		require.NoError(t, err)
		assert.Contains(t, read, "forwarded [a sign-in address, left out]")
		assert.NotContains(t, read+fmt.Sprint(f.messages())+f.logged(), secret)
		files, err := filepath.Glob(f.home.Database() + "*")
		require.NoError(t, err)
		for _, path := range files {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Zero(t, strings.Count(string(content), secret), path)
		}
	})
}
