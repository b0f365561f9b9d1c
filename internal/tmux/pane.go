package tmux

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// A pane that a small terminal has left behind is given its size back.
const minWidth, minHeight = 40, 14

// Pane is one pane and the program that must be in it. A new server hands out
// the same pane ids again, so the id alone could name another persona's pane.
type Pane struct {
	Server Server
	ID     string
	PID    int
}

// Snapshot is a pane at one instant.
type Snapshot struct {
	Text                   string // with colour codes
	CursorX, CursorY       int
	CursorHidden, CopyMode bool
	Title                  string // as the program has set it
	// KeyAt is, to the second, when someone who is attached last pressed a key.
	KeyAt time.Time
}

// Capture looks at the pane.
func (p Pane) Capture(ctx context.Context) (Snapshot, error) {
	const format = "#{pane_pid} #{pane_dead} #{cursor_x} #{cursor_y} #{pane_in_mode} " +
		"#{session_attached} #{session_activity} #{window_width} #{window_height} #{cursor_flag}|#{pane_title}"
	out, err := p.Server.run(ctx, "", "display-message", "-p", "-t", p.ID, format, ";", "capture-pane", "-p", "-e", "-t", p.ID)
	if err != nil {
		return Snapshot{}, err
	}
	var snapshot Snapshot
	var pid, dead, modes, attached, width, height, cursor int
	var activity int64
	facts, text, _ := strings.Cut(out, "\n")
	facts, snapshot.Title, _ = strings.Cut(facts, "|")
	_, err = fmt.Sscan(facts, &pid, &dead, &snapshot.CursorX, &snapshot.CursorY, &modes, &attached, &activity, &width, &height, &cursor)
	if err != nil || pid != p.PID || dead != 0 {
		return Snapshot{}, fmt.Errorf("pane %s no longer holds the runner", p.ID)
	}
	snapshot.Text, snapshot.CopyMode, snapshot.CursorHidden = text, modes > 0, cursor == 0
	if attached > 0 {
		snapshot.KeyAt = time.Unix(activity, 0)
	} else if width < minWidth || height < minHeight {
		_, err = p.Server.run(ctx, "", "resize-window", "-t", p.ID, "-x", "120", "-y", "40", ";",
			"set-option", "-w", "-u", "-t", p.ID, "window-size")
	}
	return snapshot, err
}

// Paste pastes text, bracketed. The text travels on standard input, never in an argument.
func (p Pane) Paste(ctx context.Context, text string) error {
	buffer := "paste" + p.ID[1:]
	return p.guarded(ctx, text, "paste-buffer -p -r -d -b "+buffer+" -t "+p.ID, "load-buffer", "-b", buffer, "-", ";")
}

// Press sends keys by their tmux names.
func (p Pane) Press(ctx context.Context, keys []string) error {
	return p.guarded(ctx, "", "send-keys -t "+p.ID+" "+strings.Join(keys, " "))
}

// LeaveCopyMode does nothing outside copy mode.
func (p Pane) LeaveCopyMode(ctx context.Context) error {
	_, err := p.Server.run(ctx, "", "copy-mode", "-q", "-t", p.ID)
	return err
}

// guarded checks and types in one step of the server. A paste into a dead pane
// crashes tmux before 3.4, and in copy mode it loses its brackets.
func (p Pane) guarded(ctx context.Context, input, command string, before ...string) error {
	ready := fmt.Sprintf("#{==:#{pane_pid}-#{pane_dead}-#{pane_in_mode},%d-0-0}", p.PID)
	out, err := p.Server.run(ctx, input, append(before, "if-shell", "-F", "-t", p.ID, ready, command, "display-message -p refused")...)
	if err == nil && out != "" {
		return fmt.Errorf("pane %s is dead or in copy mode", p.ID)
	}
	return err
}
