package switchboard_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
	"pantheon/internal/testkit/fakechat"
)

func TestAVeryLongAnswerGoesAsItsBeginningAndAFile(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		text := strings.Repeat("한 줄입니다\n", 10_000) + "the end" // nearly twice what is posted as text
		m, _ := f.dm(f.pm, "tell me all")
		f.answer(m, text)
		f.awaitQuiet()
		require.Len(t, f.uploads(), 1)
		assert.Equal(t, text, string(f.uploads()[0].File.Content))
		assert.Len(t, f.posts("한 줄입니다"), 1)
	})
}

// brittleBot panics on a message or a post that has the word "poison".
type brittleBot struct{ chat.Bot }

func (b brittleBot) Read(ctx context.Context, inbound chat.Inbound) chat.PlainText {
	if strings.Contains(inbound.Text, "poison") {
		panic(inbound.Text)
	}
	return b.Bot.Read(ctx, inbound)
}

func (b brittleBot) Post(ctx context.Context, post chat.Post) (chat.Posted, error) {
	if strings.Contains(post.Text, "poison") {
		panic(post.Text)
	}
	return b.Bot.Post(ctx, post)
}

func TestAPanicEndsOnlyItsOwnMessageOrPost(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.wrap = func(bot chat.Bot) chat.Bot { return brittleBot{bot} }
		f.start()
		f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "poison"})
		f.awaitPost("This was not passed on")
		first, _ := f.dm(f.pm, "first")
		f.answer(first, "poison")
		f.awaitPost("pantheon messages " + string(first.ID))
		second, _ := f.dm(f.pm, "second")
		f.answer(second, "all is well")
		f.awaitPost("all is well")
		assert.Equal(t, 2, strings.Count(f.logged(), "a panic was contained"))
		assert.NotContains(t, f.logged(), "poison")
	})
}

func TestAStopDoesNotWaitBehindItsSendersAttachment(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fixture) {
		f.timing.HeadStart = time.Second
		release := f.holdTranscriptions()
		f.start()
		direct := f.Direct(f.owner, f.pm)
		voice := voiceNote("words")
		if f.service == place.Telegram {
			f.Say(fakechat.Saying{User: f.owner, Channel: direct, Files: []fakechat.File{voice}})
			f.Say(fakechat.Saying{User: f.owner, Channel: direct, Text: "!stop"})
		} else {
			_, thread := f.dm(f.pm, "begin")
			f.Say(fakechat.Saying{User: f.owner, Channel: direct, Thread: thread, Files: []fakechat.File{voice}})
			f.Say(fakechat.Saying{User: f.owner, Channel: direct, Thread: thread, Text: "!stop"})
		}
		f.awaitPost("obeyed stop")
		release()
		f.awaitMessage("pm", "at last")
	})
}

func TestTheStoresWarningStandsUntilItTakesAWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		raw, err := sql.Open("sqlite", f.home.Database()+"?_pragma=busy_timeout(30000)")
		require.NoError(t, err)
		defer raw.Close()
		execute := func(format string) {
			for _, table := range []string{"heard", "facts"} {
				_, err := raw.ExecContext(t.Context(), fmt.Sprintf(format, table))
				require.NoError(t, err)
			}
		}
		hasWarning := func() bool {
			_, warnings := f.status("pm")
			return warnings["chat_store"] != ""
		}
		execute("CREATE TRIGGER full_%[1]s BEFORE INSERT ON %[1]s BEGIN SELECT RAISE(FAIL, 'the disk is full'); END")
		f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "hello"})
		f.await("the warning is raised", hasWarning)
		f.board.Configure(f.config) // this starts a round, in which only reading is due
		assert.Never(t, func() bool { return !hasWarning() }, 10*quick.Tick, quick.Tick/10)
		execute("DROP TRIGGER full_%s")
		f.await("the warning has cleared", func() bool { return !hasWarning() })
	})
}
