package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

func TestEachFaultIsNamedAndTheOthersRun(t *testing.T) {
	w := newWorld(t)
	w.write(w.Home.Secrets(), "NOTION_TOKEN=very-secret-value\n")
	w.configure(
		w.persona("good"),
		"[personas.unread]\nharness = 'gone.md'\n",
		w.persona("absent", `command = "no-such-agent"`),
		w.persona("quitter", `secrets = ["NOTION_TOKEN"]`, w.wrapper("quitter", `date +%s >> ~/starts; echo "licence $NOTION_TOKEN has expired"; exit 3`)),
	)
	up := w.run("up")
	assert.Equal(t, 1, up.status)
	for _, text := range []string{
		filepath.Join(w.Project, "gone.md"), "Create that file", `"no-such-agent" was not found`, "Install it",
		"exited with status 3", "licence [NOTION_TOKEN] has expired",
	} {
		assert.Contains(t, up.stdout, text)
	}
	assert.Equal(t, "fine", w.ask("good", "SAY fine"))
	w.awaitState("quitter", persona.StatusBackoff)
	assert.Contains(t, w.ok("status"), "has expired")
	assert.NotContains(t, w.ok("logs")+w.ok("peek", "quitter"), "very-secret-value")

	var starts [4]int
	w.await("it has started four times", func() bool {
		_, err := fmt.Sscan(w.read(filepath.Join(w.User, "starts")), &starts[0], &starts[1], &starts[2], &starts[3])
		return err == nil
	})
	assert.GreaterOrEqual(t, starts[3]-starts[1], 1+2, "the pauses grow")

	waiting := w.send("unread", "SAY found")
	w.write(filepath.Join(w.Project, "gone.md"), "Here again.")
	assert.Equal(t, "found", w.awaitEnd(waiting).Reply)
	assert.Empty(t, w.status("unread").Warnings)
}

func TestTrustIsGivenOnlyWhenConfigured(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.Project, ".mcp.json"), `{"mcpServers":{"one":{"command":"true"},"two":{"command":"true"}}}`)
	w.configure(w.persona("pm"))
	trusting := w.read(w.Home.Config())
	w.write(w.Home.Config(), strings.Replace(trusting, "trust_workspace = true", "", 1))

	up := w.run("up")
	assert.Equal(t, 1, up.status)
	assert.Contains(t, up.stdout, "Trust this folder?")
	assert.Contains(t, up.stdout, "trust_workspace = true")
	id := w.send("pm", "yes")
	assert.Empty(t, w.Model.Requests())

	w.write(w.Home.Config(), trusting)
	assert.Equal(t, "answered", w.awaitEnd(id).State)
	assert.Len(t, w.turns(w.initPrompt("pm")), 1)
	assert.Regexp(t, `(?s)enabledMcpjsonServers.*"one".*"two"`, w.read(filepath.Join(w.Project, ".claude", "settings.local.json")))
}

func TestStartUpDialogsAreAnsweredByLabelOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	// The last --permission-mode wins, and root may not bypass.
	command := w.wrapper("agent", fmt.Sprintf(`exec '%s' '%s' "$@" --permission-mode manual`, w.standIn("questions"), w.Claude))
	choices := filepath.Join(w.User, "choices")
	w.configure(w.persona("pm", command))
	assert.Contains(t, w.run("up").stdout, "Bypass Permissions")
	assert.Equal(t, "Yes, I trust this folder\n", w.read(choices))

	w.configure(w.persona("pm", command, `permission_mode = "bypassPermissions"`))
	w.await("the unknown dialog is reported", func() bool { return strings.Contains(warningOf(w.status("pm"), "dialog"), "Share your usage data?") })
	id := w.send("pm", "SAY through")
	assert.Equal(t, "Yes, I trust this folder\nYes, I accept\n", w.read(choices))

	w.keys("pm", "Enter")
	assert.Equal(t, "through", w.awaitEnd(id).Reply)
	assert.Len(t, w.turns(w.initPrompt("pm")), 1)
}

func TestAFailedInitPromptBlocksUntilItWorks(t *testing.T) {
	w := newWorld(t)
	var signedIn atomic.Bool
	w.when(w.initPrompt("pm"), func(scripted.Turn) scripted.Reply {
		if signedIn.Load() {
			return scripted.Reply{Text: "ready"}
		}
		return scripted.Reply{Status: 401, Text: "no login"}
	})
	w.configure(w.persona("pm", `env = { CLAUDE_CODE_MAX_RETRIES = "0" }`))
	up := w.run("up")
	assert.Equal(t, 1, up.status)
	assert.Contains(t, up.stdout, "authentication_failed")
	assert.Contains(t, up.stdout, "/login")
	id := w.send("pm", "SAY signed in")
	signedIn.Store(true)
	assert.Equal(t, "signed in", w.awaitEnd(id).Reply)
	assert.Empty(t, w.status("pm").Warnings)
}

func TestOnlyAllowedVariablesReachAnAgent(t *testing.T) {
	w := newWorld(t)
	stray := []string{"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "TELEGRAM_BOT_TOKEN", "ANTHROPIC_API_KEY"}
	for _, name := range stray {
		w.Env = append(w.Env, name+"=stray-value")
	}
	w.Env = append(w.Env, "SSH_AUTH_SOCK=/nowhere/agent", "NOTIFY_SOCKET=/nowhere/systemd")
	w.write(w.Home.Secrets(), "\ufeffexport NOTION_TOKEN=\"no$tion secret\"\r\nPM_BOT_TOKEN=chat-secret\r\nANTHROPIC_API_KEY=chosen-key\r\n")
	// The wrapper of "paid" never starts the agent, which would ask whether to use the key.
	w.configure(
		w.persona("pm", `secrets = ["NOTION_TOKEN"]`, `env = { STATE = "~/state" }`),
		w.persona("paid", `secrets = ["ANTHROPIC_API_KEY"]`, `env = { ANTHROPIC_AUTH_TOKEN = "" }`, w.wrapper("waits", "exec sleep 600")),
	)
	w.ok("up", "pm")
	w.run("up", "paid", "--timeout", "1ms")
	environment := func(name string) string {
		w.await(name+" has an agent", func() bool { return w.status(name).PID != 0 })
		env, err := (&process.Process{Pid: int32(w.status(name).PID)}).Environ()
		require.NoError(t, err)
		return strings.Join(env, "\n") + "\n"
	}

	env := environment("pm")
	for _, entry := range []string{
		"NOTION_TOKEN=no$tion secret", "STATE=" + w.User + "/state", "SSH_AUTH_SOCK=/nowhere/agent", "PANTHEON_HOME=" + string(w.Home),
		"MCP_CONNECTION_NONBLOCKING=false", "CLAUDE_CODE_DISABLE_AGENT_VIEW=1",
	} {
		assert.Contains(t, env, entry+"\n")
	}
	assert.NotRegexp(t, "stray-value|chat-secret|chosen-key|NOTIFY_SOCKET", env)
	assert.Contains(t, environment("paid"), "ANTHROPIC_API_KEY=chosen-key\n")
	assert.Equal(t, "auth_token", w.status("pm").Billing)
	assert.Equal(t, "api_key", w.status("paid").Billing)

	public := strings.Join(w.commandLines(), "\n") + w.ok("tmux", "show-environment", "-g") + w.ok("tmux", "show-environment", "-t", "pm") + w.ok("logs")
	assert.NotRegexp(t, "stray-value|chat-secret|chosen-key|tion secret", public)
	w.remembered("pm", "a transcript is kept")
}
