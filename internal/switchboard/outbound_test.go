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
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		var threads []string
		for i := range 5 {
			threads = append(threads, f.newThread())
			f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: threads[i], Text: fmt.Sprint("question ", i), Mentions: []fakechat.Bot{f.pm, f.cto}})
		}
		for i := range slices.Backward(threads) {
			for _, name := range []string{"pm", "cto"} {
				f.answer(f.awaitMessage(name, fmt.Sprint("question ", i)), fmt.Sprint(name, " answers ", i))
			}
		}
		f.awaitQuiet()
		require.Len(t, f.Posts(), 10)
		for _, post := range f.Posts() {
			assert.Equal(t, fmt.Sprint(post.Bot, " answers ", slices.Index(threads, post.Thread)), post.Text)
		}
	})
}

func TestALongAnswerArrivesWholeAndPingsNobody(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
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
		m, _ := f.dm(f.pm, "tell me all")
		f.answer(m, text)
		f.awaitQuiet()

		var all string
		var code []string
		for _, post := range f.Posts() {
			all += post.Text + "\n"
			code = append(code, post.Code...)
			assert.False(t, post.Pings && f.service == place.Slack, post.Text)
		}
		shown := strings.FieldsFunc(all, func(r rune) bool { return strings.ContainsRune(" \n\t|(", r) })
		numbered := slices.DeleteFunc(shown, func(word string) bool { return !slices.Contains(words, word) })
		assert.Equal(t, words, numbered)
		assert.Contains(t, f.Posts()[0].Bold, "중요")
		assert.NotContains(t, all, "**")
		assert.True(t, slices.ContainsFunc(code, func(block string) bool { return strings.Count(block, "if a < b") == 100 }), "the code block is whole")
	})
}

func TestRefusedMarkupIsPostedAsPlainText(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		m, _ := f.dm(f.pm, "hello")
		f.failPosts(map[place.Service]fakechat.Fault{
			place.Slack: {Error: "invalid_blocks"}, place.Telegram: {Status: http.StatusBadRequest, Error: "Bad Request: can't parse entities"},
		}[f.service])
		f.answer(m, "**bold** & <!here>")
		post := f.awaitPost("bold & <")
		assert.Empty(t, post.Bold)
		assert.False(t, post.Pings)
	})
}

func TestPostsOutlastLimitsFailuresAndARestartInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		first, _ := f.dm(f.pm, "first")
		second, _ := f.dm(f.pm, "second")
		outage := slices.Repeat([]fakechat.Fault{{Status: http.StatusInternalServerError}}, 10_000)
		f.failPosts(slices.Insert(outage, 0, fakechat.Fault{RetryAfter: 1})...)
		f.answer(first, "answer one")
		f.answer(second, "answer two")
		assert.Contains(t, f.awaitWarning("pm", "posting"), "keeps trying")
		f.start()
		f.Intercept(nil)
		f.awaitQuiet()
		require.Len(t, f.Posts(), 2)
		assert.True(t, strings.HasSuffix(f.Posts()[0].Text, "answer one"))
		assert.Equal(t, "answer two", f.Posts()[1].Text)
		f.await("the warning has cleared", func() bool { return f.warning("pm", "posting") == "" })
	})
}

func TestAPostOfUnknownFateIsCheckedOrElseMarked(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		m, _ := f.dm(f.pm, "hello")
		f.failPosts(fakechat.Fault{After: true, Drop: true})
		f.answer(m, "the answer")
		f.awaitQuiet()
		var texts []string
		for _, post := range f.Posts() {
			texts = append(texts, post.Text)
		}
		assert.Equal(t, map[place.Service][]string{
			place.Slack: {"the answer"}, place.Telegram: {"the answer", "(possible repeat)\nthe answer"},
		}[f.service], texts)
	})
}

func TestARefusedAnswerReachesAskerOwnerAndPersona(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		f.dm(f.pm, "hello")
		f.Say(fakechat.Saying{User: f.guest, Channel: f.Direct(f.guest, f.pm), Text: "hello too"})
		f.Say(fakechat.Saying{User: f.guest, Channel: f.channel, Text: "a question", Mentions: []fakechat.Bot{f.pm}})
		f.failPosts(fakechat.Fault{Status: http.StatusForbidden, Error: "not_allowed"})
		f.answer(f.awaitMessage("pm", "a question"), "the answer")
		assert.Equal(t, f.Direct(f.guest, f.pm), f.awaitPost("the answer").Channel)
		f.awaitQuiet()
		require.Len(t, f.posts("pm could not post to"), 2)
		assert.True(t, slices.ContainsFunc(f.Posts(), func(post fakechat.Post) bool { return post.Channel == f.Direct(f.owner, f.pm) }))
		assert.Equal(t, message.Pantheon, f.awaitMessage("pm", "was not posted").From)
		assert.Contains(t, f.warning("pm", "refused"), f.channel)
	})
}

func TestReactionsAndNoticesFollowAMessage(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.timing.Patience = 0
		f.start()
		expect := func(id string, onSlack, onTelegram string) {
			t.Helper()
			want := map[place.Service]string{place.Slack: onSlack, place.Telegram: onTelegram}[f.service]
			f.await("the reactions are "+want, func() bool { return strings.Join(f.Signs(f.Direct(f.owner, f.pm), id), " ") == want })
		}
		m, id := f.dm(f.pm, "first")
		expect(id, "hourglass_flowing_sand", "")
		f.awaitPost("waiting because pm is asleep")
		f.start()
		f.apply(m, persona.Started{ID: m.ID})
		expect(id, "eyes", "typing")
		f.answer(m, "**NO_RESPONSE**")
		expect(id, "white_check_mark", "typing 👌")
		assert.Len(t, f.Posts(), 1)

		m, id = f.dm(f.pm, "second")
		f.apply(m, persona.Finished{ID: m.ID, Outcome: message.Outcome{State: message.Failed, Reason: "it broke"}})
		expect(id, "x", "")
		failure := f.awaitPost("No answer (failed): it broke.")
		assert.Equal(t, id, failure.Thread+failure.ReplyTo)
	})
}

func TestAnOverheardMessageShowsNothingButAnAnswer(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.timing.Patience = 0
		f.configure(settings{pm: fmt.Sprintf("auto_channels = [%q]", f.channel)})
		f.start()
		var ids []string
		for i, outcome := range []message.Outcome{message.Answer(message.Silence), {State: message.Failed, Reason: "it broke"}, message.Answer("I can help")} {
			ids = append(ids, f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: fmt.Sprint("chatter ", i)}))
			m := f.awaitMessage("pm", fmt.Sprint("chatter ", i))
			f.apply(m, persona.Started{ID: m.ID})
			f.apply(m, persona.Finished{ID: m.ID, Outcome: outcome})
		}
		f.awaitQuiet()
		require.Len(t, f.Posts(), 1)
		assert.Equal(t, "I can help", f.Posts()[0].Text)
		for _, id := range ids {
			assert.Empty(t, f.Signs(f.channel, id))
		}
	})
}

// runJob ends a run of a job of pm's.
func (f *fixture) runJob(reportTo string, outcome message.Outcome) {
	run := store.Run{Kind: store.Manual, Due: time.Now(), Message: message.NewID(), Prompt: "brief me"}
	require.NoError(f.t, f.db.AddRun(f.t.Context(), "pm", cron.Job{Name: "briefing", ReportTo: reportTo}, run))
	f.apply(message.Message{To: "pm"}, persona.Finished{ID: run.Message, Outcome: outcome})
}

func TestAJobReportsToItsOwnPlaceAndOwnsTheReplies(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		f.dm(f.pm, "hello")
		f.Say(fakechat.Saying{User: f.guest, Channel: f.Direct(f.guest, f.pm), Text: "I spoke last"})
		f.awaitMessage("pm", "I spoke last")
		f.runJob("", message.Answer("private figures"))
		assert.Equal(t, f.Direct(f.owner, f.pm), f.awaitPost("private figures").Channel)

		f.runJob(fmt.Sprintf("%s:%s", f.service, f.channel), message.Answer("public briefing"))
		briefing := f.awaitPost("public briefing")
		f.awaitQuiet()
		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: f.Thread(f.channel, briefing.ID), Text: "more on that"})
		assert.Regexp(t, `^(In reply to|The thread began with) pm \(persona\): Job: briefing\s+public briefing$`, f.awaitMessage("pm", "more on that").Quoted)

		for range 3 {
			f.runJob("", message.Outcome{State: message.Failed, Reason: "it broke"})
		}
		f.runJob(map[place.Service]string{place.Slack: "telegram:1", place.Telegram: "slack:C1"}[f.service], message.Answer("no such bot"))
		f.awaitQuiet()
		assert.Len(t, f.posts("it broke. (Job: briefing)"), 1)
		assert.Len(t, f.Posts(), 3)
	})
}

func TestARequestedPostTakesAFileAndReportsItsFate(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		post := func(id, channel, file string) store.OutboundPost {
			result, err := f.board.Post(t.Context(), store.OutboundPost{Kind: store.Requested, Persona: "cto", Post: chat.Post{
				ID: id, Place: place.Place{Service: f.service, Channel: channel}, Text: "the figures", File: file,
			}}, patience)
			require.NoError(t, err)
			return result
		}
		file := f.write("매출 q4.csv", "1,2")
		assert.Equal(t, store.Posted, post("a", f.channel, file).State)
		assert.Equal(t, store.Posted, post("a", f.channel, file).State)
		require.Len(t, f.Posts(), 2)
		assert.Equal(t, "매출 q4.csv 1,2", f.Posts()[1].File.Name+" "+string(f.Posts()[1].File.Content))
		f.await("the copy is gone", func() bool {
			left, _ := os.ReadDir(f.home.Outgoing())
			return len(left) == 0
		})

		refused := post("b", f.AddChannel("private"), "")
		assert.Equal(t, store.Refused, refused.State)
		assert.Regexp(t, "invite the bot|as a member|chat not found", refused.Reason)
		assert.Empty(t, f.messages())
	})
}
