package claude_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/agent/claude"
	"pantheon/internal/config"
)

const (
	rule       = "\x1b[38;5;244m────────────\x1b[39m\n"
	mark       = "❯\u00a0"
	cursor     = "\x1b[7m \x1b[0m"
	shortPaste = "[pantheon ab12 | from me]\nhello 세상\n[end ab12]"
	longPaste  = "[pantheon ab12 | from me]\n1\n2\n[end ab12]"
)

func readScreen(t *testing.T, status string, session agent.Session, screen string, at agent.Cursor) agent.View {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "sessions"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sessions", "7.json"), []byte(`{"status":"`+status+`"}`), 0o600))
	session.PID = 7
	session.Env = config.Variables{"CLAUDE_CONFIG_DIR": dir}
	return claude.Agent{}.ReadScreen(session, agent.Capture{Text: screen, Cursor: at})
}

func TestWhatTheBoxHolds(t *testing.T) {
	shown := mark + strings.ReplaceAll(shortPaste, "\n", "\n  ")
	for name, c := range map[string]struct {
		box, pasted string
		want        agent.Box
	}{
		"nothing":                  {mark + cursor, shortPaste, agent.Empty},
		"a suggestion":             {mark + "\x1b[7mr\x1b[0;2mun the tests\x1b[0m", shortPaste, agent.Empty},
		"a draft, cursor at start": {mark + "\x1b[7mr\x1b[0mun the tests", shortPaste, agent.Draft},
		"one letter":               {mark + "\x1b[7mr\x1b[0m", shortPaste, agent.Draft},
		"coloured text":            {mark + "\x1b[38;2;2;7;2mtext\x1b[39m", shortPaste, agent.Draft},
		"blank lines":              {mark + "\n  ", shortPaste, agent.Draft},
		"a shell command":          {"!\u00a0ls", shortPaste, agent.Draft},
		"the paste":                {shown, shortPaste, agent.Own},
		"the paste, wrapped":       {strings.Replace(shown, "hello ", "hel\n  lo ", 1), shortPaste, agent.Own},
		"text before the paste":    {strings.Replace(shown, "[", "so [", 1), shortPaste, agent.Edited},
		"text after the paste":     {shown + "?", shortPaste, agent.Edited},
		"text inside the paste":    {strings.Replace(shown, "세상", "세상아", 1), shortPaste, agent.Edited},
		"a word taken out":         {strings.Replace(shown, "hello", "", 1), shortPaste, agent.Edited},
		"the paste in shell mode":  {strings.Replace(shown, "❯", "!", 1), shortPaste, agent.Draft},
		"a collapsed paste":        {mark + "[Pasted text #4 +3 lines]", longPaste, agent.Own},
		"with a word":              {mark + "hm [Pasted text #4 +3 lines]", longPaste, agent.Edited},
		"another collapsed paste":  {mark + "[Pasted text #4 +9 lines]", longPaste, agent.Draft},
	} {
		view := readScreen(t, "idle", agent.Session{Pasted: c.pasted}, "❯ earlier\n"+rule+c.box+"\n"+rule+"  footer", agent.Cursor{X: 2, Y: 2})
		assert.Equal(t, agent.Prompt, view.Screen, name)
		assert.Equal(t, c.want, view.Box, name)
	}
}

func TestABackgroundTaskAloneIsNotBusy(t *testing.T) {
	for _, c := range []struct {
		status, mark string
		background   bool
		want         agent.Activity
	}{
		{"busy", mark, true, agent.Idle},
		{"busy", "\x1b[38;5;246m" + mark, true, agent.Busy},
		{"busy", mark, false, agent.Busy},
		{"shell", mark, true, agent.Idle},
		{"waiting", mark, false, agent.Waiting},
		{"something new", "\x1b[37m" + mark, false, agent.Busy},
	} {
		view := readScreen(t, c.status, agent.Session{Background: c.background}, rule+c.mark+"\n"+rule, agent.Cursor{X: 2, Y: 1})
		assert.Equal(t, c.want, view.Activity, c)
	}
}

func TestTheConversationCannotPassForAPromptOrAQuestion(t *testing.T) {
	quoted := "● Accessing workspace:\n  ❯ Yes, I trust this folder\n" + rule + mark + "\n" + rule
	view := readScreen(t, "", agent.Session{}, quoted+rule+" Bash command\n ❯ 1. Yes\n   2. No\n Esc to cancel", agent.Cursor{X: 1, Y: 7})
	assert.Equal(t, agent.Dialog, view.Screen)
	assert.Equal(t, "Bash command", view.Title)
	assert.Equal(t, agent.NoStartupDialog, view.StartupDialog)
	assert.Equal(t, agent.Unrecognised, readScreen(t, "", agent.Session{}, "", agent.Cursor{}).Screen)
}

func TestEscapeLeavesOrdinaryTextAlone(t *testing.T) {
	for text, want := range map[string]string{
		"mail a@b.org about x.png today": "mail a@b.org about x.png today",
		"@a and\n@b":                     "\\@a and\n\\@b",
		"/a.PNG /b.jpg'\nend":            "/a.PNG (path) /b.jpg' (path)\nend",
	} {
		assert.Equal(t, want, claude.Agent{}.Escape(text))
	}
}

func TestADialogIsKnownByItsOptionsWhateverItsTitle(t *testing.T) {
	dialog := func(options string) agent.View {
		return readScreen(t, "waiting", agent.Session{}, rule+" Next year's title\n\n"+options+"\n\n enter to confirm · esc to cancel", agent.Cursor{})
	}
	trust := dialog(" ❯ No, exit\n   Yes, I trust this folder")
	assert.Equal(t, agent.TrustWorkspace, trust.StartupDialog)
	assert.Equal(t, []string{"Down"}, claude.Agent{}.Keys(agent.Agree, trust))
	assert.Equal(t, agent.NoStartupDialog, dialog(" New terms apply\n ❯ Yes, I accept\n   No, exit").StartupDialog)

	for _, options := range []string{
		"   1. Resume\n ❯ 2. Start a new conversation  Claude can look this one up",
		" ❯ 1. Resume from summary (recommended)\n   2. Resume full session as-is\n   3. Don't ask me again",
		" ❯ Yes, try it\n   Not now",
		" ❯ 1. Yes, set auto mode as my default permission mode\n   2. No, keep accept edits",
		" ❯ 1. Yes, install\n   2. No\n   3. No, and don't show plugin installation hints again",
		" ❯ 1. Switch to usage credits\n   2. Stop",
	} {
		view := dialog(options)
		assert.True(t, view.Offer, options)
		assert.Equal(t, []string{"Escape"}, claude.Agent{}.Keys(agent.Leave, view), options)
	}
	assert.False(t, dialog("   Upgrade your plan\n ❯ 1. Yes\n   2. No").Offer)
}

func TestAStatusLineCannotPassForTheFooter(t *testing.T) {
	below := func(rows string) agent.View {
		return readScreen(t, "idle", agent.Session{}, rule+mark+"\n"+rule+rows, agent.Cursor{X: 2, Y: 1})
	}
	const footer, agents = "  ⏵⏵ accept edits on\n", "\n  ◯ main\n  ● general-purpose  helper"
	for _, statusLine := range []string{"  ◯ main\n", "  ◯ main\n  ● 3 changed\n", "  esc to interrupt\n"} {
		view := below(statusLine + footer)
		assert.Equal(t, agent.Prompt, view.Screen, statusLine)
		assert.Equal(t, agent.Idle, view.Activity, statusLine)
	}
	assert.Equal(t, agent.Dialog, below(footer+agents).Screen)
	assert.Equal(t, agent.Dialog, below(agents).Screen)
}
