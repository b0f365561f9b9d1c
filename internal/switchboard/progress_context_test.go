package switchboard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/testkit/fakechat"
)

func TestAProgressMessageIsNoContext(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.startWithProgress()
		thread := f.newThread()
		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: thread, Text: "build it", Mentions: []fakechat.Bot{f.pm}})
		f.beginTurn(f.awaitMessage("pm", "build it"), "make")
		f.awaitProgress("Running a command")

		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: thread, Text: "and you?", Mentions: []fakechat.Bot{f.cto}})
		context := f.awaitMessage("cto", "and you?").Context
		assert.Contains(t, context, "build it")
		assert.NotContains(t, context, "Running a command")
	})
}
