package signin

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/message/place"
	"pantheon/internal/proc"
)

const (
	state       = "7fQaxOceaZBYIMUSiSZnmukiGyiQlkuhjLcazHU_J-g"
	testLink    = "https://id.example.com/authorize?redirect_uri=http%3A%2F%2Flocalhost%3A60233%2Fcallback&state=" + state
	testQuery   = "code=4%2Fab_c.d&state=" + state
	testAddress = "http://localhost:60233/callback?" + testQuery
)

var owner = Owner{Service: place.Telegram, User: "1"}

func TestARedirectIsTakenHoweverItIsPastedAndOnlyOnce(t *testing.T) {
	onSlack := strings.ReplaceAll(testAddress, "&", "&amp;")
	for _, pasted := range []string{
		testAddress,
		"here: " + testAddress + ". Thanks",
		"주소는" + testAddress + "입니다",
		"`" + testAddress + "`",
		"this page (" + testAddress + ")",
		"<" + onSlack + ">",
		"<" + onSlack + "|localhost:60233/callback?code=4%2Fab…>",
		strings.TrimPrefix(testAddress, "http://"),
		testQuery,
		"http://localhost:60233/callback?state=" + state + "&code=4%2Fab_c.d.",
		"https://elsewhere.example/?" + testQuery + "\x03\r",
		testLink + "\n" + testAddress,
	} {
		opened, err := linkIn("Visit:\r\n \x1b]8;;" + testLink + "\a")
		require.NoError(t, err)
		var redirects Redirects
		waiting := redirects.expect(owner, opened)
		assert.Contains(t, redirects.Take(Owner{Service: place.Telegram, User: "2"}, pasted), "No sign-in waits", pasted)
		require.Contains(t, redirects.Take(owner, pasted), "Finishing", pasted)
		assert.Equal(t, testAddress, opened.redirectWith(<-waiting.pasted), pasted)
		assert.Contains(t, redirects.Take(owner, pasted), "No sign-in waits", pasted)
		assert.NotRegexp(t, "7fQax|4%2Fab", Redact(pasted))
	}
}

func TestOtherAddressesStayAsTheyAre(t *testing.T) {
	for _, text := range []string{
		"see http://localhost:3000/users?code=7&state=open and <https://example.com/?a=1&amp;b=2|this>",
		"https://shop.example/callback?code=abc&state=xyz",
		"exit code=1 state=failed",
	} {
		assert.Equal(t, text, Redact(text))
		assert.Empty(t, new(Redirects).Take(owner, text))
	}
}

func TestOnlyAWholeLinkOfAServerIsRelayed(t *testing.T) {
	for _, output := range []string{testLink[:len(testLink)-5], "https://example.com/help\n"} {
		opened, err := linkIn(output)
		require.NoError(t, err)
		assert.Zero(t, opened)
	}
	for _, host := range []string{"claude.ai", "platform.Claude.com"} {
		_, err := linkIn(strings.Replace(testLink, "id.example.com", host, 1) + "\n")
		assert.ErrorIs(t, err, errAccountsSignIn)
	}
}

func TestTheWordsAfterLoginChooseAServerOrAnExplanation(t *testing.T) {
	servers := []control.Tool{{Server: "Notion", State: agent.NeedsAuth}, {Server: "mail", State: agent.Connected}, {Server: "gemini", State: agent.NeedsAuth}}
	for written, want := range map[string]choice{"`notion`": {server: "Notion", inSession: true}, "gemini": {server: "gemini", inSession: true}, "new": {server: "new"}} {
		got, err := choose("pm", written, servers, "Type /login")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for written, want := range map[string]string{"": "`!login pm Notion`", "Claude Code": "Type /login", "클로드": "Type /login", "mail": "needs no sign-in"} {
		got, err := choose("pm", written, servers, "Type /login")
		require.NoError(t, err)
		assert.Empty(t, got.server)
		assert.Contains(t, got.explanation, want)
	}
	_, err := choose("pm", "claude.ai Gmail", servers, "")
	assert.ErrorIs(t, err, errAccountsSignIn)
}

// stoppedPersonas have no session.
type stoppedPersonas struct {
	Personas
	settings *config.Config
}

func (p stoppedPersonas) Config() *config.Config { return p.settings }

func (stoppedPersonas) Tools() []control.Tool { return nil }

// The real agent cannot be made to leave a child behind, or to be waited for so briefly.
func TestAnAbandonedSignInEndsWithAllThatItHasStarted(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	script := fmt.Sprintf("#!/bin/sh\ntrap '' HUP\nsleep 600 &\necho $$ $! > %s/pids\necho '%s'\nwait\n", dir, testLink)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "agent"), []byte(script), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "own.json"), []byte(`{"mcpServers":{"notes":{"type":"http","url":"http://127.0.0.1:1"}}}`), 0o600))
	h := home.Home(dir)
	text := fmt.Sprintf("workspace = %q\n[personas.pm]\nharness = 'x'\ncommand = '%[1]s/agent'\ntools.mcp_config = 'own.json'", dir)
	settings, err := config.Source{Path: h.Config(), Text: text}.Parse(agents.Abilities())
	require.NoError(t, err)
	var posted string
	service := Service{
		Home: h, Log: slog.New(slog.DiscardHandler), Personas: stoppedPersonas{settings: settings}, Redirects: &Redirects{}, Patience: time.Millisecond,
		Post: func(_ context.Context, _ string, _ place.Place, text string) error {
			posted = text
			return nil
		},
	}

	_, err = service.SignIn(t.Context(), Request{Persona: "pm", Server: "notes", User: owner.User, Place: place.Place{Service: owner.Service}})
	require.ErrorContains(t, err, "no address was pasted in time. `!login pm notes` starts a new one")
	assert.Contains(t, posted, testLink)
	assert.Contains(t, service.Redirects.Take(owner, testAddress), "too late")
	pids, err := os.ReadFile(filepath.Join(dir, "pids"))
	require.NoError(t, err)
	fields := strings.Fields(string(pids))
	require.Len(t, fields, 2, "the agent and its child")
	for _, field := range fields {
		pid, err := strconv.Atoi(field)
		require.NoError(t, err)
		assert.Zero(t, proc.Identify(pid))
	}
}
