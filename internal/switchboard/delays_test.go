package switchboard_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/testkit/fakechat"
)

func TestOneSenderGetsOneNoticeForAllTheirWaitingMessages(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.timing.Patience = time.Millisecond
		f.start()
		for i := range 10 {
			f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: fmt.Sprintf("!pm burst %d.", i)})
		}
		f.awaitMessage("pm", "burst 9.")
		f.Say(fakechat.Saying{User: f.guest, Channel: f.channel, Text: "!pm from the guest"})
		guests := f.awaitMessage("pm", "from the guest")
		f.await("the guest has been told", func() bool { return len(f.posts("pm is asleep")) >= 2 })
		f.answer(guests, "the last post")
		f.awaitPost("the last post")
		assert.Len(t, f.posts("pm is asleep"), 2)
	})
}
