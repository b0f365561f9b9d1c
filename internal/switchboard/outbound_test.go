package switchboard_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/testkit/fakechat"
)

func TestEachAnswerGoesUnderItsOwnQuestionByItsOwnBot(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		var threads []string
		for i := range 5 {
			threads = append(threads, o.newThread())
			o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Thread: threads[i], Text: fmt.Sprint("question ", i), Mentions: []fakechat.Bot{o.pm, o.cto}})
		}
		for i := range slices.Backward(threads) {
			for _, name := range []string{"pm", "cto"} {
				o.answer(o.awaitMessage(name, fmt.Sprint("question ", i)), fmt.Sprint(name, " answers ", i))
			}
		}
		o.awaitQuiet()
		require.Len(t, o.Posts(), 10)
		for _, post := range o.Posts() {
			assert.Equal(t, fmt.Sprint(post.Bot, " answers ", slices.Index(threads, post.Thread)), post.Text)
		}
	})
}

func TestALongAnswerArrivesWholeAndPingsNobody(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		text := "**중요**합니다 🎉 <!channel> @here\n\n| n | word |\n|---|---|\n"
		var words []string
		add := func(format string, count int) {
			for range count {
				words = append(words, fmt.Sprintf("w%04d", len(words)))
				text += fmt.Sprintf(format, words[len(words)-1])
			}
		}
		add("| 1 | %s |\n", 150)
		text += "\n```go\n"
		add("if a < b { %s() }\n", 100)
		text += "```\n\n"
		add("Sentence %s has *some* more words in it. ", 200)
		require.Greater(t, len(text), 12_000)
		m, _ := o.dm(o.pm, "tell me all")
		o.answer(m, text)
		o.awaitQuiet()

		var all string
		var code []string
		for _, post := range o.Posts() {
			all, code = all+post.Text+"\n", append(code, post.Code...)
			assert.False(t, post.Pings && o.service == place.Slack, post.Text)
		}
		assert.Equal(t, words, slices.DeleteFunc(strings.FieldsFunc(all, func(r rune) bool { return strings.ContainsRune(" \n\t|(", r) }),
			func(word string) bool { return !slices.Contains(words, word) }))
		assert.Contains(t, o.Posts()[0].Bold, "중요")
		assert.NotContains(t, all, "**")
		assert.True(t, slices.ContainsFunc(code, func(block string) bool { return strings.Count(block, "if a < b") == 100 }), "the code block is whole")
	})
}

func TestRefusedMarkupIsPostedAsPlainText(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		m, _ := o.dm(o.pm, "hello")
		o.failPosts(map[place.Service]fakechat.Fault{
			place.Slack: {Error: "invalid_blocks"}, place.Telegram: {Status: http.StatusBadRequest, Error: "Bad Request: can't parse entities"},
		}[o.service])
		o.answer(m, "**bold** & <!here>")
		post := o.awaitPost("bold & <")
		assert.Empty(t, post.Bold)
		assert.False(t, post.Pings)
	})
}

func TestPostsOutlastLimitsFailuresAndARestartInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		first, _ := o.dm(o.pm, "first")
		second, _ := o.dm(o.pm, "second")
		o.failPosts(append([]fakechat.Fault{{RetryAfter: 1}}, slices.Repeat([]fakechat.Fault{{Status: http.StatusInternalServerError}}, 10_000)...)...)
		o.answer(first, "answer one")
		o.answer(second, "answer two")
		assert.Contains(t, o.awaitWarning("pm", "posting"), "keeps trying")
		o.start()
		o.Intercept(nil)
		o.awaitQuiet()
		require.Len(t, o.Posts(), 2)
		assert.True(t, strings.HasSuffix(o.Posts()[0].Text, "answer one"))
		assert.Equal(t, "answer two", o.Posts()[1].Text)
		o.await("the warning has cleared", func() bool { return o.warning("pm", "posting") == "" })
	})
}

func TestAPostOfUnknownFateIsCheckedOrElseMarked(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		m, _ := o.dm(o.pm, "hello")
		o.failPosts(fakechat.Fault{After: true, Drop: true})
		o.answer(m, "the answer")
		o.awaitQuiet()
		var texts []string
		for _, post := range o.Posts() {
			texts = append(texts, post.Text)
		}
		assert.Equal(t, map[place.Service][]string{
			place.Slack: {"the answer"}, place.Telegram: {"the answer", "(possible repeat)\nthe answer"},
		}[o.service], texts)
	})
}

func TestARefusedAnswerReachesAskerOwnerAndPersona(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		o.dm(o.pm, "hello")
		o.Say(fakechat.Saying{User: o.guest, Channel: o.Direct(o.guest, o.pm), Text: "hello too"})
		o.Say(fakechat.Saying{User: o.guest, Channel: o.channel, Text: "a question", Mentions: []fakechat.Bot{o.pm}})
		o.failPosts(fakechat.Fault{Status: http.StatusForbidden, Error: "not_allowed"})
		o.answer(o.awaitMessage("pm", "a question"), "the answer")
		assert.Equal(t, o.Direct(o.guest, o.pm), o.awaitPost("the answer").Channel)
		o.awaitQuiet()
		require.Len(t, o.posts("pm could not post to"), 2)
		assert.True(t, slices.ContainsFunc(o.Posts(), func(post fakechat.Post) bool { return post.Channel == o.Direct(o.owner, o.pm) }))
		assert.Equal(t, message.Pantheon, o.awaitMessage("pm", "was not posted").From)
		assert.Contains(t, o.warning("pm", "refused"), o.channel)
	})
}

func TestSignsAndNoticesFollowAMessage(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.timing.Patience = 0
		o.start()
		expect := func(id string, onSlack, onTelegram string) {
			t.Helper()
			want := map[place.Service]string{place.Slack: onSlack, place.Telegram: onTelegram}[o.service]
			o.await("the signs are "+want, func() bool { return strings.Join(o.Signs(o.Direct(o.owner, o.pm), id), " ") == want })
		}
		m, id := o.dm(o.pm, "first")
		expect(id, "hourglass_flowing_sand", "")
		o.awaitPost("waiting because pm is asleep")
		o.start()
		o.apply(m, persona.Started{ID: m.ID})
		expect(id, "eyes", "typing")
		o.answer(m, "**NO_RESPONSE**")
		expect(id, "white_check_mark", "typing 👌")
		assert.Len(t, o.Posts(), 1)

		m, id = o.dm(o.pm, "second")
		o.apply(m, persona.Finished{ID: m.ID, Outcome: message.Outcome{State: message.Failed, Reason: "it broke"}})
		expect(id, "x", "")
		failure := o.awaitPost("No answer (failed): it broke.")
		assert.Equal(t, id, failure.Thread+failure.ReplyTo)
	})
}

func TestAnOverheardMessageShowsNothingButAnAnswer(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.timing.Patience = 0
		o.configure(settings{pm: fmt.Sprintf("auto_channels = [%q]", o.channel)})
		o.start()
		var ids []string
		for i, outcome := range []message.Outcome{message.Answer(message.Silence), {State: message.Failed, Reason: "it broke"}, message.Answer("I can help")} {
			ids = append(ids, o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Text: fmt.Sprint("chatter ", i)}))
			m := o.awaitMessage("pm", fmt.Sprint("chatter ", i))
			o.apply(m, persona.Started{ID: m.ID})
			o.apply(m, persona.Finished{ID: m.ID, Outcome: outcome})
		}
		o.awaitQuiet()
		require.Len(t, o.Posts(), 1)
		assert.Equal(t, "I can help", o.Posts()[0].Text)
		for _, id := range ids {
			assert.Empty(t, o.Signs(o.channel, id))
		}
	})
}

// runJob ends a run of a job of pm's.
func (o *office) runJob(reportTo string, outcome message.Outcome) {
	run := store.Run{Kind: store.Manual, Due: time.Now(), Message: message.NewID(), Prompt: "brief me"}
	require.NoError(o.t, o.db.AddRun(o.t.Context(), "pm", cron.Job{Name: "briefing", ReportTo: reportTo}, run))
	o.apply(message.Message{To: "pm"}, persona.Finished{ID: run.Message, Outcome: outcome})
}

func TestAJobReportsToItsOwnPlaceAndOwnsTheReplies(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		o.dm(o.pm, "hello")
		o.Say(fakechat.Saying{User: o.guest, Channel: o.Direct(o.guest, o.pm), Text: "I spoke last"})
		o.awaitMessage("pm", "I spoke last")
		o.runJob("", message.Answer("private figures"))
		assert.Equal(t, o.Direct(o.owner, o.pm), o.awaitPost("private figures").Channel)

		o.runJob(fmt.Sprintf("%s:%s", o.service, o.channel), message.Answer("public briefing"))
		briefing := o.awaitPost("public briefing")
		o.awaitQuiet()
		o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Thread: o.Thread(o.channel, briefing.ID), Text: "more on that"})
		assert.Regexp(t, `^(In reply to )?pm \(persona\): public briefing$`, o.awaitMessage("pm", "more on that").Context)

		for range 3 {
			o.runJob("", message.Outcome{State: message.Failed, Reason: "it broke"})
		}
		o.runJob(map[place.Service]string{place.Slack: "telegram:1", place.Telegram: "slack:C1"}[o.service], message.Answer("no such bot"))
		o.awaitQuiet()
		assert.Len(t, o.posts("it broke. (Job: briefing)"), 1)
		assert.Len(t, o.Posts(), 3)
	})
}

func TestARequestedPostTakesAFileAndReportsItsFate(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		post := func(id, channel, file string) store.OutboundPost {
			saying, err := o.board.Post(t.Context(), store.OutboundPost{Kind: store.Requested, Persona: "cto", Post: chat.Post{
				ID: id, Place: place.Place{Service: o.service, Channel: channel}, Text: "the figures", File: file,
			}}, patience)
			require.NoError(t, err)
			return saying
		}
		file := o.write("매출 q4.csv", "1,2")
		assert.Equal(t, store.Posted, post("a", o.channel, file).State)
		assert.Equal(t, store.Posted, post("a", o.channel, file).State)
		require.Len(t, o.Posts(), 2)
		assert.Equal(t, "매출 q4.csv 1,2", o.Posts()[1].File.Name+" "+string(o.Posts()[1].File.Content))
		o.await("the copy is gone", func() bool { left, _ := os.ReadDir(o.home.Outgoing()); return len(left) == 0 })

		refused := post("b", o.AddChannel("private"), "")
		assert.Equal(t, store.Refused, refused.State)
		assert.Regexp(t, "invite the bot|as a member|chat not found", refused.Reason)
		assert.Empty(t, o.messages())
	})
}
