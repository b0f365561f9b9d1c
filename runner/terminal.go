package runner

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
)

// resetTerminal undoes what a dead agent left switched on, and clears its
// prompt away so that nobody takes it for a live one.
const resetTerminal = "\x1b[?1049l\x1b[>4m\x1b[<u\x1bc"

// terminal is the pane, as seen from inside.
type terminal struct {
	input   chan []byte
	resized chan os.Signal
	saved   *term.State
}

// openTerminal puts the pane in raw mode and starts to read its keys. It calls gone when the pane can no longer be read.
func openTerminal(gone func()) (*terminal, error) {
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, fmt.Errorf("the runner needs a terminal, and `pantheon up` gives it one: %w", err)
	}
	t := &terminal{input: make(chan []byte), resized: make(chan os.Signal, 1), saved: saved}
	signal.Notify(t.resized, syscall.SIGWINCH)
	go func() {
		defer gone()
		buffer := make([]byte, 32<<10)
		for {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			t.input <- append([]byte(nil), buffer[:n]...)
		}
	}()
	return t, nil
}

func (t *terminal) close() {
	signal.Stop(t.resized)
	_ = term.Restore(int(os.Stdin.Fd()), t.saved) // the pane may be gone
}

func (t *terminal) reset() { fmt.Print(resetTerminal) }

// printLine prints text with the carriage returns that a terminal in raw mode needs.
func (t *terminal) printLine(text string) { fmt.Print(strings.ReplaceAll(text+"\n", "\n", "\r\n")) }

// idle waits, and drops the keys that no agent is there to take.
func (t *terminal) idle(ctx context.Context, wait time.Duration) {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for {
		select {
		case <-t.input:
		case <-timer.C:
			return
		case <-ctx.Done():
			return
		}
	}
}
