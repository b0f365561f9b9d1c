package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// terminal is a run of pantheon that a person types to.
type terminal struct {
	w      *world
	keys   *os.File
	screen string // the file that holds what it has shown
	wait   func() error
}

func (w *world) atTerminal(args ...string) *terminal {
	command := w.Command(w.t.Context(), args...)
	keys, err := pty.Start(command)
	require.NoError(w.t, err)
	screen, err := os.CreateTemp(w.Root, "screen")
	require.NoError(w.t, err)
	go func() {
		defer screen.Close()
		defer keys.Close()
		_, _ = io.Copy(screen, keys) // it ends with an error when the program does
	}()
	return &terminal{w, keys, screen.Name(), command.Wait}
}

func (t *terminal) await(text string) {
	t.w.t.Helper()
	t.w.await("the terminal shows "+text, func() bool { return strings.Contains(t.w.read(t.screen), text) })
}

func (t *terminal) answer(question, text string) {
	t.w.t.Helper()
	t.await(question)
	fmt.Fprint(t.keys, text+"\r")
}
