package tmux

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// Capture enlarges a pane under this size, which a small terminal or a split may have left behind.
	minWidth, minHeight = 40, 14
	// A pane under this size cannot show an agent's input box with the notices around it.
	crampedWidth, crampedHeight = 30, 10
)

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
	Cramped                bool
	InputOff               bool // as `select-pane -d` leaves it
	// KeyAt is, to the second, when someone who is attached last pressed a key.
	KeyAt time.Time
}

// Capture returns what the pane shows. While nobody is attached, it also enlarges a pane that has become too small.
func (p Pane) Capture(ctx context.Context) (Snapshot, error) {
	const format = "#{pane_pid} #{pane_dead} #{cursor_x} #{cursor_y} #{pane_in_mode} #{session_attached} #{session_activity} " +
		"#{window_width} #{window_height} #{pane_width} #{pane_height} #{cursor_flag} #{pane_input_off}|#{pane_title}"
	out, err := p.Server.run(ctx, "", "display-message", "-p", "-t", p.ID, format, ";", "capture-pane", "-p", "-e", "-t", p.ID)
	if err != nil {
		return Snapshot{}, err
	}
	facts, text, _ := strings.Cut(out, "\n")
	facts, title, _ := strings.Cut(facts, "|")
	snapshot := Snapshot{Text: text, Title: title}
	var pid, modes, attached int
	var dead, cursorShown bool
	var window, pane size
	var activity int64
	_, err = fmt.Sscan(facts, &pid, &dead, &snapshot.CursorX, &snapshot.CursorY, &modes, &attached, &activity,
		&window.width, &window.height, &pane.width, &pane.height, &cursorShown, &snapshot.InputOff)
	if err != nil || pid != p.PID || dead {
		return Snapshot{}, fmt.Errorf("pane %s no longer holds the runner", p.ID)
	}
	snapshot.CopyMode = modes > 0
	snapshot.CursorHidden = !cursorShown
	snapshot.Cramped = pane.width < crampedWidth || pane.height < crampedHeight
	switch {
	case attached > 0:
		snapshot.KeyAt = time.Unix(activity, 0) // the layout is left to whoever is attached
	case window.small():
		_, err = p.Server.run(ctx, "", "resize-window", "-t", p.ID, "-x", "120", "-y", "40", ";",
			"set-option", "-w", "-u", "-t", p.ID, "window-size")
	case pane.small():
		// Zooming keeps the other panes and their layout, and Ctrl+b z undoes it.
		_, err = p.Server.run(ctx, "", "resize-pane", "-Z", "-t", p.ID)
	}
	return snapshot, err
}

type size struct{ width, height int }

func (s size) small() bool { return s.width < minWidth || s.height < minHeight }

// Paste pastes text, bracketed. The text travels on standard input, never in an argument.
func (p Pane) Paste(ctx context.Context, text string) error {
	buffer := "paste" + p.ID[1:]
	return p.guarded(ctx, text, "paste-buffer -p -r -d -b "+buffer+" -t "+p.ID, "load-buffer", "-b", buffer, "-", ";")
}

// Press sends keys by their tmux names. With synchronize-panes on, tmux would send them to a person's other panes too.
func (p Pane) Press(ctx context.Context, keys []string) error {
	const command = "set-option -p -t %[1]s synchronize-panes off ; send-keys -t %[1]s %[2]s ; set-option -p -u -t %[1]s synchronize-panes"
	return p.guarded(ctx, "", fmt.Sprintf(command, p.ID, strings.Join(keys, " ")))
}

// LeaveCopyMode does nothing outside copy mode.
func (p Pane) LeaveCopyMode(ctx context.Context) error {
	_, err := p.Server.run(ctx, "", "copy-mode", "-q", "-t", p.ID)
	return err
}

// guarded checks the pane and types into it in one step of the server. A paste into a dead pane
// crashes tmux before 3.4, and in copy mode it loses its brackets.
func (p Pane) guarded(ctx context.Context, input, command string, before ...string) error {
	ready := fmt.Sprintf("#{==:#{pane_pid}-#{pane_dead}-#{pane_in_mode},%d-0-0}", p.PID)
	out, err := p.Server.run(ctx, input, append(before, "if-shell", "-F", "-t", p.ID, ready, command, "display-message -p refused")...)
	if err == nil && out != "" {
		return fmt.Errorf("pane %s is dead or in copy mode", p.ID)
	}
	return err
}
