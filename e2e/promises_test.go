package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/testkit/fakechat"
)

const promises = "testdata/promises"

var promise = flag.String("promise", "", "record this version's home and JSON under that name")

// storedViews show what a home holds, and do not change while its personas are stopped.
var storedViews = []string{"messages", "jobs", "jobs history", "memory search pm HAN-123", "trail HAN-123", "pair --list", "approvals", "history pm"}

const promisedConfig = `workspace = "~/work"
timezone = "Asia/Seoul"
trust_workspace = true
keep_records = "36500d"
work_item_pattern = 'HAN-\d+'

[defaults]
permission_mode = "default"

[personas.pm]
harness = "pm.md"
display_name = "기획"
secrets = ["NOTES_KEY"]

[[personas.pm.jobs]]
name = "leap-day"
schedule = "0 7 29 2 *"
prompt = "SAY it is leap day"
report_to = "slack:C0123"

[personas.cto]
harness = "cto.md"
description = "Knows the servers"
conversation = "per-thread"
`

// promisedWorld returns a world with the workspace and the agent that a recorded home needs.
func promisedWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.installClaude()
	w.Env = append(w.Env, "TZ=UTC")
	w.Project = filepath.Join(w.User, "work")
	w.persona("pm")
	w.persona("cto")
	return w
}

// jsonLeaves lists each value in a JSON text with its path. With shapeOnly it has the types, and no positions in lists.
func jsonLeaves(w *world, text string, shapeOnly bool) (all []string) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(path+"."+key, item)
			}
		case []any:
			all = append(all, path+": list")
			for i, item := range value {
				if shapeOnly {
					i = 0
				}
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			if shapeOnly {
				value = fmt.Sprintf("%T", value)
			}
			all = append(all, fmt.Sprintf("%s: %v", path, value))
		}
	}
	walk("", decode[any](w, text))
	slices.Sort(all)
	return slices.Compact(all)
}

func recordedVersions(t *testing.T) []string {
	t.Helper()
	versions, _ := filepath.Glob(filepath.Join(promises, "*"))
	require.NotEmpty(t, versions)
	return versions
}

func TestEachRecordedHomeOpensWhole(t *testing.T) {
	t.Parallel()
	for _, version := range recordedVersions(t) {
		t.Run(filepath.Base(version), func(t *testing.T) {
			w := promisedWorld(t)
			require.NoError(t, os.CopyFS(string(w.Home), os.DirFS(filepath.Join(version, "home"))))
			watchdog := w.later("watchdog")
			w.await("the watchdog answers", func() bool { return w.run("tools").status == 0 })
			for command, golden := range decode[map[string]json.RawMessage](w, w.read(filepath.Join(version, "stored.json"))) {
				assert.Subset(t, jsonLeaves(w, w.json(command), false), jsonLeaves(w, string(golden), false), command)
			}

			waiting := slices.DeleteFunc(w.messages(), func(m record) bool { return m.State != "queued" })
			require.Len(t, waiting, 1)
			conversation, err := w.Home.Persona("pm").Conversation().Read()
			require.NoError(t, err)
			w.run("up", "pm") // its resume fails, as a transcript is the agent's and not part of a home
			assert.Equal(t, "hunter2", w.awaitEnd(waiting[0].ID).Reply, "it needs the secret, and the standing rule")
			assert.Contains(t, w.awaitTurn(waiting[0].ID).Turn().Prompt, "shown", "an earlier answer is recalled")
			assert.Regexp(t, `^[0-9a-f-]{36}$`, conversation.ID)
			assert.Contains(t, w.awaitWarning("pm", "conversation_lost"), conversation.ID)
			assert.Zero(t, w.status("cto").PID, "it was stopped by name")
			w.ok("down")
			assert.Zero(t, (<-watchdog).status)
		})
	}
}

func TestTheJSONKeepsEachRecordedField(t *testing.T) {
	w := promisedWorld(t)
	shapes := useEverything(w)
	if *promise != "" {
		recordPromise(w, filepath.Join(promises, *promise), shapes)
	}
	for _, version := range recordedVersions(t) {
		for command, golden := range decode[map[string][]string](w, w.read(filepath.Join(version, "fields.json"))) {
			assert.Subset(t, shapes[command], golden, command)
		}
	}
}

// useEverything leaves a home with some of each thing that one can hold, and returns each command's fields.
func useEverything(w *world) map[string][]string {
	const showKey = "RUN sh -c 'printenv NOTES_KEY'"
	shapes := map[string][]string{}
	see := func(name string, args ...string) {
		w.t.Helper()
		shapes[name] = jsonLeaves(w, w.run(append(args, "--json")...).stdout, true)
	}
	slack, _ := w.slack("pm", "cto")
	w.write(w.Home.Secrets(), "NOTES_KEY=hunter2\n")
	slack.storeTokens()
	w.subscribe("max", "{}")
	w.installClaude("ANTHROPIC_AUTH_TOKEN")
	w.meter().reportWindows("0.4", "0.2", time.Now().Add(time.Hour))
	w.usersServers(remote("notes", w.mcp(fakemcp.Options{})))
	w.write(w.Home.Config(), promisedConfig+slack.table())
	w.ok("up")
	w.await("an answer has reported the subscription's windows", func() bool { return len(w.status("pm").Usage.Windows) > 0 })
	see("up", "up")
	slack.awaitConnected("pm", "cto")
	see("pair", "pair")
	slack.command(slack.stranger, "pm", decode[struct{ Code string }](w, w.json("pair")).Code)
	w.await("the pairing is stored", func() bool { return strings.Contains(w.json("pair --list"), slack.stranger) })

	thread := slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Text: "!pm HAN-123 회의는 목요일로 옮겼다\nSAY 알겠습니다"})
	slack.awaitPost("알겠습니다")
	see("thread", "thread", "slack:"+slack.channel+"/"+thread, "--as", "pm")
	see("post", "post", "--as", "pm", "slack:"+slack.channel, "by hand")
	see("send", "send", "cto", "FAIL 400", "--thread", "blue", "--from", "release", "--wait")
	delegated := w.ok("send", "pm", use("delegate", "persona", "cto", "task", "SAY Postgres", "context", "none"), "--from", "release")
	w.awaitFollowUp(delegated)
	see("messages ID", "messages", delegated)
	see("jobs add", "jobs", "add", "pm", "Renew the domain", "--name", "domain", "--at", "2099-01-01 09:00")
	see("jobs run", "jobs", "run", "pm", "domain", "--wait")
	see("jobs edit", "jobs", "edit", "pm", "leap-day", "--at", "08:30", "--context", "fresh")
	w.ok("jobs", "pause", "pm", "domain")
	see("jobs resume", "jobs", "resume", "pm", "domain")
	see("jobs pause", "jobs", "pause", "pm", "domain", "--until", "2098-01-01 09:00")

	asking := w.ok("send", "pm", showKey+"\nSAY shown", "--from", "release")
	request := w.awaitRequest()
	w.awaitWarning("pm", "approval")
	see("status", "status")
	see("approvals, open", "approvals")
	see("cancel", "cancel", w.ok("send", "pm", "Never mind", "--from", "release"))
	slack.dm("pm", "one thought")
	slack.dm("pm", "SAY in two messages")
	w.await("both wait, and so will share a turn", func() bool { return w.status("pm").Queued == 2 })
	w.ok("approve", request.ID, "--always")
	w.awaitEnd(asking)
	slack.awaitPost("in two messages")
	see("restart", "restart", "cto")
	for _, command := range append([]string{"tools", "doctor", "peek pm", "logs", "version", "usage"}, storedViews...) {
		see(command, strings.Fields(command)...)
	}
	w.ok("down", "pm", "cto")
	w.ok("send", "pm", "When is the 회의?\n"+showKey, "--from", "release")
	return shapes
}

// recordPromise leaves out the chat's tokens, and the files that every start writes again.
func recordPromise(w *world, dir string, shapes map[string][]string) {
	require.NoDirExists(w.t, dir, "a promise is never rewritten")
	stored := map[string]json.RawMessage{}
	commands := slices.Clone(storedViews)
	for _, m := range w.messages() {
		commands = append(commands, "messages "+m.ID)
	}
	for _, command := range commands {
		stored[command] = json.RawMessage(w.json(command))
	}
	w.ok("down")
	save := func(name, content string) {
		require.NoError(w.t, os.Chmod(w.write(filepath.Join(dir, name), content), 0o644))
	}
	fields, _ := json.MarshalIndent(shapes, "", "  ")
	values, _ := json.MarshalIndent(stored, "", "  ")
	save("fields.json", string(fields)+"\n")
	save("stored.json", string(values)+"\n")
	save("home/pantheon.toml", promisedConfig)
	save("home/secrets.env", "NOTES_KEY=hunter2\n")
	files, _ := filepath.Glob(filepath.Join(string(w.Home), "personas", "*", "*"))
	madeAgain := []string{"launch.json", "settings.json", "settings-mod.json", "mcp.json", "briefing.md", "runner.lock"}
	for _, path := range append(files, w.Home.Database()) {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() && !slices.Contains(madeAgain, info.Name()) {
			save("home"+strings.TrimPrefix(path, string(w.Home)), w.read(path))
		}
	}
}
