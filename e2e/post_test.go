package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPersonaPostsOnlyAsItselfAndFromItsOwnFolders(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"))
	w.ok("up")
	to := "slack:" + slack.channel

	w.ok("post", "--as", "pm", to, "- **from** a script")
	assert.Equal(t, []string{"from"}, slack.awaitPost("from a script").Bold)
	assert.Zero(t, w.runWith("to the owner", "post", "--as", "pm", "slack", "-").status)
	assert.Equal(t, slack.Direct(slack.owner, slack.bots["pm"]), slack.awaitPost("to the owner").Channel)
	for want, args := range map[string][]string{
		"with --as NAME":          {to, "hi"},
		"is no place":             {"--as", "pm", "#general", "hi"},
		"pantheon telegram setup": {"--as", "pm", "telegram:1", "hi"},
		"the message is empty":    {"--as", "pm", to},
		"no such file":            {"--as", "pm", to, "--file", "missing"},
	} {
		refused := w.run(append([]string{"post"}, args...)...)
		assert.Equal(t, 2, refused.status, want)
		assert.Contains(t, refused.stderr, want)
	}
	refused := w.run("post", "--as", "pm", "slack:"+slack.AddChannel("elsewhere"), "hi")
	assert.Equal(t, 1, refused.status)
	assert.Contains(t, refused.stderr, "invite the bot")

	w.write(filepath.Join(w.Project, "figures.csv"), "1,2")
	require.NoError(t, os.Symlink(w.Home.Secrets(), filepath.Join(w.Project, "link")))
	w.ask("pm", "RUN pantheon post "+to+" 'the figures' --file figures.csv")
	assert.Equal(t, "1,2", string(slack.Posts()[len(slack.Posts())-1].File.Content))
	assert.Contains(t, w.ask("pm", "RUN pantheon post "+to+" --file link"), "outside pm's folders")
	assert.Contains(t, w.ask("pm", "RUN pantheon post --as cto "+to+" hi"), "only as itself")
	assert.Contains(t, w.with("PANTHEON_PERSONA=pm").run("pair").stderr, "a persona cannot pair")
	assert.Len(t, slack.Posts(), 4)
}
