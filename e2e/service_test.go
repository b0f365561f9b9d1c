package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withManager returns a world with a stand-in service manager, and the path of a link to pantheon such as a package manager makes.
func withManager(t *testing.T, manager string) (w *world, link string) {
	t.Helper()
	w = newWorldIn(t, "내 집 & 100% ")
	link = filepath.Join(filepath.Dir(w.standIn(manager)), "pantheon")
	require.NoError(t, os.Symlink(w.Pantheon, link))
	w.putOnPath()
	w.Env = append(w.Env, "ANTHROPIC_API_KEY=stray-value")
	w.configure(w.persona("pm"))
	return w, link
}

func TestLaunchAgent(t *testing.T) {
	w, link := withManager(t, "launchctl")
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm"))
	path := filepath.Join(w.User, "Library", "LaunchAgents", "local.pantheon.plist")
	printed := w.ok("install", "--for", "launchd", "--print")
	assert.NoFileExists(t, path)
	w.ok("up")
	pid := w.status("pm").PID
	byHand := w.watchdogPID()

	w.ok("install", "--for", "launchd")
	domain := fmt.Sprintf("gui/%d", os.Getuid())
	bootstrap := "bootstrap " + domain + " " + path + "\n"
	bootout := "bootout " + domain + "/local.pantheon\n"
	assert.Equal(t, "enable "+domain+"/local.pantheon\n"+bootstrap, w.takeCalls())
	assert.Equal(t, printed+"\n", w.read(path))
	agent, err := readPlist(path)
	require.NoError(t, err)
	assert.Equal(t, []string{link, "watchdog"}, agent.ProgramArguments)
	assert.True(t, agent.RunAtLoad && agent.KeepAlive && agent.AbandonProcessGroup)
	assert.Equal(t, w.Env[0], "PATH="+agent.EnvironmentVariables["PATH"])
	assert.Contains(t, agent.EnvironmentVariables["LANG"], "UTF-8")
	assert.NotContains(t, printed, "stray-value")
	assert.NotEqual(t, byHand, w.watchdogPID())
	assert.Equal(t, "adopted", w.ask("pm", "SAY adopted"))
	assert.Equal(t, pid, w.status("pm").PID)

	slack.dm("pm", "AWAIT never")
	w.awaitTurn("AWAIT never")
	w.ok("down")
	assert.Len(t, slack.posts("No answer (interrupted)"), 1)
	assert.Equal(t, bootout, w.takeCalls())
	assert.Empty(t, w.commandLines())
	w.ok("up")
	assert.Equal(t, bootstrap, w.takeCalls())
	assert.Equal(t, "안녕", w.ask("pm", "SAY 안녕"))

	assert.Contains(t, w.run("doctor").stdout, "ok    service: launchd starts "+link+" at login")
	w.exec(filepath.Join(filepath.Dir(link), "launchctl"), "disable", domain+"/local.pantheon")
	assert.Equal(t, "disable "+domain+"/local.pantheon\n", w.takeCalls())
	assert.Contains(t, w.run("doctor").stdout, "FAIL  service: it is disabled in launchd")

	w.ok("uninstall")
	assert.Equal(t, bootout, w.takeCalls())
	assert.NoFileExists(t, path)
}
