package supervisor

import (
	"context"
	"fmt"

	"pantheon/internal/home"
	"pantheon/internal/tmux"
	"pantheon/runner"
)

// Pane is one persona's place in tmux, with the runner in it. It is safe for concurrent use.
type Pane interface {
	// StartRunner makes the pane if there is none.
	StartRunner(ctx context.Context) error
	// StopRunner ends the runner and all that it has started. The pane stays.
	StopRunner()
	// Remove closes the pane, which also ends a runner that has not yet reported.
	Remove(ctx context.Context)
	// Text returns what the pane shows, even if its runner has ended.
	Text(ctx context.Context) (string, error)
	SetStatusBar(ctx context.Context, run home.Run, text string) error
	// Terminal returns the pane as long as the runner of that report is in it.
	Terminal(run home.Run) Terminal
}

// Terminal is the screen and the keyboard of one runner.
type Terminal interface {
	Capture(ctx context.Context) (tmux.Snapshot, error)
	Paste(ctx context.Context, text string) error
	Press(ctx context.Context, keys []string) error
	LeaveCopyMode(ctx context.Context) error
}

// TmuxPanes returns the function for Options.Pane.
func TmuxPanes(server tmux.Server, h home.Home) func(persona string) Pane {
	return func(persona string) Pane { return tmuxPane{server: server, home: h, persona: persona} }
}

// RestoreTmuxSocket has the server in which the personas run make its socket again, if that has been deleted.
func RestoreTmuxSocket(server tmux.Server, h home.Home) {
	if server.HasSocket() {
		return
	}
	for _, folder := range h.Personas() {
		run, _ := folder.Run().Read() // a stopped persona has none
		if server.RestoreSocket(run.Server) {
			return
		}
	}
}

type tmuxPane struct {
	server  tmux.Server
	home    home.Home
	persona string
}

func (p tmuxPane) StartRunner(ctx context.Context) error {
	RestoreTmuxSocket(p.server, p.home) // or a second server would start beside the one that has the other personas
	err := p.server.Spawn(ctx, p.persona, home.EnvHome+"="+string(p.home), p.home.Binary(), "runner", p.persona)
	if err != nil && p.server.Managed {
		return fmt.Errorf("%w; if tmux's systemd unit has been stopped, `pantheon up` starts it", err)
	}
	return err
}

func (p tmuxPane) StopRunner() { runner.Stop(string(p.home), p.persona) }

func (p tmuxPane) Remove(ctx context.Context) { p.server.KillSession(ctx, p.persona) }

func (p tmuxPane) Text(ctx context.Context) (string, error) {
	return p.server.Text(ctx, tmux.Target(p.persona))
}

func (p tmuxPane) SetStatusBar(ctx context.Context, run home.Run, text string) error {
	return p.server.SetStatus(ctx, run.Pane, text)
}

func (p tmuxPane) Terminal(run home.Run) Terminal {
	return tmux.Pane{Server: p.server, ID: run.Pane, PID: run.Runner.PID}
}
