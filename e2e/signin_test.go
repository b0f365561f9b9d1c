package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/testkit/fakechat"
)

const signInCommand = "mcp login"

// needingSignIn brings up pm, whose messages wait for a sign-in to the server "notes".
func (r *room) needingSignIn() *fakemcp.Server {
	w := r.w
	notes := w.mcp(fakemcp.Options{SignIn: true})
	r.storeTokens()
	w.write(filepath.Join(w.Project, "own.json"), mcpFile(remote("notes", notes)))
	w.configureWith(`alert_delay = "1s"`, r.table(), w.persona("pm", `tools = { mcp_config = "own.json", require = ["notes"], allow = ["ping"] }`))
	w.run("up")
	w.awaitServer("pm", "notes", agent.NeedsAuth)
	r.awaitConnected("pm")
	return notes
}

// askForLink sends a command, and returns the post that follows with its link.
func (r *room) askForLink(command string) (fakechat.Post, string) {
	const label = "Sign in to 127.0.0.1"
	before := len(r.posts(label))
	r.command(r.owner, "pm", command)
	r.w.await("there is a new link", func() bool { return len(r.posts(label)) > before })
	post := r.posts(label)[before]
	raw := html.UnescapeString(strings.ReplaceAll(post.Raw, `\u0026`, "&"))
	return post, regexp.MustCompile(`http://127[^"]+`).FindString(raw)
}

// approveOnPhone opens a link as a browser on another machine does, and returns the address at which that stops.
func (w *world) approveOnPhone(link string) string {
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, link, nil)
	require.NoError(w.t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(w.t, err)
	require.NoError(w.t, response.Body.Close())
	return response.Header.Get("Location")
}

func (w *world) queryValue(address, name string) string {
	parsed, err := url.Parse(address)
	require.NoError(w.t, err)
	require.NotEmpty(w.t, parsed.Query().Get(name))
	return parsed.Query().Get(name)
}

func TestASignInFromAPhoneLetsAWaitingMessageThroughAndLeavesNoTrace(t *testing.T) {
	onBothChats(t, func(t *testing.T, w *world, r *room) {
		notes := r.needingSignIn()
		pid := w.status("pm").PID
		r.dm("pm", "TOOL mcp__notes__ping {}")
		assert.Contains(t, r.awaitPost("needs a sign-in").Text, "!login pm notes")

		r.Say(fakechat.Saying{User: r.owner, Channel: r.channel, Text: "!login notes", Mentions: []fakechat.Bot{r.bots["pm"]}})
		r.awaitPost("only in your direct messages")
		r.command(r.guest, "pm", "!login notes")
		r.awaitPost("Only an owner")
		r.command(r.owner, "pm", "!login Claude")
		assert.Contains(t, r.awaitPost("never relays").Text, "/login")
		r.command(r.owner, "pm", "!login nots")
		r.awaitPost(`pm has no MCP server "nots"; it has: notes`)

		post, link := r.askForLink("!login Notes")
		assert.Zero(t, notes.Authorisations(), "nothing has fetched the link")
		redirect := w.approveOnPhone(link)
		reply := fakechat.Saying{User: r.owner, Channel: post.Channel, Thread: post.Thread}
		if post.Thread == "" {
			reply.Thread = r.Thread(post.Channel, post.ID)
		}
		say := func(text string) string {
			reply.Text = text
			return r.Say(reply)
		}
		say(link)
		r.awaitPost("That is the link itself")
		pasted := say("여기요 (" + redirect + ")입니다. Thanks!")
		r.awaitPost("pm is connected to notes")
		r.awaitPost("ran ping")
		assert.Equal(t, pid, w.status("pm").PID)
		assert.Zero(t, w.countProcesses(signInCommand))

		r.Edit(post.Channel, pasted, "again: "+redirect)
		w.kill(w.watchdogPID())
		say(redirect)
		w.ok("up")
		r.awaitPost("No sign-in waits for that address")
		say("about that\nSAY seen")
		r.awaitPost("seen")
		assert.Contains(t, w.awaitTurn("SAY seen").Turn().Prompt, "a sign-in address, left out")
		assert.Len(t, r.posts("No sign-in waits"), 1)
		assert.Equal(t, 1, notes.Authorisations())
		w.checkNowhere(w.queryValue(redirect, "code"), w.queryValue(link, "state"), w.queryValue(link, "code_challenge"))
	})
}

func TestASignInThatFailsOrIsLeftLeavesNoProcess(t *testing.T) {
	w := newWorld(t)
	r, _ := w.telegram("pm")
	r.needingSignIn()
	awaitSignInEnded := func() { w.await("the sign-in has ended", func() bool { return w.countProcesses(signInCommand) == 0 }) }

	_, replaced := r.askForLink("!login notes")
	_, link := r.askForLink("!login pm notes")
	w.await("only the newer sign-in runs", func() bool { return w.countProcesses(signInCommand) == 1 })
	r.command(r.owner, "pm", w.approveOnPhone(replaced))
	r.awaitPost("from another sign-in")
	r.command(r.owner, "pm", strings.Replace(w.approveOnPhone(link), "code=", "code=WRONGCODE", 1))
	assert.Contains(t, r.awaitPost("did not finish: the agent said").Text, "!login pm notes")
	awaitSignInEnded()
	w.checkNowhere("WRONGCODE", w.queryValue(link, "state"), w.queryValue(replaced, "state"))

	r.askForLink("!login notes")
	w.kill(w.watchdogPID())
	awaitSignInEnded()
}

func TestASenderHearsOfALostLoginWithinSecondsAndIsAnsweredLater(t *testing.T) {
	t.Parallel()
	// Claude Code shows words of its own in place of an error that is too long for a line.
	for way, refusal := range map[agent.Way]string{agent.ByMod: "Invalid bearer token.", agent.ByKeys: strings.Repeat("No such token. ", 30)} {
		t.Run(string(way), func(t *testing.T) {
			w := newWorld(t)
			w.way = way
			r, _ := w.telegram("pm")
			r.storeTokens()
			w.configure(r.table(), w.persona("pm"))
			w.ok("up")
			var toRefuse, refused atomic.Int32
			w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
				if !strings.Contains(request.Turn().Prompt, "SAY ") || toRefuse.Add(-1) < 0 {
					return scripted.Reply{}, false
				}
				refused.Add(1)
				return scripted.Reply{Status: http.StatusUnauthorized, Text: refusal}, true
			})

			toRefuse.Store(2) // as for a token that Claude Code renews
			r.dm("pm", "SAY renewed")
			r.awaitPost("renewed")
			assert.NotContains(t, w.ok("logs"), "not logged in")

			refused.Store(0)
			toRefuse.Store(1000)
			r.dm("pm", "SAY at last")
			r.awaitPost("waiting because pm is not logged in")
			assert.Less(t, refused.Load(), int32(10), "Claude Code itself gives up after 11 requests, in three minutes")
			assert.Regexp(t, "401 Invalid bearer token|Authentication failed", w.awaitWarning("pm", "login"))
			toRefuse.Store(0)
			w.run("up")
			r.awaitPost("at last")
			w.await("the warning has cleared", func() bool { return warningOf(w.status("pm"), "login") == "" })
			assert.Len(t, r.posts("at last"), 1)
			assert.Empty(t, r.posts("the model failed"))
		})
	}
}

func TestAnExpiringLoginIsOneSilentAlertInTheQuietHoursAsIsAReport(t *testing.T) {
	w := newWorld(t)
	r, _ := w.telegram("pm", "cto")
	r.storeTokens()
	r.command(r.owner, "pm", "!help")
	w.subscribe("max", "{}")
	w.storeLogin(60 * time.Hour)
	now := time.Now().UTC()
	top := fmt.Sprintf("timezone = 'UTC'\nalert_delay = '1s'\nquiet_hours = '%s-%s'", now.Add(-time.Hour).Format("15:04"), now.Add(time.Hour).Format("15:04"))
	w.configureWith(top, r.table(), w.persona("pm", subscribed), w.persona("cto", subscribed), jobTable("pm", "night", "0 0 1 1 *", `prompt = "SAY night figures"`))
	w.ok("up")
	assert.Contains(t, w.awaitWarning("pm", "login_expiring"), "/login")
	w.awaitWarning("cto", "login_expiring")
	assert.True(t, r.awaitPost("Your login expires in 3 days").Silent)
	w.ok("jobs", "run", "pm", "night")
	assert.True(t, r.awaitPost("night figures").Silent)
	r.dm("pm", "SAY wide awake")
	assert.False(t, r.awaitPost("wide awake").Silent)

	w.storeLogin(365 * 24 * time.Hour)
	w.ok("restart", "pm")
	w.await("the warning has ended", func() bool { return warningOf(w.status("pm"), "login_expiring") == "" })
	assert.Len(t, r.posts("Your login expires"), 1)
}
