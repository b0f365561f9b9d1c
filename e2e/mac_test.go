package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"pantheon/internal/agent"
	"pantheon/internal/home"
	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/proc"
)

// caffeinate records its arguments. As its manual says, it lasts until the process that -w names has ended.
func caffeinate(args []string) error {
	if err := recordCall(append([]string{"caffeinate"}, args...)); err != nil {
		return err
	}
	pid, err := strconv.Atoi(args[len(args)-1])
	if err != nil {
		return err
	}
	awaited := proc.Identify(pid)
	for awaited.Alive() {
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

// pmset describes a Mac on mains power that sleeps after a minute.
func pmset(args []string) error {
	switch strings.Join(args, " ") {
	case "-g":
		fmt.Print("System-wide power settings:\nCurrently in use:\n disksleep            10\n sleep                1\n displaysleep         10\n")
	case "-g batt":
		fmt.Print("Now drawing from 'AC Power'\n")
	default:
		return fmt.Errorf("unexpected arguments %q", args)
	}
	return nil
}

func TestAMacIsKeptAwakeOnlyWhileItIsWanted(t *testing.T) {
	w := newWorld(t)
	w.standIn("caffeinate")
	w.standIn("pmset")
	w.putOnPath()
	awaitHolder := func() {
		call := fmt.Sprintf("caffeinate -s -w %d", w.watchdogPID())
		w.await(call+" runs", func() bool {
			return w.countProcesses(call) == 1 && strings.Contains(w.read(filepath.Join(w.User, "calls")), call+"\n")
		})
	}
	awaitNone := func() {
		w.await("no caffeinate runs", func() bool { return w.countProcesses("caffeinate") == 0 })
	}
	w.start("pm")
	awaitHolder()
	assert.Contains(t, w.run("doctor").stdout, "ok    sleep: the watchdog keeps this Mac awake")

	w.configureWith("keep_awake = false\n", w.persona("pm"))
	awaitNone()
	assert.Contains(t, w.run("doctor").stdout, "warn  sleep: keep_awake is off")
	w.configure(w.persona("pm"))
	awaitHolder()

	w.kill(w.watchdogPID())
	awaitNone()
	w.ok("up")
	awaitHolder()
	w.ok("down")
	awaitNone()
}

func TestTheLoginIsCheckedWhereThePersonasRun(t *testing.T) {
	w := start(t, "pm")
	// The variable stands for a keychain that only the children of one tmux server find locked.
	w.ok("tmux", "set-environment", "-g", "LOCKED", "1")
	require.NoError(t, w.Home.Persona("cto").SetDown(true))
	w.configure(w.persona("pm"), w.persona("cto", w.wrapper("claude", `[ -z "$LOCKED" ] || unset ANTHROPIC_AUTH_TOKEN`)))
	failures, _ := w.doctor()
	assert.Regexp(t, "cannot be read inside the tmux server.* FIX Run `pantheon down`", failures["cto login"])

	w.ok("tmux", "set-environment", "-gu", "LOCKED")
	failures, _ = w.doctor()
	assert.Empty(t, failures["cto login"])
}

func TestALoginAtOnePaneEndsEveryPersonasWait(t *testing.T) {
	w := newWorld(t)
	revoked := w.failWhile(http.StatusUnauthorized, "OAuth token has been revoked")
	w.configure(w.persona("pm", noRetries), w.persona("cto", noRetries))
	w.ok("up")
	revoked.Store(true)
	id := w.send("pm", "SAY signed in")
	w.awaitWarning("pm", "login")
	// Each further try doubles the wait, which after these is longer than the test's patience.
	for range 5 {
		before := len(w.turns("SAY signed in"))
		w.await("pm has tried again", func() bool {
			w.run("up", "pm", "--timeout", "1ms")
			return len(w.turns("SAY signed in")) > before
		})
	}
	w.await("the message waits", func() bool { return w.message(id).State == "queued" })
	revoked.Store(false)

	// A real /login needs Anthropic's service, so the test runs the hook as Claude Code would.
	folder := w.Home.Persona("cto")
	var settings struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []struct{ Command string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(w.read(filepath.Join(string(folder), "settings-mod.json"))), &settings))
	notification := settings.Hooks["Notification"][0]
	require.Equal(t, "auth_success", notification.Matcher)
	run, err := folder.Run().Read()
	require.NoError(t, err)
	hook := exec.CommandContext(t.Context(), "/bin/sh", "-c", notification.Hooks[0].Command)
	hook.Env = append([]string{home.EnvHome + "=" + string(w.Home), home.EnvPersona + "=cto", home.EnvLaunch + "=" + run.Launch}, w.Env...)
	hook.Stdin = strings.NewReader(`{"hook_event_name":"Notification","notification_type":"auth_success","message":"Claude Code login successful"}`)
	output, err := hook.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, "signed in", w.awaitEnd(id).Reply)
}

func TestAHarnessBehindALinkIsReadWithoutAQuestion(t *testing.T) {
	w := newWorld(t)
	table := w.persona("pm")
	harness := filepath.Join(w.Project, "pm.md")
	require.NoError(t, os.Remove(harness))
	require.NoError(t, os.Symlink(w.write(filepath.Join(w.Root, "dotfiles", "pm.md"), "You live behind a link.\n"), harness))
	w.configure(table)
	w.ok("up")
	assert.Contains(t, w.ask("pm", fmt.Sprintf(`TOOL Read {"file_path":%q}`, harness)), "You live behind a link.")
}

func TestServersAreSeenInAWorkspaceWithADecomposedName(t *testing.T) {
	w := newWorld(t)
	onDisk := filepath.Join(w.Root, norm.NFD.String("내 작업"))
	require.NoError(t, os.Mkdir(onDisk, 0o700))
	w.Project = norm.NFC.String(onDisk)
	if !exists(w.Project) { // only a Mac finds a folder by both names
		require.NoError(t, os.Symlink(onDisk, w.Project))
	}
	w.write(filepath.Join(w.Project, "own.json"), mcpFile(remote("notes", w.mcp(fakemcp.Options{}))))
	w.configure(w.persona("pm", `tools = { mcp_config = "own.json", require = ["notes"], allow = ["ping"] }`))
	w.ok("up")
	w.awaitServer("pm", "notes", agent.Connected)
	assert.Contains(t, w.ask("pm", "TOOL mcp__notes__ping {}"), "ran ping")
}

func TestTheDoctorNamesATmuxServerOfAnotherVersion(t *testing.T) {
	w := start(t, "pm")
	installed, err := exec.LookPath("tmux")
	require.NoError(t, err)
	w.write(filepath.Join(w.Root, "bin", "tmux"), fmt.Sprintf("#!/bin/sh\n[ \"$1\" != -V ] || exec echo tmux 99.1\nexec '%s' \"$@\"\n", installed))
	w.putOnPath()
	w.ok("watchdog", "--restart")
	assert.Regexp(t, `warn +tmux: the running server is tmux \S+ and the installed program is tmux 99.1.*\n +Fix: Run .pantheon down`, w.run("doctor").stdout)
}
