package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// inChat returns a keybindings.json with these bindings in the context Chat.
func inChat(bindings string) string {
	return `{"bindings":[{"context":"Chat","bindings":{` + bindings + `}}]}`
}

// sessionWith returns a session that was launched after keybindings.json was written, and that file's path.
func sessionWith(t *testing.T, content string) (agent.Session, string) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "keybindings.json")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return agent.Session{Env: config.Variables{"CLAUDE_CONFIG_DIR": dir}, LaunchedAt: time.Now().Add(time.Hour)}, path
}

func TestEachKeyFollowsTheUsersBindings(t *testing.T) {
	for _, c := range []struct {
		file   string
		action agent.Action
		want   string
	}{
		{"", agent.Submit, "Enter"},
		{inChat(`"enter":"chat:newline","ctrl+s":"chat:submit"`), agent.Submit, "C-x Enter"},
		{"\ufeff" + inChat(`"Return":"chat:newline",`+"\r\n"+`"Control+S":"chat:submit"`), agent.Stash, ""},
		{inChat(`"ctrl+s":"chat:submit","ctrl+q":"chat:stash"`), agent.Stash, "C-q"},
		{inChat(`"ctrl+s":null,"cmd+s":"chat:stash"`), agent.Stash, ""},
		{inChat(`"ctrl+s ctrl+k":"chat:undo"`), agent.Stash, ""},
		{inChat(`"enter":null,"ctrl+x":"chat:undo","ctrl+g":"chat:submit"`), agent.Submit, "C-g"},
		{inChat(`"enter":null,"ctrl+x":"chat:undo","ctrl+m":"chat:submit"`), agent.Submit, ""},
		{inChat(`"ctrl+x ctrl+s":"chat:stash"`), agent.SubmitSafely, ""},
		{inChat(`"escape":null`), agent.Interrupt, "C-c"},
		{inChat(`"ctrl+e":"chat:externalEditor"`), agent.Erase, "End" + strings.Repeat(" C-u", 55)},
		{inChat(`"ctrl+u":null`), agent.Erase, "C-c"},
		{`{"bindings":[{"context":"Confirmation","bindings":{"ctrl+s":"confirm:yes"}}]}`, agent.Stash, ""},
		{`{"bindings":[{"context":"Global","bindings":{"left":"app:exit"}}]}`, agent.Probe, "Home"},
		{`{"bindings":[{"context":"ThemePicker","bindings":{"ctrl+s":null}}]}`, agent.Stash, "C-s"},
		{"{broken", agent.Submit, ""},
	} {
		session, _ := sessionWith(t, c.file)
		bindings := bindingsOf(session, agent.View{Screen: agent.Prompt}, time.Now())
		assert.Equal(t, c.want, strings.Join(bindings.Keys[c.action], " "), c.file)
		assert.Equal(t, c.want != "", bindings.Has(c.action), c.file)
	}
}

func TestAKeyMustMeanTheSameUnderEachVersionOfTheBindings(t *testing.T) {
	prompt := agent.View{Screen: agent.Prompt}
	session, path := sessionWith(t, inChat(`"enter":null,"ctrl+x":"chat:undo","ctrl+s":"chat:submit"`))
	session.Keymaps = bindingsOf(session, prompt, time.Now()).Keymaps
	session.LaunchedAt = time.Now().Add(-time.Hour)
	require.NoError(t, os.WriteFile(path, []byte(inChat("")), 0o600))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.False(t, bindingsOf(session, prompt, info.ModTime()).Has(agent.Interrupt), "the edit may not have been read yet")

	later := bindingsOf(session, prompt, info.ModTime().Add(reloadLag))
	assert.True(t, later.Has(agent.Interrupt))
	assert.False(t, later.Has(agent.Stash), "Ctrl+S may still submit")
	assert.False(t, later.Has(agent.Submit))
	assert.True(t, later.RestartHelps)
}
