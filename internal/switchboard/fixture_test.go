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

// patience limits each wait. It is far beyond what anything needs, so only a failing test meets it.
const patience = time.Minute

// quick makes the waits short that every test meets. A test that needs one of the long ones shortens it.
var quick = switchboard.Timing{
	Tick: 50 * time.Millisecond, MinBackoff: 20 * time.Millisecond, MaxBackoff: 200 * time.Millisecond, Steady: 500 * time.Millisecond,
	Renew: time.Hour, Settle: patience, HeadStart: patience, Album: 10 * time.Millisecond, Patience: time.Hour,
	ProgressAfter: time.Hour, ProgressEvery: 50 * time.Millisecond,
}

func TestMain(m *testing.M) {
	// The configuration looks for the Telegram plugin's files, which must not be this machine's.
	if err := os.Setenv("CLAUDE_CONFIG_DIR", os.DevNull); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// fixture is a switchboard with the real client libraries, between a fake chat and personas that the test plays.
type fixture struct {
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
	turns   playedTurns
	wrap    func(chat.Bot) chat.Bot // if set, it is applied to each bot

	pm, cto, ops           fakechat.Bot
	owner, guest, stranger string
	channel                string

	mu     sync.Mutex // guards the rest
	log    bytes.Buffer
	choose func(text string) (string, error) // plays the router's model
}

// onBoth runs a test on Slack and on Telegram, which must behave alike.
func onBoth(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, service := range place.Services {
		t.Run(string(service), func(t *testing.T) { test(t, newFixture(t, service)) })
	}
}

func newFixture(t *testing.T, service place.Service) *fixture {
	t.Parallel()
	f := &fixture{t: t, service: service, home: home.Home(t.TempDir()), timing: quick, stop: func() {}}
	var err error
	if service == place.Slack {
		f.Chat, err = fakechat.StartSlack()
	} else {
		f.Chat, err = fakechat.StartTelegram()
	}
	require.NoError(t, err)
	database, err := emptyDatabase()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(f.home.Database(), database, 0o600))
	f.open()
	f.pm = f.AddBot("pm")
	f.cto = f.AddBot("cto")
	f.ops = f.AddBot("ops")
	f.owner = f.AddUser("Owner")
	f.guest = f.AddUser("Guest [x|y]")
	f.stranger = f.AddUser("Stranger")
	f.channel = f.AddChannel("general", f.pm, f.cto, f.ops)
	t.Cleanup(func() {
		f.stop()
		assert.Empty(t, f.Violations())
		for _, bot := range []fakechat.Bot{f.pm, f.cto, f.ops} {
			assert.NotContains(t, f.log.String(), bot.Token)
		}
		f.Close()
		if t.Failed() {
			t.Logf("log:\n%s\nposts: %+v\nmessages: %+v", &f.log, f.Posts(), f.messages())
		}
		assert.NoError(t, f.db.Close())
	})
	f.configure(settings{})
	return f
}

// emptyDatabase returns the content of a new database file. Each fixture starts from a copy, because under the race
// detector the migrations take longer than most of these tests.
var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "pantheon-test-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "pantheon.db")
	db, err := store.Open(context.Background(), path)
	if err != nil {
		return nil, err
	}
	// Closing moves everything from the write-ahead log into the file.
	if err := db.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// open opens the home's database.
func (f *fixture) open() {
	var err error
	f.db, err = store.Open(f.t.Context(), f.home.Database())
	require.NoError(f.t, err)
}

// settings has more lines for pantheon.toml: for the top of the file, for the service's table and for pm's table.
type settings struct {
	top, service, pm string
	noOwner          bool
}

func (f *fixture) configure(s settings) {
	if !s.noOwner {
		s.service += fmt.Sprintf("\nowners = [%q]", f.owner)
	}
	source := config.Source{Path: f.home.Config(), Text: fmt.Sprintf(
		"workspace = %q\n%s\n[%s]\napi_url = %q\nguests = [%q]\n%s\n[defaults]\nharness = 'x'\n"+
			"[personas.pm]\ndisplay_name = '기획자'\n%s\n[personas.cto]\n[personas.ops]\n[personas.botless]\n",
		f.home, s.top, f.service, f.URL(), f.guest, s.service, s.pm)}
	for _, bot := range []fakechat.Bot{f.pm, f.cto, f.ops} {
		names := config.TokensOf(bot.Name)
		if f.service == place.Slack {
			source.SecretsText += fmt.Sprintf("%s=%s\n%s=%s\n", names.SlackBot, bot.Token, names.SlackApp, bot.AppToken)
		} else {
			source.SecretsText += fmt.Sprintf("%s=%s\n", names.Telegram, bot.Token)
		}
	}
	var err error
	f.config, err = source.Parse(agents.Abilities())
	require.NoError(f.t, err)
	if f.board != nil {
		f.board.Configure(f.config)
	}
}

// run starts a switchboard in place of the last one.
func (f *fixture) run() {
	f.stop()
	f.board = switchboard.New(switchboard.Options{
		Store: f.db, Exchange: exchange.New(f.db), Queues: f, Turns: &f.turns, Home: f.home, Log: slog.New(slog.NewTextHandler(f, nil)),
		WhyWaiting: f.whyWaiting, Execute: f.execute, AskRouter: f.askRouter, Timing: f.timing,
		Now: func() time.Time { return time.Now().Add(time.Duration(f.slept.Load())) },
		Open: func(settings config.Bot) chat.Bot {
			bot := chats.Open(settings)
			if onSlack, is := bot.(*slack.Bot); is {
				onSlack.PingLimit = 3 * time.Second
			}
			if f.wrap != nil {
				return f.wrap(bot)
			}
			return bot
		},
	})
	f.board.Configure(f.config)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	board := f.board
	running.Go(func() { board.Run(ctx) })
	f.stop = func() {
		cancel()
		running.Wait()
	}
}

// start is run, and then waits until each bot is connected.
func (f *fixture) start() {
	f.run()
	for _, name := range []string{"pm", "cto", "ops"} {
		f.await(name+" is connected", func() bool {
			bots, _ := f.status(name)
			return bots[0].State == chat.Connected
		})
	}
}

// Write takes the switchboard's log.
func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(line)
}

func (f *fixture) logged() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.String()
}

func (f *fixture) whyWaiting(name string) (string, bool) { return name + " is asleep", false }

// Reword and Cancel play a persona's loop, which changes a message only while that is queued.
func (f *fixture) Reword(ctx context.Context, name string, reword persona.RewordAsked) (bool, error) {
	return f.applyIfQueued(ctx, name, reword.ID, persona.Reworded(reword))
}

func (f *fixture) Cancel(ctx context.Context, name string, cancel persona.CancelAsked) (bool, error) {
	outcome := message.Outcome{State: message.Cancelled, Reason: cancel.Reason, NoNotice: true}
	return f.applyIfQueued(ctx, name, cancel.ID, persona.Finished{ID: cancel.ID, Outcome: outcome})
}

func (f *fixture) applyIfQueued(ctx context.Context, name string, id message.ID, effect persona.Effect) (bool, error) {
	m, err := f.db.Message(ctx, id)
	if err != nil || m.State != message.Queued {
		return false, err
	}
	return true, f.db.Commit(ctx, time.Now(), name, &store.Checkpoint{}, []persona.Effect{effect}, nil)
}

func (f *fixture) execute(_ context.Context, given command.Command) string {
	return fmt.Sprintf("obeyed %s for %s %s", given.Verb, given.Persona(), given.Reply.Value())
}

func (f *fixture) askRouter(_ context.Context, _ config.Persona, _ []config.Persona, text string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.choose == nil {
		return "", errors.New("no model")
	}
	return f.choose(text)
}

func (f *fixture) await(what string, holds func() bool) {
	f.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		require.Less(f.t, time.Since(start), patience, "gave up waiting until %s", what)
	}
}

// status returns the states of a persona's bots, and its warnings by their codes without the service's prefix.
func (f *fixture) status(name string) ([]chat.Status, map[string]string) {
	p, _ := f.config.Persona(name)
	bots, warnings := f.board.Status(p)
	texts := map[string]string{}
	for _, warning := range warnings {
		texts[strings.TrimPrefix(string(warning.Code), string(f.service)+"_")] = warning.Text
	}
	return bots, texts
}

func (f *fixture) warning(name, code string) string {
	_, warnings := f.status(name)
	return warnings[code]
}

func (f *fixture) awaitWarning(name, code string) (text string) {
	f.t.Helper()
	f.await(name+" warns of "+code, func() bool {
		text = f.warning(name, code)
		return text != ""
	})
	return text
}

func (f *fixture) messages() []message.Message {
	all, err := f.db.Latest(context.Background(), "", 0)
	require.NoError(f.t, err)
	return all
}

// receivers returns the personas that got a message with the text, once for each time.
func (f *fixture) receivers(text string) (names []string) {
	for _, m := range f.messages() {
		if strings.Contains(m.Text, text) {
			names = append(names, m.To)
		}
	}
	return names
}

func (f *fixture) awaitMessage(to, text string) message.Message {
	f.t.Helper()
	var all []message.Message
	wanted := func(m message.Message) bool { return m.To == to && strings.Contains(m.Text, text) }
	f.await(to+" has "+text, func() bool {
		all = f.messages()
		return slices.ContainsFunc(all, wanted)
	})
	return all[slices.IndexFunc(all, wanted)]
}

// drain returns when each bot has dealt with all that has been said in a channel and in the owner's direct messages. It
// sends each bot a marked message in both places, which is routed after everything before it.
func (f *fixture) drain(channel string, bots ...fakechat.Bot) {
	f.t.Helper()
	for _, bot := range bots {
		for _, where := range []string{f.Direct(f.owner, bot), channel} {
			mark := "mark-" + string(message.NewID())
			f.Say(fakechat.Saying{User: f.owner, Channel: where, Text: "!" + bot.Name + " " + mark})
			f.awaitMessage(bot.Name, mark)
		}
	}
}

func (f *fixture) apply(m message.Message, effects ...persona.Effect) {
	require.NoError(f.t, f.db.Commit(f.t.Context(), time.Now(), m.To, &store.Checkpoint{}, effects, nil))
}

func (f *fixture) answer(m message.Message, text string) {
	f.apply(m, persona.Finished{ID: m.ID, Outcome: message.Answer(text)})
}

// dm has the owner write to a bot, and returns the message that its persona got, and its id in the chat.
func (f *fixture) dm(bot fakechat.Bot, text string) (message.Message, string) {
	f.t.Helper()
	id := f.Say(fakechat.Saying{User: f.owner, Channel: f.Direct(f.owner, bot), Text: text})
	return f.awaitMessage(bot.Name, text), id
}

// newThread returns a place in the channel whose messages belong together.
func (f *fixture) newThread() string {
	if telegram, is := f.Chat.(*fakechat.Telegram); is {
		return telegram.AddTopic(f.channel)
	}
	return f.Say(fakechat.Saying{User: f.stranger, Channel: f.channel, Text: "a stranger's opening"})
}

func (f *fixture) posts(text string) []fakechat.Post {
	return slices.DeleteFunc(f.Posts(), func(post fakechat.Post) bool { return !strings.Contains(post.Text, text) })
}

func (f *fixture) awaitPost(text string) fakechat.Post {
	f.t.Helper()
	f.await("there is a post of "+text, func() bool { return len(f.posts(text)) > 0 })
	return f.posts(text)[0]
}

// awaitQuiet waits until the bots have nothing left to post.
func (f *fixture) awaitQuiet() {
	f.t.Helper()
	f.await("nothing is left to post", func() bool {
		left, err := f.db.PendingPosts(f.t.Context())
		return err == nil && len(left) == 0
	})
}

// failPosts gives the next posts these faults, and lets the later ones through.
func (f *fixture) failPosts(faults ...fakechat.Fault) {
	var tries atomic.Int64
	f.Intercept(func(call fakechat.Call) fakechat.Fault {
		if isPost(call) {
			try := int(tries.Add(1))
			if try <= len(faults) {
				return faults[try-1]
			}
		}
		return fakechat.Fault{}
	})
}

func isPost(call fakechat.Call) bool {
	return call.Method == "chat.postMessage" || call.Method == "sendMessage"
}

// voiceNote returns a recording whose content is the words themselves.
func voiceNote(words string) fakechat.File {
	return fakechat.File{Name: "audio_message.m4a", Type: "audio/mp4", Content: []byte(words), Voice: true}
}

// holdTranscriptions sets a transcribe command that prints "at last", but only once release has been called.
func (f *fixture) holdTranscriptions() (release func()) {
	gate := filepath.Join(f.t.TempDir(), "gate")
	f.configure(settings{top: fmt.Sprintf("transcribe = ['sh', '-c', 'until [ -e \"$0\" ]; do sleep 0.05; done; echo at last', %q]", gate)})
	return func() { require.NoError(f.t, os.WriteFile(gate, nil, 0o600)) }
}

// write makes a temporary file, and returns its path.
func (f *fixture) write(name, text string) string {
	path := filepath.Join(f.t.TempDir(), name)
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}
