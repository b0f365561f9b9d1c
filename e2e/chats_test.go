package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	r.owner, r.guest, r.stranger = r.AddUser("Owner"), r.AddUser("Guest"), r.AddUser("Stranger")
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

// table is the service's settings, with the people in it.
func (r *room) table(keys ...string) string {
	return r.bareTable(append(keys, fmt.Sprintf("owners = [%q]\nguests = [%q]", r.owner, r.guest))...)
}

func (r *room) bareTable(keys ...string) string {
	return fmt.Sprintf("[%s]\napi_url = %q\n%s\n", r.service, r.URL(), strings.Join(keys, "\n"))
}

func (r *room) storeTokens() {
	text := r.w.read(r.w.Home.Secrets())
	for name, bot := range r.bots {
		if names := config.TokensOf(name); r.service == place.Slack {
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

func (r *room) posts(text string) []fakechat.Post {
	return slices.DeleteFunc(r.Posts(), func(post fakechat.Post) bool { return !strings.Contains(post.Text, text) })
}

func (r *room) awaitPost(text string) fakechat.Post {
	r.w.t.Helper()
	r.w.await("there is a post of "+text, func() bool { return len(r.posts(text)) > 0 })
	return r.posts(text)[0]
}

// checkTokensAreSecret looks in each file that Pantheon writes, each command line and each model request.
func (r *room) checkTokensAreSecret() {
	w := r.w
	texts := map[string]string{"a command line": strings.Join(w.commandLines(), "\n"), "the status": w.run("status", "--json").stdout}
	for _, request := range w.Model.Requests() {
		texts["a model request"] += request.Text()
	}
	_ = filepath.WalkDir(string(w.Home), func(path string, entry fs.DirEntry, err error) error {
		if path == w.Home.Agents() {
			return fs.SkipDir // it has the agent's own program
		}
		if err == nil && entry.Type().IsRegular() && path != w.Home.Secrets() && entry.Name() != ".env" {
			texts[path] = w.read(path)
		}
		return nil
	})
	for where, text := range texts {
		for _, bot := range r.bots {
			assert.False(w.t, strings.Contains(text, bot.Token) || bot.AppToken != "" && strings.Contains(text, bot.AppToken), "a token is in %s", where)
		}
	}
}

func TestAPersonaPostsOnlyAsItselfAndFromItsOwnFolders(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"))
	w.ok("up")
	to := "slack:" + slack.channel

	w.ok("post", "--as", "pm", to, "- **from** a script")
	assert.Equal(t, []string{"from"}, slack.awaitPost("from a script").Bold)
	assert.Zero(t, w.runWith("to the owner", "post", "--as", "pm", "slack", "-").status)
	assert.Equal(t, slack.Direct(slack.owner, slack.bots["pm"]), slack.awaitPost("to the owner").Channel)
	for want, args := range map[string][]string{
		"with --as NAME":          {to, "hi"},
		"is no place":             {"--as", "pm", "#general", "hi"},
		"pantheon telegram setup": {"--as", "pm", "telegram:1", "hi"},
		"the message is empty":    {"--as", "pm", to},
		"no such file":            {"--as", "pm", to, "--file", "missing"},
	} {
		refused := w.run(append([]string{"post"}, args...)...)
		assert.Equal(t, 2, refused.status, want)
		assert.Contains(t, refused.stderr, want)
	}
	refused := w.run("post", "--as", "pm", "slack:"+slack.AddChannel("elsewhere"), "hi")
	assert.Equal(t, 1, refused.status)
	assert.Contains(t, refused.stderr, "invite the bot")

	w.write(filepath.Join(w.Project, "figures.csv"), "1,2")
	require.NoError(t, os.Symlink(w.Home.Secrets(), filepath.Join(w.Project, "link")))
	w.ask("pm", "RUN pantheon post "+to+" 'the figures' --file figures.csv")
	assert.Equal(t, "1,2", string(slack.Posts()[len(slack.Posts())-1].File.Content))
	assert.Contains(t, w.ask("pm", "RUN pantheon post "+to+" --file link"), "outside pm's folders")
	assert.Contains(t, w.ask("pm", "RUN pantheon post --as cto "+to+" hi"), "only as itself")
	w.Env = append(w.Env, "PANTHEON_PERSONA=pm")
	assert.Contains(t, w.run("pair").stderr, "a persona cannot pair")
	w.Env = w.Env[:len(w.Env)-1]
	assert.Len(t, slack.Posts(), 4)
}
