// Package e2e tests the built binary with real tmux and the pinned Claude Code.
// Only the model is scripted, and the tests judge by what it received.
package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The paths of the two programs.
var pantheonBinary, claudeBinary string

func TestMain(m *testing.M) {
	if standIn, ok := standIns[filepath.Base(os.Args[0])]; ok {
		if err := standIn(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	dir, err := os.MkdirTemp("", "pantheon-e2e-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = prepare(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func prepare(dir string) error {
	output := func(argv ...string) (string, error) {
		command := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
		command.Dir, command.Stderr = "..", os.Stderr
		out, err := command.Output()
		return strings.TrimSpace(string(out)), err
	}
	pantheonBinary = filepath.Join(dir, "pantheon")
	if _, err := output("go", "build", "-o", pantheonBinary, "./cmd/pantheon"); err != nil {
		return fmt.Errorf("build pantheon: %w", err)
	}
	var err error
	if claudeBinary, err = output("bash", "-ec", `. scripts/tools.sh; get_claude >&2; echo "$claude"`); err != nil {
		return fmt.Errorf("get the pinned Claude Code: %w", err)
	}
	return nil
}
