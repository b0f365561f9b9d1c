package switchboard_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/chat"
	chats "pantheon/internal/chat/all"
	"pantheon/internal/chat/slack"
	"pantheon/internal/config"
	"pantheon/internal/exchange"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/persona"
	"pantheon/internal/store"
	"pantheon/internal/switchboard"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/testkit/fakechat"
)

// patience is far beyond what anything needs.
const patience = time.Minute

var quick = switchboard.Timing{
	Tick: 50 * time.Millisecond, MinBackoff: 20 * time.Millisecond, MaxBackoff: 200 * time.Millisecond, Steady: 500 * time.Millisecond,
	Renew: time.Hour, Settle: patience, HeadStart: patience, Album: 10 * time.Millisecond, Patience: time.Hour,
}

func TestMain(m *testing.M) {
	// The configuration looks for the Telegram plugin's files, which must not be this machine's.
	if err := os.Setenv("CLAUDE_CONFIG_DIR", os.DevNull); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// office is a switchboard with the real client libraries, between a fake chat and personas that the test plays.
type office struct {
	fakechat.Chat
	t       *testing.T
	service place.Service
	home    home.Home
	db      *store.Store
	board   *switchboard.Switchboard
	config  *config.Config
	timing  switchboard.Timing
	stop    func()
	slept   atomic.Int64 // added to the wall clock

	pm, cto, ops           fakechat.Bot
	owner, guest, stranger string
	channel                string

	mu     sync.Mutex // guards the rest
	log    bytes.Buffer
	choose func(text string) (string, error)
}

// onBoth is the contract: what holds on one chat holds on the other.
func onBoth(t *testing.T, test func(*testing.T, *office)) {
	t.Parallel()
	for _, service := range place.Services {
		t.Run(string(service), func(t *testing.T) { test(t, newOffice(t, service)) })
	}
}

func newOffice(t *testing.T, service place.Service) *office {
	t.Parallel()
	o := &office{t: t, service: service, home: home.Home(t.TempDir()), timing: quick, stop: func() {}}
	var err error
	if service == place.Slack {
		o.Chat, err = fakechat.StartSlack()
	} else {
		o.Chat, err = fakechat.StartTelegram()
	}
	require.NoError(t, err)
	o.open()
	o.pm, o.cto, o.ops = o.AddBot("pm"), o.AddBot("cto"), o.AddBot("ops")
	o.owner, o.guest, o.stranger = o.AddUser("Owner"), o.AddUser("Guest [x|y]"), o.AddUser("Stranger")
	o.channel = o.AddChannel("general", o.pm, o.cto, o.ops)
	t.Cleanup(func() {
		o.stop()
		assert.Empty(t, o.Violations())
		for _, bot := range []fakechat.Bot{o.pm, o.cto, o.ops} {
			assert.NotContains(t, o.log.String(), bot.Token)
		}
		if o.Close(); t.Failed() {
			t.Logf("log:\n%s\nposts: %+v\nmessages: %+v", &o.log, o.Posts(), o.messages())
		}
		assert.NoError(t, o.db.Close())
	})
	o.configure(settings{})
	return o
}

func (o *office) open() {
	var err error
	o.db, err = store.Open(o.t.Context(), o.home.Database())
	require.NoError(o.t, err)
}

// settings are further lines for the top of the file, the service's table and pm's.
type settings struct {
	top, service, pm string
	noOwner          bool
}

func (o *office) configure(s settings) {
	if !s.noOwner {
		s.service += fmt.Sprintf("\nowners = [%q]", o.owner)
	}
	source := config.Source{Path: o.home.Config(), Text: fmt.Sprintf(
		"workspace = %q\n%s\n[%s]\napi_url = %q\nguests = [%q]\n%s\n[defaults]\nharness = 'x'\n"+
			"[personas.pm]\ndisplay_name = '기획자'\n%s\n[personas.cto]\n[personas.ops]\n[personas.botless]\n",
		o.home, s.top, o.service, o.URL(), o.guest, s.service, s.pm)}
	for _, bot := range []fakechat.Bot{o.pm, o.cto, o.ops} {
		names := config.TokensOf(bot.Name)
		if o.service == place.Slack {
			source.SecretsText += fmt.Sprintf("%s=%s\n%s=%s\n", names.SlackBot, bot.Token, names.SlackApp, bot.AppToken)
		} else {
			source.SecretsText += fmt.Sprintf("%s=%s\n", names.Telegram, bot.Token)
		}
	}
	var err error
	o.config, err = source.Parse(agents.Abilities())
	require.NoError(o.t, err)
	if o.board != nil {
		o.board.Configure(o.config)
	}
}

// run starts a switchboard in place of the last one.
func (o *office) run() {
	o.stop()
	o.board = switchboard.New(switchboard.Options{
		Store: o.db, Exchange: exchange.New(o.db), Home: o.home, Log: slog.New(slog.NewTextHandler(o, nil)),
		WhyWaiting: o.WhyWaiting, Execute: o.Obey, AskRouter: o.Choose, Timing: o.timing,
		Now: func() time.Time { return time.Now().Add(time.Duration(o.slept.Load())) },
		Open: func(settings config.Bot) chat.Bot {
			bot := chats.Open(settings)
			if onSlack, is := bot.(*slack.Bot); is {
				onSlack.PingLimit = 3 * time.Second
			}
			return bot
		},
	})
	o.board.Configure(o.config)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	board := o.board
	running.Go(func() { board.Run(ctx) })
	o.stop = func() { cancel(); running.Wait() }
}

// start also waits until each bot is connected.
func (o *office) start() {
	o.run()
	for _, name := range []string{"pm", "cto", "ops"} {
		o.await(name+" is connected", func() bool { bots, _ := o.status(name); return bots[0].State == chat.Connected })
	}
}

func (o *office) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.log.Write(line)
}

func (o *office) WhyWaiting(name string) (string, bool) { return name + " is asleep", false }

func (o *office) Obey(_ context.Context, command command.Command) string {
	return fmt.Sprintf("obeyed %s for %s %s", command.Verb, command.Persona(), command.Reply.Value())
}

func (o *office) Choose(_ context.Context, _ config.Persona, _ []config.Persona, text string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.choose == nil {
		return "", errors.New("no model")
	}
	return o.choose(text)
}

func (o *office) await(what string, holds func() bool) {
	o.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		require.Less(o.t, time.Since(start), patience, "gave up waiting until %s", what)
	}
}

func (o *office) status(name string) ([]chat.Status, map[string]string) {
	p, _ := o.config.Persona(name)
	bots, warnings := o.board.Status(p)
	texts := map[string]string{}
	for _, warning := range warnings {
		texts[strings.TrimPrefix(string(warning.Code), string(o.service)+"_")] = warning.Text
	}
	return bots, texts
}

func (o *office) warning(name, code string) string {
	_, warnings := o.status(name)
	return warnings[code]
}

func (o *office) awaitWarning(name, code string) (text string) {
	o.t.Helper()
	o.await(name+" warns of "+code, func() bool { text = o.warning(name, code); return text != "" })
	return text
}

func (o *office) messages() []message.Message {
	all, err := o.db.Latest(context.Background(), "", 0)
	require.NoError(o.t, err)
	return all
}

// receivers returns the personas that got a message with the text, once for each time.
func (o *office) receivers(text string) (names []string) {
	for _, m := range o.messages() {
		if strings.Contains(m.Text, text) {
			names = append(names, m.To)
		}
	}
	return names
}

func (o *office) awaitMessage(to, text string) message.Message {
	o.t.Helper()
	var all []message.Message
	wanted := func(m message.Message) bool { return m.To == to && strings.Contains(m.Text, text) }
	o.await(to+" has "+text, func() bool { all = o.messages(); return slices.ContainsFunc(all, wanted) })
	return all[slices.IndexFunc(all, wanted)]
}

// drain returns when each bot has dealt with all that has been said in a channel.
func (o *office) drain(channel string, bots ...fakechat.Bot) {
	o.t.Helper()
	for _, bot := range bots {
		for _, where := range []string{o.Direct(o.owner, bot), channel} {
			mark := "mark-" + string(message.NewID())
			o.Say(fakechat.Saying{User: o.owner, Channel: where, Text: "!" + bot.Name + " " + mark})
			o.awaitMessage(bot.Name, mark)
		}
	}
}

func (o *office) apply(m message.Message, effect persona.Effect) {
	require.NoError(o.t, o.db.Commit(o.t.Context(), time.Now(), m.To, &store.Checkpoint{}, []persona.Effect{effect}, nil))
}

func (o *office) answer(m message.Message, text string) {
	o.apply(m, persona.Finished{ID: m.ID, Outcome: message.Answer(text)})
}

// dm has the owner write to a bot, and returns the message that its persona got, and its id in the chat.
func (o *office) dm(bot fakechat.Bot, text string) (message.Message, string) {
	o.t.Helper()
	id := o.Say(fakechat.Saying{User: o.owner, Channel: o.Direct(o.owner, bot), Text: text})
	return o.awaitMessage(bot.Name, text), id
}

// newThread returns a place in the channel whose messages belong together.
func (o *office) newThread() string {
	if telegram, is := o.Chat.(*fakechat.Telegram); is {
		return telegram.AddTopic(o.channel)
	}
	return o.Say(fakechat.Saying{User: o.stranger, Channel: o.channel, Text: "a stranger's opening"})
}

func (o *office) posts(text string) []fakechat.Post {
	return slices.DeleteFunc(o.Posts(), func(post fakechat.Post) bool { return !strings.Contains(post.Text, text) })
}

func (o *office) awaitPost(text string) fakechat.Post {
	o.t.Helper()
	o.await("there is a post of "+text, func() bool { return len(o.posts(text)) > 0 })
	return o.posts(text)[0]
}

func (o *office) awaitQuiet() {
	o.t.Helper()
	o.await("nothing is left to post", func() bool { left, err := o.db.PendingPosts(o.t.Context()); return err == nil && len(left) == 0 })
}

// failPosts gives the next posts these faults, and lets the later ones through.
func (o *office) failPosts(faults ...fakechat.Fault) {
	var tries atomic.Int64
	o.Intercept(func(call fakechat.Call) fakechat.Fault {
		if isPost(call) {
			if try := int(tries.Add(1)); try <= len(faults) {
				return faults[try-1]
			}
		}
		return fakechat.Fault{}
	})
}

func isPost(call fakechat.Call) bool {
	return call.Method == "chat.postMessage" || call.Method == "sendMessage"
}

func (o *office) write(name, text string) string {
	path := filepath.Join(o.t.TempDir(), name)
	require.NoError(o.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}
