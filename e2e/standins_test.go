package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"
)

// standIns are what this test binary does when it is called by another name.
var standIns = map[string]func(args []string) error{
	"lossy":      lossyTerminal,
	"questions":  askQuestions,
	"launchctl":  launchctl,
	"systemctl":  systemctl,
	"caffeinate": caffeinate,
	"pmset":      pmset,
}

// standIn returns a path at which the test binary is the named stand-in.
func (w *world) standIn(name string) string {
	self, err := os.Executable()
	require.NoError(w.t, err)
	path := filepath.Join(w.Root, "bin", name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.Symlink(self, path))
	return path
}

// lossyTerminal runs the real agent, and loses one Enter or one paste for each
// file ~/lose-enter or ~/lose-paste that it finds and removes.
func lossyTerminal(argv []string) error {
	if _, err := term.MakeRaw(0); err != nil {
		return err
	}
	size, _ := pty.GetsizeFull(os.Stdin)
	agent := exec.Command(argv[0], argv[1:]...) //nolint:noctx // the runner ends it
	terminal, err := pty.StartWithSize(agent, size)
	if err != nil {
		return err
	}
	const pasteStart = "\x1b[200~"
	const pasteEnd = "\x1b[201~"
	takeFile := func(name string) bool { return os.Remove(filepath.Join(os.Getenv("HOME"), name)) == nil }
	go func() {
		buffer := make([]byte, 64<<10)
		isLosingPaste := false
		for {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			keys := buffer[:n]
			if !isLosingPaste && bytes.HasPrefix(keys, []byte(pasteStart)) {
				isLosingPaste = takeFile("lose-paste")
			}
			if isLosingPaste {
				isLosingPaste = !bytes.HasSuffix(keys, []byte(pasteEnd))
				continue
			}
			if string(keys) == "\r" && takeFile("lose-enter") {
				continue
			}
			_, _ = terminal.Write(keys) // it fails only when the agent has ended
		}
	}()
	_, _ = io.Copy(os.Stdout, terminal) // it ends with the agent
	return agent.Wait()
}

// askQuestions shows start-up dialogs with their options in an unusual order,
// writes each choice to ~/choices, and then becomes the real agent.
func askQuestions(argv []string) error {
	saved, err := term.MakeRaw(0)
	if err != nil {
		return err
	}
	var choices string
	for _, dialog := range [][]string{
		{"A title that no version has had", "Yes, I trust this folder", "Ask me later", "No, exit"},
		{"WARNING: Claude Code running in Bypass Permissions mode", "No, exit", "Yes, I accept", "Yes, I accept for ever"},
		{"Share your usage data?", "No", "Yes, I accept"},
	} {
		choice, err := choose(dialog[0], dialog[1:])
		choices += choice + "\n"
		err = errors.Join(err, os.WriteFile(filepath.Join(os.Getenv("HOME"), "choices"), []byte(choices), 0o600))
		if err != nil {
			return err
		}
	}
	fmt.Print("\x1bc")
	if err := term.Restore(0, saved); err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

// choose shows one dialog with its last option selected, and returns the option at which Enter is pressed.
func choose(title string, options []string) (string, error) {
	at := len(options) - 1
	key := make([]byte, 64)
	for {
		screen := "\x1bc" + strings.Repeat("─", 40) + "\r\n " + title + "\r\n\r\n"
		for i, option := range options {
			mark := "   "
			if i == at {
				mark = " ❯ "
			}
			screen += mark + option + "\r\n"
		}
		fmt.Print(screen + "\r\n Enter to confirm · Esc to cancel")
		n, err := os.Stdin.Read(key)
		switch string(key[:n]) {
		case "\x1b[A":
			at = max(at-1, 0)
		case "\x1b[B":
			at = min(at+1, len(options)-1)
		case "\r":
			return options[at], nil
		default:
			return "", errors.Join(fmt.Errorf("a dialog was sent %q", key[:n]), err)
		}
	}
}

// recordCall adds a stand-in's arguments to the file ~/calls.
func recordCall(args []string) error {
	path := filepath.Join(os.Getenv("HOME"), "calls")
	earlier, _ := os.ReadFile(path)
	return os.WriteFile(path, fmt.Appendln(earlier, strings.Join(args, " ")), 0o600)
}

// takeCalls returns the calls that the stand-ins have recorded since it was last called, one on each line.
func (w *world) takeCalls() string {
	path := filepath.Join(w.User, "calls")
	calls := w.read(path)
	w.write(path, "")
	return calls
}
