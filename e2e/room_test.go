package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/message/place"
	"pantheon/internal/testkit/fakechat"
)

// room is a fake chat service with an owner, a guest, a stranger, and a bot for each persona in one channel.
type room struct {
	fakechat.Chat
	w                      *world
	service                place.Service
	bots                   map[string]fakechat.Bot
	owner, guest, stranger string
	channel                string
}

func (w *world) slack(personas ...string) (*room, *fakechat.Slack) {
	slack, err := fakechat.StartSlack()
	require.NoError(w.t, err)
	return w.room(place.Slack, slack, personas), slack
}

func (w *world) telegram(personas ...string) (*room, *fakechat.Telegram) {
	telegram, err := fakechat.StartTelegram()
	require.NoError(w.t, err)
	return w.room(place.Telegram, telegram, personas), telegram
}

func (w *world) room(service place.Service, fake fakechat.Chat, personas []string) *room {
	r := &room{Chat: fake, w: w, service: service, bots: map[string]fakechat.Bot{}}
	r.owner = r.AddUser("Owner")
	r.guest = r.AddUser("Guest")
	r.stranger = r.AddUser("Stranger")
	var members []fakechat.Bot
	for _, name := range personas {
		r.bots[name] = r.AddBot(name)
		members = append(members, r.bots[name])
	}
	r.channel = r.AddChannel("general", members...)
	w.t.Cleanup(func() {
		r.checkTokensAreSecret()
		assert.Empty(w.t, r.Violations())
		if w.t.Failed() {
			w.t.Logf("posts: %+v", r.Posts())
		}
		r.Close()
	})
	return r
}

// table returns the service's table for pantheon.toml, with the owner and the guest.
func (r *room) table(keys ...string) string {
	return r.bareTable(append(keys, fmt.Sprintf("owners = [%q]\nguests = [%q]", r.owner, r.guest))...)
}

// bareTable returns the service's table for pantheon.toml, without any people.
func (r *room) bareTable(keys ...string) string {
	return fmt.Sprintf("[%s]\napi_url = %q\n%s\n", r.service, r.URL(), strings.Join(keys, "\n"))
}

// storeTokens adds the bots' tokens to the home's secrets.
func (r *room) storeTokens() {
	text := r.w.read(r.w.Home.Secrets())
	for name, bot := range r.bots {
		names := config.TokensOf(name)
		if r.service == place.Slack {
			text += fmt.Sprintf("%s=%s\n%s=%s\n", names.SlackBot, bot.Token, names.SlackApp, bot.AppToken)
		} else {
			text += fmt.Sprintf("%s=%s\n", names.Telegram, bot.Token)
		}
	}
	r.w.write(r.w.Home.Secrets(), text)
}

func (r *room) awaitConnected(personas ...string) {
	r.w.t.Helper()
	for _, name := range personas {
		r.w.await(name+" is connected", func() bool {
			return slices.ContainsFunc(r.w.status(name).Chats, func(bot chat.Status) bool { return bot.Service == r.service && bot.State == chat.Connected })
		})
	}
}

// dm writes to a persona as the owner. The first line is there so that a directive can begin the second.
func (r *room) dm(to string, lines ...string) string {
	return r.Say(fakechat.Saying{User: r.owner, Channel: r.Direct(r.owner, r.bots[to]), Text: "hello\n" + strings.Join(lines, "\n")})
}

// posts returns the bots' posts that contain text.
func (r *room) posts(text string) []fakechat.Post {
	return slices.DeleteFunc(r.Posts(), func(post fakechat.Post) bool { return !strings.Contains(post.Text, text) })
}

func (r *room) awaitPost(text string) fakechat.Post {
	r.w.t.Helper()
	r.w.await("there is a post of "+text, func() bool { return len(r.posts(text)) > 0 })
	return r.posts(text)[0]
}

// command writes exactly text to a persona, in the user's direct messages.
func (r *room) command(user, to, text string) {
	r.Say(fakechat.Saying{User: user, Channel: r.Direct(user, r.bots[to]), Text: text})
}

// answered writes to pm, and returns the next post that contains answer.
func (r *room) answered(user, text, answer string) fakechat.Post {
	r.w.t.Helper()
	seen := len(r.posts(answer))
	r.command(user, "pm", text)
	r.w.await(text+" is answered with "+answer, func() bool { return len(r.posts(answer)) > seen })
	return r.posts(answer)[seen]
}

// menuOf returns the names in the last command menu that a bot has sent.
func (r *room) menuOf(bot string) string {
	var names []string
	for _, call := range r.Calls() {
		if call.Bot != bot || call.Method != "setMyCommands" {
			continue
		}
		names = nil
		for _, entry := range decode[[]struct{ Command string }](r.w, call.Args.Get("commands")) {
			names = append(names, entry.Command)
		}
	}
	return strings.Join(names, " ")
}

func (r *room) awaitButtons(text string) fakechat.Post {
	r.w.t.Helper()
	var open []fakechat.Post
	r.w.await("there are buttons under "+text, func() bool {
		open = slices.DeleteFunc(r.posts(text), func(post fakechat.Post) bool { return len(post.Buttons) == 0 })
		return len(open) > 0
	})
	return open[0]
}

// up starts personas that have a bot in the room, and returns when those are connected.
func (r *room) up(personas ...string) {
	r.storeTokens()
	tables := []string{r.table()}
	for _, name := range personas {
		tables = append(tables, r.w.persona(name))
	}
	r.w.configure(tables...)
	r.w.ok("up")
	r.awaitConnected(personas...)
}

// upWith starts the persona pm with more keys in its table.
func (r *room) upWith(keys ...string) {
	r.storeTokens()
	r.w.configure(r.table(), r.w.persona("pm", keys...))
	r.w.ok("up")
	r.awaitConnected("pm")
}

// onBothChats runs a test on Slack and on Telegram, each with a bot for pm. The test starts pm.
func onBothChats(t *testing.T, test func(*testing.T, *world, *room)) {
	t.Parallel()
	t.Run("slack", func(t *testing.T) {
		w := newWorld(t)
		r, _ := w.slack("pm")
		test(t, w, r)
	})
	t.Run("telegram", func(t *testing.T) {
		w := newWorld(t)
		r, _ := w.telegram("pm")
		test(t, w, r)
	})
}
