//go:build systemd && linux

package systemd

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	watchdogUnit = "pantheon.service"
	tmuxUnit     = "pantheon-tmux.service"
)

// The steps are one life of a service, from the package's installation to its removal. Each needs the one before.
func TestTheService(t *testing.T) {
	w := newWorld(t)
	for _, step := range []struct {
		name string
		run  func(*world)
	}{
		{"install needs a manager", installNeedsAManager},
		{"install ignores the shell's XDG_CONFIG_HOME", installWithAnotherConfigHome},
		{"doctor asks systemd", doctorAsksSystemd},
		{"send straight after a restart", sendAfterARestart},
		{"each layer is killed", killEachLayer},
		{"up starts a stopped tmux unit", upStartsTmux},
		{"down tells the chat, without a login's variables", downWithoutALogin},
		{"a reboot in the middle of a turn", rebootInATurn},
		{"uninstall and remove the package", removeEverything},
	} {
		passed := t.Run(step.name, func(stepT *testing.T) {
			w.t = stepT
			defer func() { w.t = t }()
			step.run(w)
		})
		if !passed {
			return
		}
	}
}

func (w *world) unitFile(name string) string {
	return filepath.Join(w.home.User, ".config", "systemd", "user", name)
}

func installNeedsAManager(w *world) {
	out, err := w.tryAsUser(nil, "pantheon", "install")
	require.Error(w.t, err)
	assert.Contains(w.t, out, "no systemd user manager runs for you")
	assert.NoFileExists(w.t, w.unitFile(watchdogUnit))
}

func installWithAnotherConfigHome(w *world) {
	w.logIn()
	out := w.asUser([]string{loggedIn, "XDG_CONFIG_HOME=" + w.home.User + "/elsewhere"}, "pantheon", "install")
	assert.Contains(w.t, out, "loginctl enable-linger")
	assert.NoDirExists(w.t, w.home.User+"/elsewhere")
	w.checkAnswers("안녕하세요")
	running := w.layers()
	assert.Equal(w.t, strconv.Itoa(running.watchdog), w.unitProperty(watchdogUnit, "MainPID"))
	assert.Equal(w.t, strconv.Itoa(running.tmux), w.unitProperty(tmuxUnit, "MainPID"))
	assert.NotContains(w.t, w.pantheon("up"), "Next:", "there is a chat, and a service")
}

func doctorAsksSystemd(w *world) {
	assert.Regexp(w.t, `warn  service: .*linger is off.*\n.*loginctl enable-linger`, w.pantheon("doctor"))
	w.run("loginctl", "enable-linger", userName)
	assert.Contains(w.t, w.pantheon("doctor"), "ok    service: systemd starts /usr/bin/pantheon at boot")

	w.systemctl("disable", watchdogUnit)
	out, err := w.tryAsUser([]string{loggedIn}, "pantheon", "doctor")
	require.Error(w.t, err)
	assert.Regexp(w.t, "FAIL  service: it is disabled in systemd.*\n.*pantheon install", out)
	assert.NotContains(w.t, w.pantheon("install"), "enable-linger")
	assert.Equal(w.t, "enabled", w.systemctl("is-enabled", watchdogUnit))
}

func sendAfterARestart(w *world) {
	before := w.layers()
	for i := range 5 {
		answer := "restart " + strconv.Itoa(i)
		const script = `systemctl --user restart pantheon && pantheon send pm "SAY $0" --wait`
		assert.Equal(w.t, answer, w.asUser([]string{loggedIn}, "bash", "-c", script, answer))
	}
	assert.Equal(w.t, before.agent, w.layers().agent)
}

func killEachLayer(w *world) {
	before := w.layers()
	w.kill(before.watchdog)
	w.say("SAY after the watchdog")
	w.awaitPost("after the watchdog")
	assert.Equal(w.t, before.agent, w.layers().agent)

	w.beginTurn("after the agent")
	w.kill(w.layers().agent)
	w.awaitPost("after the agent")

	w.beginTurn("after the runner")
	w.kill(w.layers().runner)
	w.awaitPost("after the runner")

	w.beginTurn("after tmux")
	w.kill(w.layers().tmux)
	w.awaitPost("after tmux")
	assert.Equal(w.t, strconv.Itoa(w.layers().tmux), w.unitProperty(tmuxUnit, "MainPID"))
}

func upStartsTmux(w *world) {
	w.systemctl("stop", tmuxUnit)
	w.pantheon("up")
	w.checkAnswers("in a new server")
	assert.Equal(w.t, strconv.Itoa(w.layers().tmux), w.unitProperty(tmuxUnit, "MainPID"))
}

func downWithoutALogin(w *world) {
	// These are the environments that cron and su leave.
	var cron []string
	su := []string{"XDG_RUNTIME_DIR=/run/user/0", "DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/0/bus"}

	w.beginTurn("never given")
	queued := w.pantheon("send", "pm", "SAY queued behind the turn")
	assert.Contains(w.t, w.asUser(cron, "pantheon", "down"), "Everything is stopped")
	assert.Equal(w.t, 1, w.countPosts("No answer (interrupted)"))
	w.checkAllStopped()
	assert.False(w.t, w.modelSaw("SAY queued behind the turn"))

	w.asUser(su, "pantheon", "up")
	w.awaitReply(queued, "queued behind the turn")
}

func rebootInATurn(w *world) {
	w.beginTurn("after the reboot")
	queued := w.pantheon("send", "pm", "SAY queued before the reboot")
	w.powerOff()
	w.boot() // nobody logs in
	w.awaitPost("after the reboot")
	w.awaitReply(queued, "queued before the reboot")
}

func removeEverything(w *world) {
	assert.Contains(w.t, w.pantheon("uninstall"), "The login service is removed.")
	w.checkAllStopped()
	w.checkNoUnitIsLeft()
	assert.FileExists(w.t, w.home.Home.Database())

	packaged := []string{"/usr/bin/pantheon", "/usr/share/man/man1/pantheon.1", "/usr/share/bash-completion/completions/pantheon", "/usr/share/doc/pantheon/docs/service.md"}
	for _, path := range packaged {
		assert.FileExists(w.t, path)
	}
	w.run("dpkg", "--remove", "pantheon")
	for _, path := range packaged {
		assert.NoFileExists(w.t, path)
	}
}

func (w *world) checkNoUnitIsLeft() {
	w.t.Helper()
	assert.Empty(w.t, w.run("find", w.home.User, "-name", "pantheon*.service"))
	assert.Equal(w.t, "not-found", w.unitProperty(watchdogUnit, "LoadState"))
}

// Each folder in testdata has the units that a release wrote. It wrote them under XDG_CONFIG_HOME, which is set everywhere here.
func TestTheUnitsOfEachRelease(t *testing.T) {
	releases, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			w := newWorld(t)
			configHome := w.home.User + "/config"
			shell := []string{loggedIn, "XDG_CONFIG_HOME=" + configHome}
			for _, unit := range []string{watchdogUnit, tmuxUnit} {
				content, err := os.ReadFile(filepath.Join("testdata", release.Name(), unit))
				require.NoError(t, err)
				w.write(filepath.Join(configHome, "systemd", "user", unit), string(content))
			}
			w.setManagerVariable("XDG_CONFIG_HOME=" + configHome)
			w.logIn()
			w.systemctl("enable", watchdogUnit)

			w.asUser(shell, "pantheon", "up")
			assert.Equal(t, strconv.Itoa(w.layers().watchdog), w.unitProperty(watchdogUnit, "MainPID"))
			w.beginTurn("never given")
			w.asUser(shell, "pantheon", "down")
			assert.Equal(t, 1, w.countPosts("No answer (interrupted)"))
			w.checkAllStopped()

			w.asUser(shell, "pantheon", "up")
			agent := w.layers().agent
			w.asUser(shell, "pantheon", "install")
			assert.Equal(t, "notify", w.unitProperty(watchdogUnit, "Type"))
			w.checkAnswers("under the new units")
			assert.Equal(t, agent, w.layers().agent)
			w.asUser(shell, "pantheon", "uninstall")
			w.checkNoUnitIsLeft()
		})
	}
}

func TestAManagerWithItsOwnConfigHome(t *testing.T) {
	w := newWorld(t)
	w.setManagerVariable("XDG_CONFIG_HOME=" + w.home.User + "/config")
	w.logIn()
	w.pantheon("up")
	agent := w.layers().agent

	w.pantheon("install")
	assert.Equal(t, "enabled", w.systemctl("is-enabled", watchdogUnit))
	w.checkAnswers("adopted")
	assert.Equal(t, strconv.Itoa(w.layers().watchdog), w.unitProperty(watchdogUnit, "MainPID"))
	assert.Equal(t, agent, w.layers().agent)

	w.pantheon("uninstall")
	w.checkAllStopped()
	w.checkNoUnitIsLeft()
}
