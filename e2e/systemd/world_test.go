//go:build systemd && linux

package systemd

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
	"pantheon/internal/testkit/fakechat"
)

// loggedIn is what a login adds to the environment, and what su and cron do not.
const loggedIn = "XDG_RUNTIME_DIR=/run/user/" + userID

// world is a booted machine with the package installed, and a user who has the persona pm on Slack.
type world struct {
	*machine
	home *testhome.TestHome

	slack         *fakechat.Slack
	owner, direct string
	// toHold is a text. The model leaves the next prompt that has it unanswered, and then clears toHold.
	toHold atomic.Pointer[string]
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{machine: &machine{t: t}}
	t.Cleanup(w.cutPower)
	w.boot() // this also brings up the loopback
	w.run("dpkg", "--install", "/kit/pantheon.deb")

	const root = "/home/" + userName
	require.NoError(t, os.MkdirAll(root, 0o700))
	var err error
	w.home, err = testhome.New(root, "/usr/bin/pantheon", "/kit/claude", w.answer)
	require.NoError(t, err)
	w.home.Remembers = true
	w.slack, err = fakechat.StartSlack()
	require.NoError(t, err)
	t.Cleanup(w.close)

	bot := w.slack.AddBot("pm")
	w.owner = w.slack.AddUser("Owner")
	w.direct = w.slack.Direct(w.owner, bot)
	tokens := config.TokensOf("pm")
	w.write(w.home.Home.Secrets(), fmt.Sprintf("%s=%s\n%s=%s\n", tokens.SlackBot, bot.Token, tokens.SlackApp, bot.AppToken))
	require.NoError(t, w.home.Configure(fmt.Sprintf("[slack]\napi_url = %q\nowners = [%q]\n[personas.pm]\nharness = \"pm.md\"\n", w.slack.URL(), w.owner)))
	w.write(filepath.Join(w.home.Project, "pm.md"), "You are pm.\n")
	return w
}

func (w *world) close() {
	if w.t.Failed() && w.init != nil {
		journal, _ := w.try("journalctl", "--lines", "40")
		log, _ := w.try("tail", "--lines", "40", w.home.Home.Log(), w.home.Home.CrashLog())
		status, _ := w.tryAsUser(nil, "pantheon", "status")
		w.t.Logf("journal:\n%s\n%s\nstatus:\n%s\nposts: %+v", journal, log, status, w.slack.Posts())
	}
	w.cutPower()
	w.slack.Close()
	w.home.Model.Close()
	assert.NoError(w.t, os.RemoveAll(w.home.Root))
	assert.NoError(w.t, os.RemoveAll("/var/lib/systemd/linger"))
}

// write makes a file, and gives it and everything else in the user's folder to the user.
func (w *world) write(path, text string) {
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o600))
	w.run("chown", "-R", userName+":", w.home.Root)
}

func (w *world) answer(ctx context.Context, request scripted.Request) scripted.Reply {
	if text := w.toHold.Load(); text != nil && strings.Contains(request.Turn().Prompt, *text) {
		w.toHold.Store(nil)
		<-ctx.Done()
	}
	return scripted.Obey(ctx, request)
}

// tryAsUser runs a command as the user, with a bare environment and the entries of env.
func (w *world) tryAsUser(env []string, argv ...string) (string, error) {
	become := []string{"setpriv", "--reuid", userID, "--regid", userID, "--clear-groups", "env", "-i", "PATH=/usr/bin", "HOME=" + w.home.User}
	return w.try(slices.Concat(become, env, argv)...)
}

func (w *world) asUser(env []string, argv ...string) string {
	w.t.Helper()
	out, err := w.tryAsUser(env, argv...)
	require.NoError(w.t, err, "%v:\n%s", argv, out)
	return out
}

func (w *world) pantheon(args ...string) string {
	w.t.Helper()
	return w.asUser([]string{loggedIn}, append([]string{"pantheon"}, args...)...)
}

func (w *world) systemctl(args ...string) string {
	w.t.Helper()
	return w.asUser([]string{loggedIn}, append([]string{"systemctl", "--user"}, args...)...)
}

func (w *world) unitProperty(unit, name string) string {
	w.t.Helper()
	return w.systemctl("show", "--value", "--property", name, unit)
}

// layers are the pids of the processes that keep pm running, from the outside in.
type layers struct{ watchdog, tmux, runner, agent int }

func (w *world) layers() layers {
	w.t.Helper()
	var status control.Status
	require.NoError(w.t, json.Unmarshal([]byte(w.pantheon("status", "--json")), &status))
	run, err := w.home.Home.Persona("pm").Run().Read()
	require.NoError(w.t, err)
	return layers{watchdog: status.Watchdog.PID, tmux: run.Server.PID, runner: run.Runner.PID, agent: run.Agent.PID}
}

func (w *world) kill(pid int) {
	w.t.Helper()
	require.Greater(w.t, pid, 1)
	w.run("bash", "-c", `kill -KILL "$0"; while [ -e "/proc/$0" ]; do sleep 0.05; done`, strconv.Itoa(pid))
}

// say writes to pm on Slack. The first line is there so that a directive can begin the second.
func (w *world) say(directive string) {
	w.slack.Say(fakechat.Saying{User: w.owner, Channel: w.direct, Text: "hello\n" + directive})
}

// beginTurn leaves pm in the middle of a turn, which gives the answer only if it is tried again.
func (w *world) beginTurn(answer string) {
	w.t.Helper()
	w.toHold.Store(&answer)
	w.say("SAY " + answer)
	w.await("the turn has begun", func() bool { return w.toHold.Load() == nil })
}

func (w *world) countPosts(text string) int {
	return len(slices.DeleteFunc(w.slack.Posts(), func(post fakechat.Post) bool { return !strings.Contains(post.Text, text) }))
}

func (w *world) awaitPost(text string) {
	w.t.Helper()
	w.await("there is a post of "+text, func() bool { return w.countPosts(text) > 0 })
}

func (w *world) awaitReply(id, reply string) {
	w.t.Helper()
	w.await("a message is answered with "+reply, func() bool {
		var messages []struct{ Reply string }
		require.NoError(w.t, json.Unmarshal([]byte(w.pantheon("messages", id, "--json")), &messages))
		return messages[0].Reply == reply
	})
}

func (w *world) checkAnswers(answer string) {
	w.t.Helper()
	require.Equal(w.t, answer, w.pantheon("send", "pm", "SAY "+answer, "--wait"))
}

// checkAllStopped checks that both units are inactive, and that no process of Pantheon's home is left.
func (w *world) checkAllStopped() {
	w.t.Helper()
	for _, unit := range []string{watchdogUnit, tmuxUnit} {
		assert.Equal(w.t, "inactive", w.unitProperty(unit, "ActiveState"), unit)
	}
	all, err := process.Processes()
	require.NoError(w.t, err)
	for _, p := range all {
		line, _ := p.Cmdline() // it may have just ended
		assert.NotRegexp(w.t, `\.pantheon|bin/pantheon|/kit/claude`, line)
	}
}

func (w *world) modelSaw(text string) bool {
	return slices.ContainsFunc(w.home.Model.Requests(), func(request scripted.Request) bool { return strings.Contains(request.Turn().Prompt, text) })
}
