package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/agent/claude"
	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/persona"
)

// earlierClaude is a supported version between the oldest and the pinned one.
const earlierClaude = "2.1.328"

// claudeProgram returns the path of the project's own copy of a version of Claude Code, and downloads it if it is missing.
func claudeProgram(t *testing.T, version string) string {
	t.Helper()
	path, err := inCheckout(`claude_version=$1; get_claude >&2; echo "$claude"`, version)
	require.NoError(t, err, "get Claude Code %s", version)
	return path
}

func pinnedVersion(t *testing.T, kind string) string {
	t.Helper()
	version, err := inCheckout(`echo "$` + kind + `_version"`)
	require.NoError(t, err)
	return version
}

func TestAFirstRunEndsWithAnAnswer(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("../scripts/start")
	require.NoError(t, err)
	for _, version := range []string{claude.Agent{}.Traits().OldestVersion, earlierClaude, pinnedVersion(t, "claude")} {
		program := claudeProgram(t, version)
		t.Run(version, func(t *testing.T) {
			w := newWorld(t)
			w.Claude = program
			w.withBuildCaches()
			w.subscribe("max", "{}")
			w.installClaude("ANTHROPIC_AUTH_TOKEN")

			assert.Regexp(t, `(?s)partner +idle.*pm +idle`, w.exec(script, "--yes", w.Project))
			w.Pantheon = filepath.Join(w.User, ".local", "bin", "pantheon")
			assert.Equal(t, "Hello.\n\n안녕하세요.", w.ask("pm", "WRITE Hello.", "SAY 안녕하세요."))
			assert.Equal(t, version, w.status("pm").AgentVersion)
			assert.Equal(t, "login", w.status("pm").Billing)
			assert.Empty(t, w.status("pm").Warnings)

			if !(claude.Agent{}).Traits().TooOldForMod(version) {
				assert.Equal(t, agent.ByMod, w.status("pm").Delivery)
				w.write(w.Home.Config(), strings.Replace(w.read(w.Home.Config()), "[personas.pm]\n", "[personas.pm]\ndelivery = 'keys'\n", 1))
			}
			w.await("pm is idle, and served by keys", func() bool {
				status := w.status("pm")
				return status.Delivery == agent.ByKeys && status.State == persona.StatusIdle
			})

			// The notice of a stashed draft is worded differently in each version, and a second stash would lose the first.
			w.leaveDraftOverStash("pm")
			w.send("pm", "SAY past the drafts")
			w.awaitWarning("pm", "draft")
		})
	}
}

func TestTheOldestVersionReconnectsItsServersOneByOne(t *testing.T) {
	program := claudeProgram(t, claude.Agent{}.Traits().OldestVersion)
	w := newWorld(t)
	w.Claude = program
	dead := w.mcp(fakemcp.Options{Down: true})
	needed := w.mcp(fakemcp.Options{Down: true})
	w.write(filepath.Join(w.Project, "own.json"), mcpFile(remote("dead", dead), remote("needed", needed)))
	w.configure(w.persona("pm", `tools = { mcp_config = "own.json", require = ["needed"], allow = ["ping"] }`))
	w.run("up", "--timeout", "1ms")
	id := w.send("pm", "TOOL mcp__needed__ping {}")
	w.awaitScreen("pm", "/mcp reconnect needed")
	needed.SetDown(false)
	assert.Contains(t, w.awaitEnd(id).Reply, "ran ping")
}

func TestAnUpdateThatHangsDoesNotHoldUpMessages(t *testing.T) {
	w := newWorld(t)
	installed := filepath.Join(w.Root, "claude")
	require.NoError(t, os.Symlink(w.Claude, installed))
	w.Claude = installed
	w.configure(w.persona("pm"))
	w.ok("up")
	w.remembered("pm", "before")
	// The watchdog asks twice for the version: briefly in the persona's loop, and then for a minute in the background.
	hangs := w.write(filepath.Join(w.Root, "hangs"), "#!/bin/sh\necho began >> ~/calls\nsleep 50\necho ended >> ~/calls\n")
	require.NoError(t, os.Rename(hangs, installed))
	calls := filepath.Join(w.User, "calls")
	w.await("the second call has begun", func() bool { return strings.Count(w.read(calls), "began") >= 2 })
	w.kill(w.status("pm").PID)
	assert.Equal(t, "meanwhile", w.ask("pm", "SAY meanwhile"))
	assert.NotContains(t, w.read(calls), "ended")
}

func TestAFirstRunWithAnotherAgentEndsWithAnAnswer(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"codex", "gemini"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			w.configure(w.personaOf(kind, "pm"))
			w.ok("up")
			assert.Equal(t, "안녕하세요.", w.ask("pm", "SAY 안녕하세요."))
			w.await("its version is shown", func() bool { return w.status("pm").AgentVersion == pinnedVersion(t, kind) })
		})
	}
}

func TestAVersionThatIsTooOldIsNamed(t *testing.T) {
	old := claudeProgram(t, "2.1.200")
	w := newWorld(t)
	w.Claude = old
	w.configure(w.persona("pm"))
	const advice = "Claude Code 2.1.200 is too old: Pantheon needs 2.1.280 or later."
	up := w.run("up")
	assert.Equal(t, 1, up.status)
	assert.Contains(t, up.stdout, advice+" Upgrade it")
	failures, _ := w.doctor()
	assert.Contains(t, failures["pm agent"], advice+" FIX Upgrade it")
	failures, _ = w.doctor("--selftest")
	assert.Contains(t, failures["version"], advice+" FIX Upgrade it")
}

func TestAnUpdateIsHeldBackUntilOnePasses(t *testing.T) {
	earlier := claudeProgram(t, earlierClaude)
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	telegram.command(telegram.owner, "pm", "!help")
	// Like Claude Code's own installer, this keeps one file for each version, and a link to the present one.
	newest := w.Claude
	installed := filepath.Join(w.Root, "claude")
	install := func(program string) {
		require.NoError(t, os.Symlink(program, installed+".new"))
		require.NoError(t, os.Rename(installed+".new", installed))
	}
	first := filepath.Join(w.Root, "first version")
	w.exec("sh", "-c", `ln "$0" "$1" || cp "$0" "$1"`, earlier, first)
	install(first)
	w.Claude = installed
	w.configureWith(`alert_delay = "1s"`, telegram.table(), w.persona("pm"))
	w.ok("up")
	w.remembered("pm", "before the update")
	before := w.status("pm")
	assert.Equal(t, earlierClaude, before.AgentVersion)

	// The update and the crash come while no watchdog runs.
	w.kill(w.watchdogPID())
	install(w.write(filepath.Join(w.Root, "broken"), "#!/bin/sh\n[ \"$1\" = --version ] && echo 9.9.9 && exit\necho out of order; exit 1\n"))
	require.NoError(t, os.Remove(first))
	w.kill(before.PID)
	w.await("the runner has started another agent", func() bool { return w.status("pm").PID != 0 && w.status("pm").PID != before.PID })
	w.ok("up")
	assert.Equal(t, "still here", w.ask("pm", "SAY still here"))
	assert.Regexp(t, "is now 9.9.9, which fails the self-test.*out of order.*go on with "+earlierClaude, telegram.awaitPost("9.9.9").Text)

	// As after a reboot, nothing runs, and here the program is even missing for a while.
	w.ok("down")
	require.NoError(t, os.Rename(installed, installed+".away"))
	w.ok("up")
	assert.Equal(t, "after the reboot", w.ask("pm", "SAY after the reboot"))
	require.NoError(t, os.Rename(installed+".away", installed))
	assert.Contains(t, w.awaitWarning("pm", "agent_version"), "held back")
	held := w.status("pm")
	assert.Equal(t, earlierClaude, held.AgentVersion)

	install(newest)
	copies := func() []string {
		folders, _ := filepath.Glob(filepath.Join(w.Home.Agents(), "*", "v[0-9]*")) // the pattern is well formed
		return folders
	}
	w.await("the new version has passed, and is the one to launch", func() bool {
		spec, err := w.Home.Persona("pm").Spec().Read()
		return err == nil && spec.Executable() == installed
	})
	assert.Equal(t, held.PID, w.status("pm").PID, "a persona moves only at its next start")
	assert.Len(t, copies(), 2)
	w.ok("restart", "pm")
	after := w.awaitState("pm", persona.StatusIdle)
	assert.Equal(t, pinnedVersion(t, "claude"), after.AgentVersion)
	assert.Equal(t, before.Conversation, after.Conversation)
	assert.Empty(t, after.Warnings)
	w.await("the old copy is removed", func() bool { return len(copies()) == 1 && strings.HasSuffix(copies()[0], after.AgentVersion) })
	assert.Len(t, telegram.posts("9.9.9"), 1)
}

func TestAnUpdateOnWhichOnlyKeysWorkIsLaunchedWithoutTheMod(t *testing.T) {
	w := newWorld(t)
	installed := filepath.Join(w.Root, "claude")
	require.NoError(t, os.Symlink(w.Claude, installed))
	update := w.write(filepath.Join(w.Root, "update"),
		"#!/bin/bash\n[ \"$1\" = --version ] && echo 9.9.9 && exit\n"+stripsMod+"\nexec '"+w.Claude+"' \"$@\"\n")
	w.Claude = installed
	w.configure(w.persona("pm"))
	w.ok("up")
	w.remembered("pm", "before the update")
	require.Equal(t, agent.ByMod, w.status("pm").Delivery)

	require.NoError(t, os.Rename(update, installed))
	w.await("the next launch goes without the mod", func() bool {
		spec, err := w.Home.Persona("pm").Spec().Read()
		return err == nil && spec.Way == agent.ByKeys
	})
	assert.Equal(t, agent.ByMod, w.status("pm").Delivery, "a persona moves only at its next start")
	w.ok("restart", "pm")
	assert.Equal(t, "by keys", w.ask("pm", "SAY by keys"))
	after := w.status("pm")
	assert.Equal(t, agent.ByKeys, after.Delivery)
	assert.Regexp(t, `9.9.9 fails the self-test at "start" with the mod.*the mod did not load`, after.WhyKeys)
	assert.Empty(t, after.Warnings)
}

func TestEachAgentNamesItsPinnedVersion(t *testing.T) {
	for kind := range agentBinaries {
		program, err := agents.Named(kind)
		require.NoError(t, err)
		assert.Equal(t, pinnedVersion(t, kind), program.Traits().TestedVersion)
	}
}
