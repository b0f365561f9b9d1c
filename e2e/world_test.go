package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
)

// patience is far beyond what anything needs. No test depends on being quick.
const patience = 3 * time.Minute

// world is one user's machine: a temporary HOME, workspace and Pantheon home, and a scripted model.
type world struct {
	*testhome.TestHome
	t *testing.T
	// way is the one that personas of Claude Code are configured for.
	way agent.Way

	mu     sync.Mutex // guards gates and script
	gates  map[string]chan struct{}
	script scripted.Script
}

// newWorld makes the test parallel, and returns a world that is removed when the test ends.
func newWorld(t *testing.T) *world {
	t.Helper()
	return newWorldIn(t, "w")
}

// newWorldIn makes the world in a folder whose name starts with prefix.
func newWorldIn(t *testing.T, prefix string) *world {
	t.Helper()
	runInParallel(t)
	return newSerialWorld(t, prefix)
}

// newSerialWorld is newWorldIn for a test that calls runInParallel itself, after some work that must come early in the run.
func newSerialWorld(t *testing.T, prefix string) *world {
	t.Helper()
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
		w.awaitNoProcess()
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

// configure writes pantheon.toml, with these tables after the settings that every test has.
func (w *world) configure(tables ...string) {
	require.NoError(w.t, w.Configure(strings.Join(tables, "")))
}

// write makes an executable file and its folders, and returns the file's path.
func (w *world) write(path, text string) string {
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// writePicture puts a PNG file in the workspace, and returns its content.
func (w *world) writePicture(name string) []byte {
	var picture bytes.Buffer
	require.NoError(w.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	w.write(filepath.Join(w.Project, name), picture.String())
	return picture.Bytes()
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

// explain logs what is needed to understand a failure: the status, the watchdog's log and each pane.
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

// remembered has a persona say text, and waits until the text is in its transcript, which lags behind the turn.
func (w *world) remembered(name, text string) {
	w.ask(name, "SAY "+text)
	w.await("the transcript has "+text, func() bool {
		files, _ := filepath.Glob(filepath.Join(w.User, ".claude", "projects", "*", w.status(name).Conversation+".jsonl"))
		return len(files) == 1 && strings.Contains(w.read(files[0]), `"text":"`+text)
	})
}

// noRetries is the persona key that has Claude Code report a model's error at once.
const noRetries = `env.CLAUDE_CODE_MAX_RETRIES = "0"`

// asksFirst is the persona key that has the agent ask for permission before it changes anything.
const asksFirst = `permission_mode = "default"`

// configureWith is configure with more top-level keys, which TOML needs ahead of every table.
func (w *world) configureWith(top string, tables ...string) {
	w.configure(tables...)
	w.write(w.Home.Config(), top+"\n"+w.read(w.Home.Config()))
}

// settings loads the home's configuration.
func (w *world) settings() *config.Config {
	settings, err := config.Load(w.Home.Config(), w.Home.Secrets(), agents.Abilities())
	require.NoError(w.t, err)
	return settings
}

// usersSettings writes the user's own settings for Claude Code, and returns the file's path.
func (w *world) usersSettings(settings string) string {
	return w.write(filepath.Join(w.User, ".claude", "settings.json"), settings)
}

// putOnPath puts the world's bin folder first on PATH, which is the first entry of Env.
func (w *world) putOnPath() {
	w.Env[0] = "PATH=" + filepath.Join(w.Root, "bin") + ":" + strings.TrimPrefix(w.Env[0], "PATH=")
}

// with returns a copy of the world whose commands have one more variable, given as NAME=value.
func (w *world) with(variable string) *world {
	copied := *w.TestHome
	copied.Env = append(slices.Clone(copied.Env), variable)
	return &world{TestHome: &copied, t: w.t}
}
