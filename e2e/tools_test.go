package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

// stdioServer writes its pid and environment to ~/NAME.env, where NAME is the persona's.
const stdioServer = `#!/bin/bash
{ echo $$; env; } >~/"$PANTHEON_PERSONA.env"
while read -r line; do
  [[ $line =~ \"id\":([^,}]+) ]] || continue
  case $line in
  *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"local","version":"1"}}' ;;
  *tools/list*) body='"result":{"tools":[{"name":"ping","inputSchema":{"type":"object"}}]}' ;;
  *tools/call*) body='"result":{"content":[{"type":"text","text":"pong"}]}' ;;
  *) body='"error":{"code":-32601,"message":"no"}' ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":${BASH_REMATCH[1]},$body}"
done
`

// mcp starts a fake MCP server, which has the tool "ping" unless the options name others.
func (w *world) mcp(options fakemcp.Options) *fakemcp.Server {
	if options.Tools == nil {
		options.Tools = []string{"ping"}
	}
	server, err := fakemcp.Start(options)
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	return server
}

// remote returns a server's entry for mcpFile.
func remote(name string, server *fakemcp.Server) string {
	return fmt.Sprintf(`%q:{"type":"http","url":%q}`, name, server.URL)
}

func mcpFile(servers ...string) string { return `{"mcpServers":{` + strings.Join(servers, ",") + `}}` }

// usersServers configures MCP servers in the user's own file for Claude Code.
func (w *world) usersServers(servers ...string) {
	w.write(filepath.Join(w.User, ".claude.json"), `{"hasCompletedOnboarding":true,`+mcpFile(servers...)[1:])
}

func (w *world) tool(name, server string) control.Tool {
	w.t.Helper()
	for _, tool := range decode[[]control.Tool](w, w.ok("tools", "--json")) {
		if tool.Persona == name && tool.Server == server {
			return tool
		}
	}
	return control.Tool{}
}

func (w *world) awaitServer(name, server string, state agent.ServerState) {
	w.t.Helper()
	w.await(fmt.Sprintf("%s's %s is %s", name, server, state), func() bool { return w.tool(name, server).State == state })
}

// offered lists the MCP tools, loaded or deferred, in the last request with this prompt. It leaves out Pantheon's own.
func (w *world) offered(prompt string) []string {
	w.awaitTurn(prompt)
	var request scripted.Request
	for _, later := range w.Model.Requests() {
		if strings.Contains(later.Turn().Prompt, prompt) {
			request = later
		}
	}
	names := regexp.MustCompile(`(?m)^mcp__\S+$`).FindAllString(request.Text(), -1)
	for _, tool := range request.Tools {
		if strings.HasPrefix(tool.Name, "mcp__") {
			names = append(names, tool.Name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "mcp__pantheon__") })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// readHarnesses has the model read its harness when it is told to, as a real one does.
// After a prompt from the mod, Claude Code names the servers' tools only with a tool's result.
func (w *world) readHarnesses(names ...string) {
	for _, name := range names {
		w.when(w.initPrompt(name), func(turn scripted.Turn) scripted.Reply {
			if len(turn.Results) > 0 {
				return scripted.Reply{Text: "ok"}
			}
			return scripted.Reply{Tool: "Read", Input: fmt.Appendf(nil, `{"file_path":%q}`, filepath.Join(w.Project, name+".md"))}
		})
	}
}

func TestTheFirstTurnHasTheToolsOfSlowServersFromEachSource(t *testing.T) {
	w := newWorld(t)
	w.readHarnesses("pm")
	w.usersServers(remote("quick", w.mcp(fakemcp.Options{Delay: 600 * time.Millisecond})))
	w.write(filepath.Join(w.Project, ".mcp.json"), mcpFile(remote("slow", w.mcp(fakemcp.Options{Delay: 3 * time.Second}))))
	w.write(filepath.Join(w.Project, "own.json"), "\ufeff"+mcpFile(remote("my.slowest", w.mcp(fakemcp.Options{Delay: 10 * time.Second})))+"\r\n")
	market := filepath.Join(w.Root, "market")
	w.write(market+"/.claude-plugin/marketplace.json", `{"name":"local","owner":{"name":"test"},"plugins":[{"name":"my-kit","source":"./kit"}]}`)
	w.write(market+"/kit/.claude-plugin/plugin.json", `{"name":"my-kit"}`)
	w.write(market+"/kit/.mcp.json", mcpFile(remote("extra", w.mcp(fakemcp.Options{Delay: time.Second}))))
	w.claude("plugin", "marketplace", "add", market)
	w.claude("plugin", "install", "my-kit@local")
	w.configure(w.persona("pm", `tools.mcp_config = "own.json"`))
	w.ok("up")

	assert.Equal(t, []string{"mcp__my_slowest__ping", "mcp__plugin_my-kit_extra__ping", "mcp__quick__ping", "mcp__slow__ping"}, w.offered(w.initPrompt("pm")))
	assert.Equal(t, []string{
		"SERVER YOU pm", "my.slowest - connected, own", "plugin:my-kit:extra plugin connected", "quick user connected", "slow project connected",
	}, strings.Split(regexp.MustCompile(` +`).ReplaceAllString(w.ok("tools"), " "), "\n"))
}

func TestNoTurnStartsWithoutARequiredServer(t *testing.T) {
	w := newWorld(t)
	w.readHarnesses("pm")
	needed := w.mcp(fakemcp.Options{Down: true})
	optional := w.mcp(fakemcp.Options{Down: true})
	w.write(filepath.Join(w.Project, "own.json"), mcpFile(remote("needed", needed), remote("optional", optional)))
	w.configure(w.persona("pm", `tools = { mcp_config = "own.json", require = ["needed"], allow = ["ping"] }`))
	up := w.run("up")
	assert.Equal(t, 1, up.status)
	assert.Contains(t, up.stdout, `pm's MCP server "needed", without which its messages wait, is not connected`)
	sent := w.run("send", "pm", "TOOL mcp__needed__ping {}")
	assert.Contains(t, sent.stderr, "waits because pm needs an MCP server that is not connected: needed (failed)")
	w.awaitScreen("pm", "Reconnected 0")
	before := w.awaitState("pm", persona.StatusBlocked)
	assert.Len(t, w.Model.Requests(), 0) //nolint:testifylint // Empty would print each request whole

	needed.SetDown(false)
	assert.Equal(t, "ran ping", w.awaitEnd(strings.TrimSpace(sent.stdout)).Reply)
	assert.Equal(t, []string{"mcp__needed__ping"}, w.offered(w.initPrompt("pm")))
	assert.NotContains(t, w.awaitWarning("pm", "mcp_failed"), "needed")

	// It is lost in mid-life, with no call to show that, and the watchdog changes meanwhile.
	needed.SetDown(true)
	w.awaitHold("pm", persona.HoldRequired)
	id := w.send("pm", "TOOL mcp__needed__ping {}")
	w.kill(w.watchdogPID())
	w.run("up")
	assert.Equal(t, "queued", w.message(id).State)
	needed.SetDown(false)
	optional.SetDown(false)
	assert.Equal(t, "ran ping", w.awaitEnd(id).Reply)
	w.awaitNoWarning("pm")
	assert.Equal(t, before.PID, w.status("pm").PID)
}

func TestASignInLastsAsLongAsTheProcessAndItsLapseIsNamed(t *testing.T) {
	w := newWorld(t)
	notes := w.mcp(fakemcp.Options{SignIn: true})
	w.write(w.Home.Secrets(), "TEAM=garden\n")
	w.write(filepath.Join(w.Project, "own.json"), mcpFile(fmt.Sprintf(`"notes":{"type":"http","url":%q,"headers":{"X-Team":"${TEAM}"}}`, notes.URL)))
	w.configure(w.persona("pm", `secrets = ["TEAM"]`, `tools = { policy = "own", mcp_config = "own.json", require = ["notes"], allow = ["ping"] }`))
	const remedy = "pm's MCP server \"notes\", without which its messages wait, needs a sign-in. Run `pantheon tools login pm notes`."
	assert.Contains(t, w.run("up").stdout, remedy)
	assert.Contains(t, w.run("tools", "login", "pm", "nots").stderr, `pm has no MCP server "nots"; it has: notes`)
	signIn := func() {
		login := w.atTerminal("tools", "login", "pm", "notes", "--no-browser")
		address := regexp.MustCompile(`(http://127[^\s\a]+/authorize[^\s\a]+)[\s\a]`)
		w.await("there is an address to visit", func() bool { return address.MatchString(w.read(login.screen)) })
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address.FindStringSubmatch(w.read(login.screen))[1], nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.NoError(t, login.wait(), w.read(login.screen))
		login.await("pm is connected to notes")
	}
	pid := w.status("pm").PID
	signIn()

	const ping = "TOOL mcp__notes__ping {}"
	for range 20 {
		require.Equal(t, "ran ping", w.ask("pm", ping))
	}
	for i, command := range []string{"/compact", "/clear"} {
		w.awaitState("pm", persona.StatusIdle)
		w.typeLine("pm", command)
		w.await("the harness is read again", func() bool { return len(w.turns(w.initPrompt("pm"))) >= i+2 })
	}
	w.kill(w.watchdogPID())
	w.ok("up")
	assert.Equal(t, "ran ping", w.ask("pm", ping))
	assert.Equal(t, 1, notes.Authorisations())
	assert.Equal(t, 1, notes.Connections())
	assert.Equal(t, pid, w.status("pm").PID)
	assert.Equal(t, "garden", notes.Header("X-Team"))

	notes.Revoke()
	failed := w.send("pm", ping)
	held := w.send("pm", ping, "held")
	assert.Contains(t, w.awaitEnd(failed).Reply, "sign in again")
	assert.Equal(t, remedy, w.awaitWarning("pm", "mcp_needs_auth"))
	assert.Contains(t, w.run("restart", "pm").stdout, remedy)
	assert.Len(t, w.status("pm").Warnings, 1)
	assert.Equal(t, "queued", w.message(held).State)
	signIn()
	assert.Equal(t, "ran ping", w.awaitEnd(held).Reply)
	assert.Equal(t, 4, strings.Count(w.ok("logs", "-n", "1000"), "code=mcp_needs_auth"), "raised and cleared twice")
}

func TestEachPolicyShowsInTheToolsOfferedAndInARefusedCall(t *testing.T) {
	w := newWorld(t)
	w.readHarnesses("shared", "hybrid")
	notion := w.mcp(fakemcp.Options{Tools: []string{"search", "create", "erase"}})
	slack := w.mcp(fakemcp.Options{Tools: []string{"post_message"}})
	w.usersServers(remote("notion", notion), remote("slack", slack))
	w.write(filepath.Join(w.Project, "own.json"), mcpFile(remote("mine", w.mcp(fakemcp.Options{Tools: []string{"create"}}))))
	w.configure("[defaults.tools]\nmcp_config = 'own.json'\n",
		w.persona("shared", `tools = { allow = ["mcp__notion", "mcp__slack"], deny = ["mcp__notion__erase", "WebFetch"] }`),
		w.persona("own", `tools = { policy = "own", native = false, allow = ["mcp__mine"] }`),
		w.persona("hybrid", `tools = { policy = "hybrid", read = ["search"] }`, `permission_mode = "dontAsk"`, `args = ["--allowedTools", "mcp__notion,mcp__mine"]`))
	w.ok("up")
	call := func(name, tool string) string { return w.ask(name, "TOOL mcp__"+tool+" {}") }

	assert.Equal(t, []string{"mcp__mine__create", "mcp__notion__create", "mcp__notion__search", "mcp__slack__post_message"}, w.offered(w.initPrompt("shared")))
	assert.Equal(t, "ran create", call("shared", "notion__create"))
	assert.NotContains(t, call("shared", "notion__erase"), "ran")
	assert.Contains(t, call("shared", "slack__post_message"), "in the user's name")

	const handedOver = "Follow them from now on.\n\nYou are own."
	assert.Equal(t, []string{"mcp__mine__create"}, w.offered(handedOver))
	assert.Equal(t, "ran create", call("own", "mine__create"))
	assert.Contains(t, call("own", "notion__search"), "No such tool")
	assert.Contains(t, w.ask("own", "RUN true"), "No such tool")

	assert.Contains(t, w.offered(w.initPrompt("hybrid")), "mcp__notion__search")
	assert.Equal(t, "ran search", call("hybrid", "notion__search"))
	assert.Equal(t, "ran create", call("hybrid", "mine__create"))
	denied := w.send("hybrid", "TOOL mcp__notion__create {}")
	assert.Contains(t, w.awaitEnd(denied).Reply, "may only read")
	assert.Contains(t, w.ok("logs", "hybrid"), "persona=hybrid tool=mcp__notion__create message="+denied)
	assert.Regexp(t, `msg="an MCP call" persona=hybrid tool=mcp__notion__search message=\w{12}`, w.ok("logs", "hybrid"))

	w.kill(w.watchdogPID())
	w.typeLine("hybrid", "TOOL mcp__notion__erase {}")
	w.awaitScreen("hybrid", "denies mcp__notion__erase")
	require.NoError(t, os.Remove(w.Home.Binary()))
	w.typeLine("shared", "TOOL mcp__slack__post_message {}")
	w.awaitScreen("shared", "Pantheon is missing")
	assert.Equal(t, []string{"create", "search"}, notion.Calls())
	assert.Empty(t, slack.Calls())
}

func TestAServerProgramGetsItsOwnPersonasEnvironmentAndIsRevived(t *testing.T) {
	w := newWorld(t)
	w.usersServers(fmt.Sprintf(`"local":{"command":%q}`, w.write(filepath.Join(w.Root, "server.sh"), stdioServer)))
	w.write(w.Home.Secrets(), "PM_KEY=for-pm\nCTO_KEY=for-cto\n")
	w.configure(w.persona("pm", `env.PM_ONLY = "1"`, `secrets = ["PM_KEY"]`, `tools = { require = ["local"], allow = ["ping"] }`),
		w.persona("cto", `env.CTO_ONLY = "1"`, `secrets = ["CTO_KEY"]`))
	w.ok("up")
	own := regexp.MustCompile(`(?m)^(PM|CTO)_.*`)
	seen := func(name string) string { return w.read(filepath.Join(w.User, name+".env")) }
	assert.ElementsMatch(t, []string{"PM_ONLY=1", "PM_KEY=for-pm"}, own.FindAllString(seen("pm"), -1))
	assert.ElementsMatch(t, []string{"CTO_ONLY=1", "CTO_KEY=for-cto"}, own.FindAllString(seen("cto"), -1))

	before := w.status("pm").PID
	other := seen("cto")
	server, err := strconv.Atoi(strings.Fields(seen("pm"))[0])
	require.NoError(t, err)
	w.kill(server)
	assert.Equal(t, "pong", w.ask("pm", "TOOL mcp__local__ping {}"))
	assert.Contains(t, w.ok("logs", "pm"), "command=reconnect")
	assert.NotContains(t, w.ok("logs", "cto"), "command=reconnect")
	assert.Equal(t, before, w.status("pm").PID)
	assert.Equal(t, other, seen("cto"))
	w.awaitServer("pm", "local", agent.Connected)
}
