package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/launch"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
)

// patience is far beyond what anything needs. No test depends on being quick.
const patience = 3 * time.Minute

// A prompt with the line "AWAIT name" gets no reply until the test opens that gate.
var gateLine = regexp.MustCompile(`(?m)^AWAIT (\S+)$`)

// world is one user's machine.
type world struct {
	*testhome.TestHome
	t *testing.T
	// way is the one that personas of Claude Code are configured for.
	way agent.Way

	mu     sync.Mutex // guards gates and script
	gates  map[string]chan struct{}
	script scripted.Script
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return newWorldIn(t, "w")
}

// newWorldIn makes the world in a folder whose name starts with prefix.
func newWorldIn(t *testing.T, prefix string) *world {
	t.Helper()
	t.Parallel()
	root, err := os.MkdirTemp("", prefix) //nolint:usetesting // a test's name would make every socket path too long
	require.NoError(t, err)
	root, err = filepath.EvalSymlinks(root)
	require.NoError(t, err)
	w := &world{t: t, way: agent.ByMod, gates: map[string]chan struct{}{}, script: scripted.Obey}
	w.TestHome, err = testhome.New(root, pantheonBinary, agentBinaries["claude"], w.answer)
	require.NoError(t, err)
	w.Remembers = true
	t.Cleanup(func() {
		if t.Failed() {
			w.explain()
		}
		assert.NoError(t, w.Close())
		w.await("every process has ended", func() bool { return len(w.processes()) == 0 })
	})
	return w
}

// newKeysWorld is for a test of what only the keys do.
func newKeysWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.way = agent.ByKeys
	return w
}

// start brings up personas with the default settings, in a new world.
func start(t *testing.T, names ...string) *world {
	t.Helper()
	return newWorld(t).start(names...)
}

// start configures the personas, each with a harness, and brings them up.
func (w *world) start(names ...string) *world {
	w.t.Helper()
	var tables string
	for _, name := range names {
		tables += w.persona(name)
	}
	w.configure(tables)
	w.ok("up")
	return w
}

// persona writes a harness and returns the persona's table, with more keys if given.
func (w *world) persona(name string, keys ...string) string {
	w.write(filepath.Join(w.Project, name+".md"), "You are "+name+".\n")
	if w.way == agent.ByKeys {
		keys = append([]string{`delivery = "keys"`}, keys...)
	}
	return fmt.Sprintf("[personas.%s]\nharness = \"%[1]s.md\"\n%s\n", name, strings.Join(keys, "\n"))
}

func (w *world) configure(tables ...string) {
	require.NoError(w.t, w.Configure(strings.Join(tables, "")))
}

func (w *world) write(path, text string) string {
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func (w *world) read(path string) string {
	data, _ := os.ReadFile(path) // a file that is not there yet reads as empty
	return string(data)
}

// wrapper writes a shell script that stands in front of each session, and returns the key that uses it.
func (w *world) wrapper(name, script string) string {
	path := w.write(filepath.Join(w.Root, name), fmt.Sprintf("#!/bin/bash\nif [ \"$1\" != --version ]; then :\n%s\nfi\nexec '%s' \"$@\"\n", script, w.Claude))
	return fmt.Sprintf("command = %q", path)
}

// installClaude puts a `claude` on PATH that talks to the scripted model, for a configuration that knows of neither.
// without names the variables to leave out.
func (w *world) installClaude(without ...string) {
	script := "#!/bin/bash\n"
	for name, value := range w.AgentEnv() {
		if !slices.Contains(without, name) {
			script += fmt.Sprintf("export %s='%s'\n", name, value)
		}
	}
	w.write(filepath.Join(w.Root, "bin", "claude"), script+fmt.Sprintf("exec '%s' \"$@\"\n", w.Claude))
	w.putOnPath()
}

// outerTmux drives a tmux server that is the person's terminal.
func (w *world) outerTmux(args ...string) string {
	command := exec.CommandContext(context.Background(), "tmux", append([]string{"-u", "-f", "/dev/null", "-S", filepath.Join(w.Root, "outer")}, args...)...)
	command.Env = append([]string{"LANG=C.UTF-8"}, w.Env...)
	out, _ := command.Output() // the server ends with its last session
	return string(out)
}

// exec runs another program as the user, which must succeed.
func (w *world) exec(argv ...string) string {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), argv[0], argv[1:]...)
	command.Env, command.Dir = w.Env, w.User
	output, err := command.CombinedOutput()
	require.NoError(w.t, err, string(output))
	return string(output)
}

func (w *world) answer(ctx context.Context, request scripted.Request) scripted.Reply {
	if match := gateLine.FindStringSubmatch(request.Turn().Prompt); match != nil {
		select {
		case <-w.gate(match[1]):
		case <-ctx.Done():
		}
	}
	w.mu.Lock()
	script := w.script
	w.mu.Unlock()
	return script(ctx, request)
}

// when has the model give reply's result to each turn whose prompt contains text.
func (w *world) when(text string, reply func(scripted.Turn) scripted.Reply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	otherwise := w.script
	w.script = func(ctx context.Context, request scripted.Request) scripted.Reply {
		if turn := request.Turn(); strings.Contains(turn.Prompt, text) {
			return reply(turn)
		}
		return otherwise(ctx, request)
	}
}

// whenAdded has the model give a reply if the last entry of a request contains text.
// Claude Code adds some of its own prompts there in the system role, which begins no turn.
func (w *world) whenAdded(text string, reply scripted.Reply) {
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		return reply, strings.Contains(request.Messages[len(request.Messages)-1].Content.String(), text)
	})
}

func say(text string) func(scripted.Turn) scripted.Reply {
	return func(scripted.Turn) scripted.Reply { return scripted.Reply{Text: text} }
}

func (w *world) gate(name string) chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gates[name] == nil {
		w.gates[name] = make(chan struct{})
	}
	return w.gates[name]
}

func (w *world) open(gate string) { close(w.gate(gate)) }

// result is how a run of pantheon ended.
type result struct {
	stdout, stderr string
	status         int
}

func (w *world) runWith(input string, args ...string) result {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := w.Command(ctx, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	_ = command.Run() // the status says how it went
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (w *world) run(args ...string) result { return w.runWith("", args...) }

// claude runs the pinned agent as the user would.
func (w *world) claude(args ...string) {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), w.Claude, args...)
	command.Env, command.Dir = append(launch.EnvList(w.AgentEnv()), w.Env...), w.Project
	output, err := command.CombinedOutput()
	require.NoError(w.t, err, string(output))
}

// later runs pantheon in the background.
func (w *world) later(args ...string) <-chan result {
	done := make(chan result, 1)
	go func() { done <- w.run(args...) }()
	return done
}

// ok runs pantheon, which must succeed, and returns its output.
func (w *world) ok(args ...string) string {
	w.t.Helper()
	r := w.run(args...)
	require.Zero(w.t, r.status, "pantheon %v:\n%s%s", args, r.stdout, r.stderr)
	return strings.TrimSuffix(r.stdout, "\n")
}

func decode[T any](w *world, text string) T {
	w.t.Helper()
	var value T
	require.NoError(w.t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func (w *world) send(to string, lines ...string) string {
	w.t.Helper()
	return w.ok("send", to, strings.Join(lines, "\n"))
}

func (w *world) ask(to string, lines ...string) string {
	w.t.Helper()
	return w.ok("send", to, strings.Join(lines, "\n"), "--wait")
}

func (w *world) keys(name string, keys ...string) {
	w.t.Helper()
	w.ok(append([]string{"tmux", "send-keys", "-t", name}, keys...)...)
}

// typeLine submits a line at the pane. Claude Code takes an Enter that comes with long text for part of it.
func (w *world) typeLine(name, line string) {
	w.t.Helper()
	w.keys(name, "-l", line)
	w.awaitScreen(name, "❯\u00a0"+line)
	w.keys(name, "Enter")
}

func (w *world) status(name string) control.Persona {
	w.t.Helper()
	status, err := w.Status(context.Background(), name)
	require.NoError(w.t, err)
	return status
}

func (w *world) watchdogPID() int {
	w.t.Helper()
	return decode[control.Status](w, w.ok("status", "--json")).Watchdog.PID
}

// record is an entry of `pantheon messages --json`.
type record struct {
	ID, To, From, Role, State, Text, Reply, Reason, Said string
	FollowUps                                            []struct{ Kind, State, Reply, Reason string } `json:"follow_ups"`
	Steps                                                []struct{ Text string }
}

func (w *world) messages() []record {
	w.t.Helper()
	return decode[[]record](w, w.ok("messages", "--json"))
}

func (w *world) message(id string) record {
	w.t.Helper()
	return decode[[]record](w, w.ok("messages", id, "--json"))[0]
}

// turns returns the first request of each turn whose prompt contains text.
func (w *world) turns(text string) []scripted.Request {
	return slices.DeleteFunc(w.Model.Requests(), func(request scripted.Request) bool {
		turn := request.Turn()
		return len(turn.Results) > 0 || !strings.Contains(turn.Prompt, text)
	})
}

func (w *world) initPrompt(name string) string {
	return "Read " + filepath.Join(w.Project, name+".md") + " and follow the instructions"
}

func (w *world) explain() {
	w.t.Logf("status:\n%s\nlog:\n%s%s", w.run("status").stdout, w.run("logs", "-n", "40").stdout, w.read(w.Home.CrashLog()))
	for _, folder := range w.Home.Personas() {
		w.t.Logf("%s:\n%s", folder.Name(), w.run("peek", folder.Name()).stdout)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// transcript returns the path of a Claude Code persona's present conversation.
func (w *world) transcript(name string) string {
	w.t.Helper()
	paths, err := filepath.Glob(filepath.Join(w.User, ".claude", "projects", "*", w.status(name).Conversation+".jsonl"))
	require.NoError(w.t, err)
	require.Len(w.t, paths, 1)
	return paths[0]
}
