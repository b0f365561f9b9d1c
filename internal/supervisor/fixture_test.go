package supervisor_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"pantheon/internal/agent"
	"pantheon/internal/agent/claude"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/supervisor"
	"pantheon/internal/tmux"
	"pantheon/internal/upkeep/versions"
)

func TestMain(m *testing.M) {
	// The adapter reads Claude Code's files, which must not be those of whoever runs the test.
	if err := os.Setenv("CLAUDE_CONFIG_DIR", os.DevNull); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// fixture is a supervisor with a real store and home, a fake clock, and the personas pm and cto in fake panes.
type fixture struct {
	*supervisor.Supervisor
	t     *testing.T
	panes map[string]*fakePane
	stop  func()
}

// withSupervisor runs a test once both personas are idle. Time passes only while every goroutine waits.
func withSupervisor(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		h := home.Home(t.TempDir())
		require.NoError(t, h.Create())
		program := filepath.Join(string(h), "claude")
		for path, content := range map[string]string{
			program:                                "#!/bin/sh\necho 2.1.358\n",
			h.Binary():                             "",
			filepath.Join(string(h), "harness.md"): "Be brief.",
			h.Config():                             fmt.Sprintf("workspace = %q\n[defaults]\ncommand = %q\nharness = 'harness.md'\n[personas.pm]\n[personas.cto]\n", h, program),
		} {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
		}
		db, err := store.Open(t.Context(), h.Database())
		require.NoError(t, err)
		defer db.Close()

		f := &fixture{t: t, panes: map[string]*fakePane{}}
		for _, name := range []string{"pm", "cto"} {
			f.panes[name] = &fakePane{folder: h.Persona(name)}
		}
		f.start(supervisor.Options{
			Home:     h,
			Store:    db,
			Log:      slog.New(slog.NewTextHandler(t.Output(), nil)),
			Versions: &versions.Keeper{Home: h},
			Pane:     func(name string) supervisor.Pane { return f.panes[name] },
			Agent:    func(string) (agent.Agent, error) { return fakeAgent{}, nil },
			OnConfig: func(*config.Config) {},
			Now:      time.Now,
		})
		defer func() { f.stop() }()
		f.settle()
		test(t, f)
	})
}

func (f *fixture) start(options supervisor.Options) {
	ctx, cancel := context.WithCancel(context.Background())
	started := supervisor.New(ctx, options)
	f.Supervisor = started
	f.stop = func() {
		cancel()
		started.Wait()
	}
	require.NoError(f.t, f.Reload())
}

// settle gives the loops time to do all that is due. The sleep is on the fake clock, so it takes no real time.
func (f *fixture) settle() { time.Sleep(20 * time.Second) }

func (f *fixture) status(name string) control.Persona {
	p, err := f.Persona(name)
	require.NoError(f.t, err)
	return f.Status(p, 0)
}

// send queues a message from the owner, and lets the loop deal with it.
func (f *fixture) send(name, text string) message.ID {
	id := f.queue(name, text)
	f.settle()
	return id
}

func (f *fixture) queue(name, text string) message.ID {
	id := message.NewID()
	_, err := f.Store.Add(f.t.Context(), message.Message{
		ID: id, To: name, Text: text, From: message.Sender{Role: message.Owner, Name: "owner"}, SentAt: time.Now(), Cause: message.Cause{Serves: id, Chain: id},
	})
	require.NoError(f.t, err)
	return id
}

func (f *fixture) message(id message.ID) message.Message {
	m, err := f.Store.Message(f.t.Context(), id)
	require.NoError(f.t, err)
	return m
}

func (f *fixture) command(name string, verb control.Verb) error {
	_, err := f.Command(f.t.Context(), "", name, verb)
	return err
}

// breakSpool makes every round of a persona's loop fail, until the result is called.
func (f *fixture) breakSpool(name string) (repair func()) {
	spool := f.Home.Persona(name).Spool()
	require.NoError(f.t, os.RemoveAll(spool))
	require.NoError(f.t, os.WriteFile(spool, nil, 0o600))
	f.settle()
	return func() {
		require.NoError(f.t, os.Remove(spool))
		f.settle()
	}
}

// fakeAgent is Claude Code's adapter, but reads a fakePane's screen: its text is the input box, and its title the running turn.
type fakeAgent struct{ claude.Agent }

func (fakeAgent) ReadScreen(_ agent.Session, capture agent.Capture) agent.View {
	view := agent.View{Screen: agent.Prompt, Activity: agent.Idle, Content: capture.Text}
	if capture.Text != "" {
		view.Box = agent.Own
	}
	if capture.Title != "" {
		view.Activity = agent.Busy
	}
	return view
}

func (fakeAgent) Keys(action agent.Action, view agent.View) []string {
	return agent.UsualKeys(action, view)
}

func (fakeAgent) WatchServers([]agent.Configured) agent.ServerWatch { return noServers{} }

type noServers struct{}

func (noServers) Servers(agent.Session, time.Time) ([]agent.Server, bool) { return nil, false }

// fakePane stands for tmux, the runner, the agent and its hooks. It gives the test's own pid as the runner's and the agent's.
type fakePane struct {
	folder home.Folder

	mu       sync.Mutex // guards the rest
	launches int
	running  bool
	box      string
	turn     string
	events   int
	prompts  []string
	// slow keeps each turn running. While frozen is set, a capture waits until that channel is closed.
	slow   bool
	frozen chan struct{}
	// While buggy is set, a capture panics and is counted.
	buggy  bool
	panics int
}

// change runs work while it holds the pane's lock.
func (p *fakePane) change(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

func (p *fakePane) isRunning() (running bool) {
	p.change(func() { running = p.running })
	return running
}

func (p *fakePane) launch() string { return fmt.Sprint("launch", p.launches) }

func (p *fakePane) hook(event agent.Event) error {
	p.events++
	event.Launch = p.launch()
	// The clock may stand still, and the spool orders its events by their time.
	return home.SpoolDir(p.folder.Spool()).Add(event, time.Now().Add(time.Duration(p.events)))
}

func (p *fakePane) StartRunner(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	spec, err := p.folder.Spec().Read()
	if err != nil {
		return err
	}
	p.launches++
	p.running = true
	self := proc.Identify(os.Getpid())
	if err := p.folder.Run().Write(home.Run{Runner: self, Agent: self, Launch: p.launch(), Fingerprint: spec.Fingerprint, Kind: spec.Agent}); err != nil {
		return err
	}
	return p.hook(agent.Event{Kind: agent.Opened, Conversation: "conversation"})
}

func (p *fakePane) StopRunner() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = false
	p.box = ""
	p.turn = ""
	if err := p.folder.Run().Write(home.Run{Launch: p.launch()}); err != nil {
		panic(err)
	}
}

func (p *fakePane) Remove(context.Context)                               {}
func (p *fakePane) Text(context.Context) (string, error)                 { return "", nil }
func (p *fakePane) SetStatusBar(context.Context, home.Run, string) error { return nil }
func (p *fakePane) Terminal(home.Run) supervisor.Terminal                { return p }
func (p *fakePane) LeaveCopyMode(context.Context) error                  { return nil }

func (p *fakePane) Capture(ctx context.Context) (snapshot tmux.Snapshot, err error) {
	var frozen chan struct{}
	p.change(func() {
		if p.buggy {
			p.panics++
			panic("a bug")
		}
		frozen = p.frozen
	})
	if frozen != nil {
		select {
		case <-frozen:
		case <-ctx.Done():
		}
	}
	p.change(func() { snapshot = tmux.Snapshot{Text: p.box, Title: p.turn} })
	return snapshot, nil
}

func (p *fakePane) Paste(_ context.Context, text string) error {
	p.change(func() { p.box += text })
	return nil
}

func (p *fakePane) Press(_ context.Context, keys []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if keys[0] == "Escape" {
		p.turn = ""
	}
	if keys[0] != "Enter" || p.box == "" {
		return nil
	}
	id, _ := message.LeadingID(p.box)
	p.prompts = append(p.prompts, p.box)
	p.box = ""
	p.turn = fmt.Sprint("turn", len(p.prompts))
	if err := p.hook(agent.Event{Kind: agent.Prompted, Turn: p.turn, Message: id}); err != nil {
		return err
	}
	if p.slow {
		return nil
	}
	return p.endTurn()
}

func (p *fakePane) endTurn() error {
	turn := p.turn
	p.turn = ""
	return p.hook(agent.Event{Kind: agent.Stopped, Turn: turn, Text: "the answer", Written: message.Final("the answer")})
}
