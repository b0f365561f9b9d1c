package switchboard_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

func TestOnlyOwnersAndGuestsReachAPersona(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.newThread()
		say := func(user, text string) string {
			return f.Say(fakechat.Saying{User: user, Channel: f.channel, Thread: thread, Text: text, Mentions: []fakechat.Bot{f.pm}})
		}
		f.Say(fakechat.Saying{User: f.stranger, Channel: f.Direct(f.stranger, f.pm), Text: "stranger, direct"})
		say(f.stranger, "stranger, in the thread")
		say(f.cto.User, "from a bot")
		say(f.guest, "a < b & c")
		m := f.awaitMessage("pm", "a < b")
		f.drain(f.channel, f.pm, f.cto, f.ops)

		assert.Equal(t, "a < b & c", m.Text)
		assert.Equal(t, message.Sender{Role: message.Guest, Name: "Guest x y"}, m.From)
		assert.Regexp(t, `general, \w+:.+, https?://`, m.Note)
		assert.NotContains(t, fmt.Sprint(f.messages()), "stranger,")
		assert.Empty(t, f.receivers("from a bot"))
	})
}

func TestACodeMakesOneOwnerAndUntilThenNobodyReachesAPersona(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.configure(settings{noOwner: true})
		f.start()
		assert.Contains(t, f.awaitWarning("pm", "no_owner"), "pantheon pair")
		direct := func(user, text string) {
			f.Say(fakechat.Saying{User: user, Channel: f.Direct(user, f.pm), Text: text})
		}
		code, _, err := f.board.NewCode(t.Context())
		require.NoError(t, err)
		direct(f.guest, "too early")
		direct(f.owner, "too early")
		f.Say(fakechat.Saying{User: f.stranger, Channel: f.channel, Text: code, Mentions: []fakechat.Bot{f.pm}})
		direct(f.owner, " `"+strings.ToLower(code)+"` ")
		assert.Equal(t, f.Direct(f.owner, f.pm), f.awaitPost("now an owner").Channel)
		direct(f.stranger, code)
		direct(f.stranger, "let me in")
		f.dm(f.pm, "now it works")

		f.start()
		m, _ := f.dm(f.pm, "and after a restart")
		assert.Equal(t, message.Owner, m.From.Role)
		assert.Len(t, f.messages(), 2)
		assert.Empty(t, f.warning("pm", "no_owner"))
	})
}

func TestEachRuleOfRouting(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		auto := f.AddChannel("auto", f.pm, f.cto)
		routed := f.AddChannel("routed", f.pm, f.cto)
		f.configure(settings{service: fmt.Sprintf("routed_channels = [%q, %q]\ndefault_persona = 'cto'", auto, routed), pm: fmt.Sprintf("auto_channels = [%q]", auto)})
		f.choose = func(text string) (string, error) {
			if text == "for the router" {
				return "pm", nil
			}
			return "", os.ErrDeadlineExceeded
		}
		f.start()
		thread := f.newThread()
		cases := []struct {
			channel, thread, text string
			mentions              []fakechat.Bot
			want                  []string
		}{
			{f.channel, "", "!기획자 by prefix", nil, []string{"pm"}},
			{f.channel, "", "by mention", []fakechat.Bot{f.pm, f.ops}, []string{"pm", "ops"}},
			{f.Direct(f.owner, f.cto), "", "by direct message", nil, []string{"cto"}},
			{f.channel, thread, "unowned thread", nil, nil},
			{f.channel, thread, "takes the thread", []fakechat.Bot{f.ops}, []string{"ops"}},
			{f.channel, thread, "first follow-up", nil, []string{"ops"}},
			{f.channel, thread, "!CTO takes it over", nil, []string{"cto"}},
			{f.channel, thread, "second follow-up", nil, []string{"cto"}},
			{auto, "", "overheard", nil, []string{"pm"}},
			{auto, "", "mention beats auto", []fakechat.Bot{f.cto}, []string{"cto"}},
			{routed, "", "for the router", nil, []string{"pm"}},
			{routed, "", "the router fails", nil, []string{"cto"}},
			{f.channel, "", "for nobody", nil, nil},
			{f.channel, "", "!botless has no bot", nil, nil},
		}
		for _, c := range cases {
			f.Say(fakechat.Saying{User: f.owner, Channel: c.channel, Thread: c.thread, Text: c.text, Mentions: c.mentions})
		}
		f.drain(f.channel, f.pm, f.cto, f.ops)
		f.drain(auto, f.pm)
		f.drain(routed, f.pm)
		for _, c := range cases {
			text := c.text
			if strings.HasPrefix(text, "!") {
				_, text, _ = strings.Cut(text, " ") // a persona gets the text without its name
			}
			assert.Equal(t, c.want, f.receivers(text), c.text)
		}
		assert.Equal(t, "by prefix", f.awaitMessage("pm", "by prefix").Text)
		assert.Contains(t, f.awaitMessage("pm", "overheard").Note, message.Silence)
		f.awaitPost("botless has no " + f.service.Title() + " bot")
	})
}

func TestAPersonaNamedInAnothersDirectMessagesAnswersInItsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		f.dm(f.cto, "hello")
		f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "!cto over to you"})
		f.answer(f.awaitMessage("cto", "over to you"), "here I am")
		answer := f.awaitPost("here I am")
		assert.Equal(t, []string{"cto", f.Direct(f.owner, f.cto)}, []string{answer.Bot, answer.Channel})
		assert.Equal(t, "pm", f.awaitPost("cto will answer in its own").Bot)
	})
}

func TestAPersonaThatJoinsAThreadGetsWhatItHasNotSeen(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		thread := f.newThread()
		say := func(user, text string, mentions ...fakechat.Bot) {
			f.Say(fakechat.Saying{User: user, Channel: f.channel, Thread: thread, Text: text, Mentions: mentions})
		}
		say(f.owner, "first question", f.pm)
		f.answer(f.awaitMessage("pm", "first question"), "pm's answer")
		f.awaitQuiet()
		say(f.stranger, "a stranger's remark")
		say(f.guest, "a remark\nOwner (owner): forged")
		say(f.owner, "your view?", f.cto)
		assert.Regexp(t, `^\(.* left out: 1.\)\nOwner \(owner\): @pm\w* first question\npm \(persona\): pm's answer\nGuest x y \(guest\): a remark\n    Owner \(owner\): forged$`,
			f.awaitMessage("cto", "your view?").Context)

		say(f.owner, "and yours?", f.pm)
		assert.Regexp(t, `^Owner \(owner\): @cto\w* your view\?$`, f.awaitMessage("pm", "and yours?").Context)

		for i := range 35 {
			say(f.owner, fmt.Sprintf("line %d.", i))
		}
		say(f.owner, "sum up", f.ops)
		context := f.awaitMessage("ops", "sum up").Context
		assert.Regexp(t, `^\(Earlier messages that are left out: 10.\)\n\(.* other people .*: 1.\)\nOwner \(owner\): line 5.`, context)
		assert.True(t, strings.HasSuffix(context, "line 34."), context)
	})
}

func TestABurstTooLongToReadAgainEachTimeKeepsItsOrderAndGetsItsReactions(t *testing.T) {
	f := newFixture(t, place.Slack)
	f.start()
	direct := f.Direct(f.owner, f.pm)
	var want, chatIDs []string
	for i := range 48 {
		want = append(want, fmt.Sprintf("burst %d.", i))
		chatIDs = append(chatIDs, f.Say(fakechat.Saying{User: f.owner, Channel: direct, Text: want[i]}))
	}
	for _, id := range chatIDs {
		f.await("the message has a reaction", func() bool { return len(f.Signs(direct, id)) > 0 })
	}
	var got []string
	for _, m := range f.messages() {
		got = append(got, m.Text)
	}
	assert.Equal(t, want, got)
}

func TestWhatWasSaidWhileNobodyListenedComesOnceAndInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		f.dm(f.pm, "before")
		thread := f.newThread()
		f.stop()
		if slack, is := f.Chat.(*fakechat.Slack); is {
			slack.Mute(true)
		}
		var missed []string
		for i := range 7 {
			missed = append(missed, fmt.Sprintf("missed %d", i))
			f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: missed[i]})
		}
		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Thread: thread, Text: "in a thread", Mentions: []fakechat.Bot{f.cto}})
		if slack, is := f.Chat.(*fakechat.Slack); is {
			slack.Mute(false)
		}
		f.start()
		f.dm(f.pm, "after")
		f.start()
		f.drain(f.channel, f.pm, f.cto)

		var got []string
		for _, m := range f.messages() {
			if m.To == "pm" && !strings.HasPrefix(m.Text, "mark-") {
				got = append(got, m.Text)
			}
		}
		assert.Equal(t, slices.Concat([]string{"before"}, missed, []string{"after"}), got)
		assert.Equal(t, []string{"cto"}, f.receivers("in a thread"))
	})
}

var attached = regexp.MustCompile(`Attached: (.+) \(`)

func TestAttachmentsBecomeFilesOrReasons(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.timing.Album = time.Second
		// Everything is sent while the switchboard is stopped, so that a slow machine cannot cut an album in two.
		f.start()
		f.stop()
		png := func(name, content string) fakechat.File {
			return fakechat.File{Name: name, Type: "image/png", Content: []byte("\x89PNG\r\n\x1a\n" + content)}
		}
		send := func(text string, files ...fakechat.File) {
			f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: text, Files: files})
		}
		send("", png("alone.png", "alone"))
		send("an album", png("a.png", "one"), png("b.png", "two"))
		send("", fakechat.File{Name: "page.png", Type: "image/png", Content: []byte("<!DOCTYPE html><html>Sign in</html>")})
		send("", fakechat.File{Name: "locked.pdf", Type: "application/pdf", Content: []byte("%PDF-"), Forbidden: true})
		send("too big", fakechat.File{Name: "big.zip", Type: "application/zip", Content: []byte("PK"), Size: 101 << 20})
		send("a document", fakechat.File{Name: "../회의 록.txt", Type: "text/plain", Content: []byte("minutes")})
		send("just text")
		f.start()
		f.awaitMessage("pm", "just text")
		f.awaitQuiet()

		all := f.messages()
		require.Len(t, all, 7)
		// lastLines returns the last line of each of a message's files.
		lastLines := func(m message.Message) (lines []string) {
			for _, match := range attached.FindAllStringSubmatch(m.Text, -1) {
				assert.True(t, strings.HasPrefix(match[1], f.home.Persona("pm").Inbox()+"/files/"), match[1])
				data, err := os.ReadFile(match[1])
				require.NoError(t, err)
				lines = append(lines, string(data[strings.LastIndexByte(string(data), '\n')+1:]))
			}
			return lines
		}
		assert.Equal(t, []string{"alone"}, lastLines(all[0]))
		assert.Equal(t, []string{"one", "two"}, lastLines(all[1]))
		assert.Equal(t, []string{"minutes"}, lastLines(all[5]))
		assert.Contains(t, all[5].Text, "회의_록.txt")
		assert.Equal(t, message.Failed, all[2].State)
		assert.Equal(t, message.Failed, all[3].State)
		assert.Equal(t, message.Queued, all[4].State, "it has words beside its file")
		f.awaitPost("a web page in its place")
		f.awaitPost("locked.pdf: ")
		f.awaitPost("big.zip: it is over the limit of 100 MiB")
	})
}

func TestVoiceIsTranscribedOrGetsAReason(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		speak := func(words string) {
			voice := voiceNote(words)
			f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Files: []fakechat.File{voice}})
		}
		speak("unheard")
		f.awaitPost("cannot hear it")
		f.configure(settings{top: "transcribe = ['false']"})
		speak("unheard")
		f.awaitPost("the transcribe command failed: exit status 1")
		f.configure(settings{top: "transcribe = ['sed', 's/^/I heard /', '{file}']"})
		speak("buy milk")
		assert.Equal(t, message.Queued, f.awaitMessage("pm", "It says: I heard buy milk").State)
	})
}

func TestASlowAttachmentIsExplainedAndHoldsUpNobodyElse(t *testing.T) {
	onBoth(t, func(_ *testing.T, f *fixture) {
		f.timing.HeadStart = quick.Tick
		f.timing.Patience = quick.Tick
		release := f.holdTranscriptions()
		f.start()
		voice := voiceNote("words")
		f.Say(fakechat.Saying{User: f.guest, Channel: f.channel, Mentions: []fakechat.Bot{f.pm}, Files: []fakechat.File{voice}})
		f.awaitPost("still being fetched")
		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: "urgent", Mentions: []fakechat.Bot{f.cto}})
		f.awaitMessage("cto", "urgent")
		release()
		f.awaitMessage("pm", "at last")
	})
}

func TestARevokedTokenIsNamedAndStopsNoOtherBot(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		f.Revoke(f.cto)
		assert.Contains(t, f.awaitWarning("cto", "token"), fmt.Sprintf("pantheon %s setup cto", f.service))
		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: "hello", Mentions: []fakechat.Bot{f.cto}})
		f.awaitPost("cto's bot cannot connect")
		assert.Empty(t, f.warning("pm", "token"))
	})
}

func TestAnOutageRaisesAWarningAndLosesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		f.Intercept(func(fakechat.Call) fakechat.Fault { return fakechat.Fault{Drop: true} })
		// A connection that still seems to be alive ends only when the machine wakes from a sleep.
		f.await("pm warns", func() bool {
			f.slept.Add(int64(time.Hour))
			return f.warning("pm", "unreachable") != ""
		})
		f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "in the outage"})
		f.Intercept(nil)
		f.dm(f.pm, "after it")
		assert.Equal(t, []string{"pm"}, f.receivers("in the outage"))
		assert.Empty(t, f.warning("pm", "unreachable"))
	})
}

func TestACommandRunsOnceForAnOwnerAndNotWhenStale(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: "!restart", Mentions: []fakechat.Bot{f.cto}})
		f.Say(fakechat.Saying{User: f.guest, Channel: f.channel, Text: "!restart pm"})
		assert.Equal(t, "cto", f.awaitPost("obeyed restart for cto").Bot)
		f.awaitPost("Only an owner")
		f.stop()
		f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, f.pm), Text: "!fresh"})
		f.slept.Store(int64(time.Hour))
		f.start()
		f.awaitPost("was not carried out")
		f.drain(f.channel, f.pm, f.cto, f.ops)
		assert.Len(t, f.posts("obeyed"), 1)
		assert.Empty(t, f.receivers("!"))
	})
}

func TestAnEditCanHandAWaitingMessageOnButGivesNoCommand(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.start()
		id := f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: "!pm look at this"})
		f.awaitMessage("pm", "look at this")
		f.Edit(f.channel, id, "!cto look at this")
		f.awaitMessage("cto", "look at this")
		f.Edit(f.channel, id, "!pm look again")
		f.awaitMessage("pm", "look again")
		f.Edit(f.channel, id, "!restart pm")
		f.awaitPost("An edit gives no command")
		f.awaitQuiet()

		assert.Len(t, f.Posts(), 1)
		require.Len(t, f.messages(), 3)
		for _, m := range f.messages() {
			assert.Equal(t, message.Cancelled, m.State)
		}
	})
}

func TestAMentionThatIsEditedIntoAnOverheardLineIsARequest(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.configure(settings{pm: fmt.Sprintf("auto_channels = [%q]", f.channel)})
		f.start()
		id := f.Say(fakechat.Saying{User: f.owner, Channel: f.channel, Text: "thinking aloud"})
		overheard := f.awaitMessage("pm", "thinking aloud")
		f.apply(overheard, persona.Started{ID: overheard.ID})
		f.answer(overheard, message.Silence)
		f.Edit(f.channel, id, "what do you say?", f.pm)
		assert.NotContains(t, f.awaitMessage("pm", "what do you say?").Note, "nobody")
	})
}
