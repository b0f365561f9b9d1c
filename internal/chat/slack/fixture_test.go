package slack

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/message/place"
	"pantheon/internal/testkit/fakechat"
)

const day = 24 * time.Hour

// workspace is a fake Slack with a person, and a channel that the bot joined a month ago.
type workspace struct {
	*fakechat.Slack
	t             *testing.T
	account       fakechat.Bot
	bot           *Bot
	user, channel string
}

func startWorkspace(t *testing.T) *workspace {
	t.Helper()
	fake, err := fakechat.StartSlack()
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	t.Cleanup(func() { assert.Empty(t, fake.Violations()) })
	w := &workspace{Slack: fake, t: t, account: fake.AddBot("pm"), user: fake.AddUser("owner")}
	fake.Mute(true)
	fake.Backdate(30 * day)
	w.channel = fake.AddChannel("general", w.account)
	fake.Backdate(0)
	w.restart()
	return w
}

// restart replaces the bot by one that remembers nothing.
func (w *workspace) restart() {
	w.bot = New(config.Bot{APIURL: strings.TrimSuffix(w.URL(), "/"), Token: w.account.Token, AppToken: w.account.AppToken})
	_, err := w.bot.Identify(w.t.Context())
	require.NoError(w.t, err)
}

func (w *workspace) say(thread, text string) string {
	return w.Say(fakechat.Saying{User: w.user, Channel: w.channel, Thread: thread, Text: text})
}

func (w *workspace) thread(ts string) place.Place {
	return place.Place{Service: place.Slack, Channel: w.channel, Thread: ts}
}

func (w *workspace) countCalls(method string) (calls int) {
	for _, call := range w.Calls() {
		if call.Method == method {
			calls++
		}
	}
	return calls
}

// failOnce has the next call of a method fail.
func (w *workspace) failOnce(method string, fault fakechat.Fault) {
	var failed atomic.Bool
	w.Intercept(func(call fakechat.Call) fakechat.Fault {
		if call.Method == method && !failed.Swap(true) {
			return fault
		}
		return fakechat.Fault{}
	})
}

// inbox is a chat.Listener that keeps what it receives.
type inbox struct {
	connected chan struct{}
	received  chan chat.Inbound
}

func (i inbox) Connected(bool)              { close(i.connected) }
func (inbox) GroupChanged(chat.Group) error { return nil }

func (i inbox) Receive(inbound chat.Inbound) error {
	i.received <- inbound
	return nil
}

// listen connects the bot, and returns a function that waits for what it receives next.
func (w *workspace) listen() func() chat.Inbound {
	const patience = 10 * time.Second
	ctx, cancel := context.WithCancel(w.t.Context())
	in := inbox{make(chan struct{}), make(chan chat.Inbound, 100)}
	var running sync.WaitGroup
	running.Go(func() { _ = w.bot.Listen(ctx, in) })
	w.t.Cleanup(running.Wait)
	w.t.Cleanup(cancel)
	select {
	case <-in.connected:
	case <-time.After(patience):
		w.t.Fatal("the bot did not connect")
	}
	w.Mute(false)
	return func() chat.Inbound {
		select {
		case inbound := <-in.received:
			return inbound
		case <-time.After(patience):
			w.t.Fatal("nothing arrived")
			return chat.Inbound{}
		}
	}
}
