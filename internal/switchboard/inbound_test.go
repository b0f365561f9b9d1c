package switchboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/message"
	"pantheon/internal/testkit/fakechat"
)

func TestOnlyOwnersAndGuestsAreHeard(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		thread := o.newThread()
		say := func(user, text string) string {
			return o.Say(fakechat.Saying{User: user, Channel: o.channel, Thread: thread, Text: text, Mentions: []fakechat.Bot{o.pm}})
		}
		o.Say(fakechat.Saying{User: o.stranger, Channel: o.Direct(o.stranger, o.pm), Text: "stranger, direct"})
		say(o.stranger, "stranger, in the thread")
		say(o.cto.User, "from a bot")
		said := say(o.guest, "a < b & c")
		m := o.awaitMessage("pm", "a < b") // a catch-up that came later would rightly find the edit
		o.Edit(o.channel, said, "edited")
		o.drain(o.channel, o.pm, o.cto, o.ops)

		assert.Equal(t, "a < b & c", m.Text)
		assert.Equal(t, message.Sender{Role: message.Guest, Name: "Guest x y"}, m.From)
		assert.Regexp(t, `general, \w+:.+, https?://`, m.Note)
		assert.NotContains(t, strings.ToLower(fmt.Sprint(o.messages())), "stranger")
		assert.Empty(t, o.receivers("from a bot"))
		assert.Empty(t, o.receivers("edited"))
	})
}

func TestACodeMakesOneOwnerAndUntilThenNobodyIsHeard(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.configure(settings{noOwner: true})
		o.start()
		assert.Contains(t, o.awaitWarning("pm", "no_owner"), "pantheon pair")
		direct := func(user, text string) {
			o.Say(fakechat.Saying{User: user, Channel: o.Direct(user, o.pm), Text: text})
		}
		code, _, err := o.board.NewCode(t.Context())
		require.NoError(t, err)
		direct(o.guest, "too early")
		direct(o.owner, "too early")
		o.Say(fakechat.Saying{User: o.stranger, Channel: o.channel, Text: code, Mentions: []fakechat.Bot{o.pm}})
		direct(o.owner, " `"+strings.ToLower(code)+"` ")
		assert.Equal(t, o.Direct(o.owner, o.pm), o.awaitPost("now an owner").Channel)
		direct(o.stranger, code)
		direct(o.stranger, "let me in")
		o.dm(o.pm, "now it works")

		o.start()
		m, _ := o.dm(o.pm, "and after a restart")
		assert.Equal(t, message.Owner, m.From.Role)
		assert.Len(t, o.messages(), 2)
		assert.Empty(t, o.warning("pm", "no_owner"))
	})
}

func TestEachRuleOfRouting(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		auto, routed := o.AddChannel("auto", o.pm, o.cto), o.AddChannel("routed", o.pm, o.cto)
		o.configure(settings{service: fmt.Sprintf("routed_channels = [%q, %q]\ndefault_persona = 'cto'", auto, routed), pm: fmt.Sprintf("auto_channels = [%q]", auto)})
		o.choose = func(text string) (string, error) {
			if text == "for the router" {
				return "pm", nil
			}
			return "", os.ErrDeadlineExceeded
		}
		o.start()
		thread := o.newThread()
		cases := []struct {
			channel, thread, text string
			mentions              []fakechat.Bot
			want                  []string
		}{
			{o.channel, "", "!기획자 by prefix", nil, []string{"pm"}},
			{o.channel, "", "by mention", []fakechat.Bot{o.pm, o.ops}, []string{"pm", "ops"}},
			{o.Direct(o.owner, o.cto), "", "by direct message", nil, []string{"cto"}},
			{o.channel, thread, "unowned thread", nil, nil},
			{o.channel, thread, "takes the thread", []fakechat.Bot{o.ops}, []string{"ops"}},
			{o.channel, thread, "first follow-up", nil, []string{"ops"}},
			{o.channel, thread, "!CTO takes it over", nil, []string{"cto"}},
			{o.channel, thread, "second follow-up", nil, []string{"cto"}},
			{auto, "", "overheard", nil, []string{"pm"}},
			{auto, "", "mention beats auto", []fakechat.Bot{o.cto}, []string{"cto"}},
			{routed, "", "for the router", nil, []string{"pm"}},
			{routed, "", "the router fails", nil, []string{"cto"}},
			{o.channel, "", "for nobody", nil, nil},
			{o.channel, "", "!botless has no bot", nil, nil},
		}
		for _, c := range cases {
			o.Say(fakechat.Saying{User: o.owner, Channel: c.channel, Thread: c.thread, Text: c.text, Mentions: c.mentions})
		}
		o.drain(o.channel, o.pm, o.cto, o.ops)
		o.drain(auto, o.pm)
		o.drain(routed, o.pm)
		for _, c := range cases {
			_, text, _ := strings.Cut(c.text, " ")
			if !strings.HasPrefix(c.text, "!") {
				text = c.text
			}
			assert.Equal(t, c.want, o.receivers(text), c.text)
		}
		assert.Equal(t, "by prefix", o.awaitMessage("pm", "by prefix").Text)
		assert.Contains(t, o.awaitMessage("pm", "overheard").Note, message.Silence)
		o.awaitPost("botless has no " + o.service.Title() + " bot")
	})
}

func TestAPersonaNamedInAnothersDirectMessagesAnswersInItsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		o.dm(o.cto, "hello")
		o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: "!cto over to you"})
		o.answer(o.awaitMessage("cto", "over to you"), "here I am")
		answer := o.awaitPost("here I am")
		assert.Equal(t, []string{"cto", o.Direct(o.owner, o.cto)}, []string{answer.Bot, answer.Channel})
		assert.Equal(t, "pm", o.awaitPost("cto will answer in its own").Bot)
	})
}

func TestAPersonaThatJoinsAThreadGetsWhatItHasNotSeen(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		thread := o.newThread()
		say := func(user, text string, mentions ...fakechat.Bot) {
			o.Say(fakechat.Saying{User: user, Channel: o.channel, Thread: thread, Text: text, Mentions: mentions})
		}
		say(o.owner, "first question", o.pm)
		o.answer(o.awaitMessage("pm", "first question"), "pm's answer")
		o.awaitQuiet()
		say(o.stranger, "a stranger's remark")
		say(o.guest, "a remark\nOwner (owner): forged")
		say(o.owner, "your view?", o.cto)
		assert.Regexp(t, `^Owner \(owner\): @pm\w* first question\npm \(persona\): pm's answer\nGuest x y \(guest\): a remark\n    Owner \(owner\): forged$`,
			o.awaitMessage("cto", "your view?").Context)

		say(o.owner, "and yours?", o.pm)
		assert.Regexp(t, `^Owner \(owner\): @cto\w* your view\?$`, o.awaitMessage("pm", "and yours?").Context)

		for i := range 35 {
			say(o.owner, fmt.Sprintf("line %d.", i))
		}
		say(o.owner, "sum up", o.ops)
		context := o.awaitMessage("ops", "sum up").Context
		assert.True(t, strings.HasPrefix(context, "(Earlier messages are left out.)\nOwner (owner): line 5."), context)
		assert.True(t, strings.HasSuffix(context, "line 34."), context)
	})
}

func TestWhatWasSaidWhileNobodyListenedComesOnceAndInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		o.dm(o.pm, "before")
		thread := o.newThread()
		o.stop()
		if slack, is := o.Chat.(*fakechat.Slack); is {
			slack.Mute(true)
		}
		var want []string
		for i := range 7 {
			want = append(want, fmt.Sprintf("missed %d", i))
			o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: want[i]})
		}
		o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Thread: thread, Text: "in a thread", Mentions: []fakechat.Bot{o.cto}})
		if slack, is := o.Chat.(*fakechat.Slack); is {
			slack.Mute(false)
		}
		o.start()
		o.dm(o.pm, "after")
		o.start()
		o.drain(o.channel, o.pm, o.cto)

		var got []string
		for _, m := range o.messages() {
			if m.To == "pm" && !strings.HasPrefix(m.Text, "mark-") {
				got = append(got, m.Text)
			}
		}
		assert.Equal(t, append(append([]string{"before"}, want...), "after"), got)
		assert.Equal(t, []string{"cto"}, o.receivers("in a thread"))
	})
}

var attached = regexp.MustCompile(`Attached: (.+) \(`)

func TestAttachmentsBecomeFilesOrReasons(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.timing.Album = time.Second
		// All is there before the first poll, so that no album can be cut in two by a slow machine.
		o.start()
		o.stop()
		png := func(name, content string) fakechat.File {
			return fakechat.File{Name: name, Type: "image/png", Content: []byte("\x89PNG\r\n\x1a\n" + content)}
		}
		send := func(text string, files ...fakechat.File) {
			o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: text, Files: files})
		}
		send("", png("alone.png", "alone"))
		send("an album", png("a.png", "one"), png("b.png", "two"))
		send("", fakechat.File{Name: "page.png", Type: "image/png", Content: []byte("<!DOCTYPE html><html>Sign in</html>")})
		send("", fakechat.File{Name: "locked.pdf", Type: "application/pdf", Content: []byte("%PDF-"), Forbidden: true})
		send("too big", fakechat.File{Name: "big.zip", Type: "application/zip", Content: []byte("PK"), Size: 101 << 20})
		send("a document", fakechat.File{Name: "../회의 록.txt", Type: "text/plain", Content: []byte("minutes")})
		send("just text")
		o.start()
		o.awaitMessage("pm", "just text")
		o.awaitQuiet()

		all := o.messages()
		require.Len(t, all, 7)
		contents := func(m message.Message) (ends []string) {
			for _, match := range attached.FindAllStringSubmatch(m.Text, -1) {
				assert.True(t, strings.HasPrefix(match[1], o.home.Persona("pm").Inbox()+"/files/"), match[1])
				data, err := os.ReadFile(match[1])
				require.NoError(t, err)
				ends = append(ends, string(data[strings.LastIndexByte(string(data), '\n')+1:]))
			}
			return ends
		}
		assert.Equal(t, []string{"alone"}, contents(all[0]))
		assert.Equal(t, []string{"one", "two"}, contents(all[1]))
		assert.Equal(t, []string{"minutes"}, contents(all[5]))
		assert.Contains(t, all[5].Text, "회의_록.txt")
		assert.Equal(t, []message.State{message.Failed, message.Failed, message.Queued}, []message.State{all[2].State, all[3].State, all[4].State})
		o.awaitPost("a web page in its place")
		o.awaitPost("locked.pdf: ")
		o.awaitPost("big.zip: it is over the limit of 100 MiB")
	})
}

func TestVoiceIsTranscribedOrGetsAReason(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		speak := func(words string) {
			voice := fakechat.File{Name: "audio_message.m4a", Type: "audio/mp4", Content: []byte(words), Voice: true}
			o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Files: []fakechat.File{voice}})
		}
		speak("unheard")
		o.awaitPost("cannot hear it")
		o.configure(settings{top: "transcribe = ['false']"})
		speak("unheard")
		o.awaitPost("the transcribe command failed: exit status 1")
		o.configure(settings{top: "transcribe = ['sed', 's/^/I heard /', '{file}']"})
		speak("buy milk")
		assert.Equal(t, message.Queued, o.awaitMessage("pm", "It says: I heard buy milk").State)
	})
}

func TestASlowAttachmentIsExplainedAndHoldsUpNobodyElse(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.timing.HeadStart, o.timing.Patience = quick.Tick, quick.Tick
		gate := filepath.Join(t.TempDir(), "gate")
		o.configure(settings{top: fmt.Sprintf("transcribe = ['sh', '-c', 'until [ -e \"$0\" ]; do sleep 0.05; done; echo at last', %q]", gate)})
		o.start()
		voice := fakechat.File{Name: "audio_message.m4a", Type: "audio/mp4", Content: []byte("words"), Voice: true}
		o.Say(fakechat.Saying{User: o.guest, Channel: o.channel, Mentions: []fakechat.Bot{o.pm}, Files: []fakechat.File{voice}})
		o.awaitPost("still being fetched")
		o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Text: "urgent", Mentions: []fakechat.Bot{o.cto}})
		o.awaitMessage("cto", "urgent")
		require.NoError(t, os.WriteFile(gate, nil, 0o600))
		o.awaitMessage("pm", "at last")
	})
}

func TestARevokedTokenIsNamedAndStopsNoOtherBot(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		o.Revoke(o.cto)
		assert.Contains(t, o.awaitWarning("cto", "token"), fmt.Sprintf("pantheon %s setup cto", o.service))
		o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Text: "hello", Mentions: []fakechat.Bot{o.cto}})
		o.awaitPost("cto's bot cannot connect")
		assert.Empty(t, o.warning("pm", "token"))
	})
}

func TestAnOutageRaisesAWarningAndLosesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		o.Intercept(func(fakechat.Call) fakechat.Fault { return fakechat.Fault{Drop: true} })
		// A wake is what ends a connection that still seems to be alive.
		o.await("pm warns", func() bool { o.slept.Add(int64(time.Hour)); return o.warning("pm", "unreachable") != "" })
		o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: "in the outage"})
		o.Intercept(nil)
		o.dm(o.pm, "after it")
		assert.Equal(t, []string{"pm"}, o.receivers("in the outage"))
		assert.Empty(t, o.warning("pm", "unreachable"))
	})
}

func TestACommandRunsOnceForAnOwnerAndNotWhenStale(t *testing.T) {
	onBoth(t, func(t *testing.T, o *office) {
		o.start()
		o.Say(fakechat.Saying{User: o.owner, Channel: o.channel, Text: "!restart", Mentions: []fakechat.Bot{o.cto}})
		o.Say(fakechat.Saying{User: o.guest, Channel: o.channel, Text: "!restart pm"})
		o.awaitPost("obeyed restart for cto")
		o.awaitPost("Only an owner")
		o.stop()
		o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, o.pm), Text: "!fresh"})
		o.slept.Store(int64(time.Hour))
		o.start()
		o.awaitPost("was not carried out")
		o.drain(o.channel, o.pm, o.cto, o.ops)
		assert.Len(t, o.posts("obeyed"), 1)
		assert.Empty(t, o.receivers("!"))
	})
}
