package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/testkit/fakechat"
)

// doctor runs `pantheon doctor --json`, and returns its failures and its whole output.
// A failure's key is "PERSONA CHECK WAY", without the parts that it lacks, and its value is "TEXT FIX REMEDY".
func (w *world) doctor(args ...string) (failures map[string]string, all string) {
	w.t.Helper()
	r := w.run(append([]string{"doctor", "--json"}, args...)...)
	failures = map[string]string{}
	for _, check := range decode[[]control.Check](w, r.stdout) {
		if !check.OK {
			assert.NotEmpty(w.t, check.Fix, check.Text)
			failures[strings.TrimSpace(check.Persona+" "+check.Check+" "+string(check.Way))] = check.Text + " FIX " + check.Fix
		}
	}
	wantStatus := 0
	if len(failures) > 0 {
		wantStatus = 1
	}
	assert.Equal(w.t, wantStatus, r.status, r.stderr)
	return failures, r.stdout
}

func TestTheDoctorChecksFromTheWatchdogAndGivesEachFailureAFix(t *testing.T) {
	w := newWorld(t)
	slack, fake := w.slack("pm")
	slack.storeTokens()
	w.write(w.Home.Secrets(), w.read(w.Home.Secrets())+"NOTION_KEY=hunter2\n")
	require.NoError(t, os.Chmod(w.Home.Secrets(), 0o600))
	tables := []string{slack.table(), w.persona("pm", `secrets = ["NOTION_KEY"]`, `conversation = "per-thread"`)}
	w.configure(tables...)
	failures, _ := w.doctor()
	assert.Equal(t, []string{"watchdog"}, slices.Collect(maps.Keys(failures)))
	w.ok("up")
	slack.awaitConnected("pm")
	opens := func() int {
		return len(slices.DeleteFunc(slack.Calls(), func(call fakechat.Call) bool { return call.Method != "apps.connections.open" }))
	}
	before := opens()
	failures, all := w.doctor()
	assert.Empty(t, failures)
	assert.Equal(t, before, opens())
	assert.Regexp(t, `"text": "ANTHROPIC_AUTH_TOKEN .* NOTION_KEY `, all)
	assert.NotContains(t, all, "hunter2")

	// cto stays stopped. Its agent is logged in only if it has a variable that the shell has and the watchdog lacks.
	loggedOut := w.wrapper("logged-out", `[ -n "$CLAUDE_CODE_OAUTH_TOKEN" ] || unset ANTHROPIC_AUTH_TOKEN`)
	w.write(filepath.Join(w.Project, "own.json"), mcpFile(`"notes":{"command":"notes","env":{"KEY":"${NOTION_KEY}","MODE":"${MODE:-fast}"}}`))
	w.write(filepath.Join(w.Project, "broken.json"), "{\n\"mcpServers\": hunter2}")
	require.NoError(t, w.Home.Persona("cto").SetDown(true))
	require.NoError(t, os.Chmod(w.Home.Secrets(), 0o644))
	fake.DropScope(slack.bots["pm"], "files:read")
	w.configure(append(tables, w.persona("cto", loggedOut, `tools.mcp_config = "own.json"`, `permission_mode = "bypassPermissions"`),
		"[personas.ops]\nharness = 'missing.md'\ncommand = 'no-such-agent'\ndirs = ['gone']\ntools.mcp_config = 'broken.json'\n")...)
	w.Env = append(w.Env, "CLAUDE_CODE_OAUTH_TOKEN=dummy", "NOTION_KEY=in-the-shell-only")
	failures, all = w.doctor()
	want := map[string]string{
		"modes": "chmod 600", "pm slack": "files:read", "cto mcp_variables": `"notes" needs NOTION_KEY, which`,
		"cto login":   "although it is in this shell, which has CLAUDE_CODE_OAUTH_TOKEN",
		"ops harness": "Create that file", "ops agent": "Install it", "ops folder": "gone cannot be read", "ops mcp_config": "line 2 is not JSON",
	}
	if os.Geteuid() == 0 {
		want["cto bypass"] = "an ordinary user"
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(failures)))
	for check, text := range want {
		assert.Contains(t, failures[check], text)
	}
	assert.NotContains(t, all, "hunter2")

	w.configure(slack.table(), w.persona("pm"), w.persona("cto"))
	failures, _ = w.doctor()
	assert.Contains(t, failures["pm guests"], "per-thread")
	assert.Regexp(t, `warn +pm auto_memory: it has guests`, w.run("doctor").stdout)
	w.write(w.Home.Secrets(), w.read(w.Home.Secrets())+fmt.Sprintf("CTO_BOT_TOKEN=%s\n", slack.bots["pm"].Token))
	failures, _ = w.doctor()
	assert.Contains(t, failures["config"], "pm and cto have the same chat token")
}

// stripsMod is the script of a wrapper with which only keys work: it drops the flag that loads the mod.
const stripsMod = `args=()
while [ $# -gt 0 ]; do
	if [ "$1" = --plugin-dir ]; then shift 2; else args+=("$1"); shift; fi
done
set -- "${args[@]}"`

// passedSteps returns the names of the self-test's steps that have passed without a warning, by way.
func (w *world) passedSteps(all string) map[agent.Way][]string {
	w.t.Helper()
	steps := map[agent.Way][]string{}
	for _, check := range decode[[]control.Check](w, all) {
		if check.OK && !check.Warning {
			steps[check.Way] = append(steps[check.Way], check.Check)
		}
	}
	return steps
}

// selfTestWarnings returns the self-test's checks that are warnings.
func (w *world) selfTestWarnings(all string) []control.Check {
	w.t.Helper()
	return slices.DeleteFunc(decode[[]control.Check](w, all), func(check control.Check) bool { return !check.Warning })
}

var (
	claudeWaySteps    = strings.Fields("start delivery dialog draft fault background jobs reconnect resume compact clear")
	claudeCommonSteps = []string{"tools", "policy"}
)

func TestTheSelfTestPassesEachPinnedAgent(t *testing.T) {
	withEachAgent(t, func(t *testing.T, w *world, kind string) {
		w.configure(w.personaOf(kind, "pm"))
		failures, all := w.doctor("--selftest")
		assert.Empty(t, failures)
		assert.Empty(t, w.selfTestWarnings(all))
		want := map[agent.Way][]string{agent.ByKeys: strings.Fields("start delivery dialog draft fault resume compact clear"), "": {"tools"}}
		if kind == "claude" {
			want = map[agent.Way][]string{agent.ByMod: claudeWaySteps, agent.ByKeys: claudeWaySteps, "": claudeCommonSteps}
		}
		assert.Equal(t, want, w.passedSteps(all))
		assert.Regexp(t, `pm agent: \S+ is [\d.]+.*\nok +pm login`, w.run("doctor").stdout)
	})
}

func TestTheSelfTestFailsAnAgentThatHasChanged(t *testing.T) {
	w := newWorld(t)
	changed := w.write(filepath.Join(w.Root, "changed"), "#!/bin/sh\necho \"error: unknown option '--settings'\"; exit 1\n")
	failures, _ := w.doctor("--selftest", "--claude", changed)
	assert.Contains(t, failures["start mod"], "unknown option")
	assert.Contains(t, failures["start keys"], "unknown option")
	left, err := filepath.Glob(filepath.Join(w.Root, "tmp", "pantheon-selftest-*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheSelfTestGoesOnAfterAFailedStep(t *testing.T) {
	w := newWorld(t)
	// The mod is refused at once, so that this test costs only one way's steps.
	w.wrapper("no-scheduler", `export CLAUDE_CODE_DISABLE_CRON=1
case "$*" in *--plugin-dir*) echo "error: unknown option '--plugin-dir'"; exit 1;; esac`)
	failures, all := w.doctor("--selftest", "--claude", filepath.Join(w.Root, "no-scheduler"))
	assert.ElementsMatch(t, []string{"start mod", "jobs keys"}, slices.Collect(maps.Keys(failures)))
	allButJobs := slices.DeleteFunc(slices.Clone(claudeWaySteps), func(step string) bool { return step == "jobs" })
	assert.Equal(t, map[agent.Way][]string{agent.ByKeys: allButJobs, "": claudeCommonSteps}, w.passedSteps(all))
}

func TestTheSelfTestWarnsIfOnlyKeysWork(t *testing.T) {
	w := newWorld(t)
	w.wrapper("no-mod", stripsMod)
	failures, all := w.doctor("--selftest", "--claude", filepath.Join(w.Root, "no-mod"))
	assert.Empty(t, failures)
	assert.Equal(t, map[agent.Way][]string{agent.ByKeys: claudeWaySteps, "": claudeCommonSteps}, w.passedSteps(all))
	warnings := w.selfTestWarnings(all)
	require.Len(t, warnings, 1)
	assert.Equal(t, agent.ByMod, warnings[0].Way)
	assert.Regexp(t, `(?s)served by keys, because the mod did not load.*without the mod`, warnings[0].Text)
}

func TestTheSelfTestWarnsIfOnlyTheModWorks(t *testing.T) {
	w := newWorld(t)
	w.wrapper("no-keys", `case "$*" in *--plugin-dir*) ;; *) echo out of order; exit 1;; esac`)
	failures, all := w.doctor("--selftest", "--claude", filepath.Join(w.Root, "no-keys"))
	assert.Empty(t, failures)
	assert.Equal(t, map[agent.Way][]string{agent.ByMod: claudeWaySteps, "": claudeCommonSteps}, w.passedSteps(all))
	warnings := w.selfTestWarnings(all)
	require.Len(t, warnings, 1)
	assert.Equal(t, agent.ByKeys, warnings[0].Way)
	assert.Regexp(t, `(?s)out of order.*holds such an update back`, warnings[0].Text)
}
