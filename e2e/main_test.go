// Package e2e tests the built binary with real tmux and the pinned agents.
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

	agents "pantheon/internal/agent/all"
)

var (
	pantheonBinary string
	// agentBinaries are the pinned programs, by the agent's name.
	agentBinaries = map[string]string{}
)

func TestMain(m *testing.M) {
	if standIn, ok := standIns[filepath.Base(os.Args[0])]; ok {
		if err := standIn(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	dir, err := os.MkdirTemp("", "pantheon-e2e-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := prepare(dir); err != nil {
		panic(err)
	}
	m.Run()
}

// inCheckout runs a shell command with the functions and the build settings of the scripts.
func inCheckout(script string, args ...string) (string, error) {
	command := exec.CommandContext(context.Background(), "bash", append([]string{"-ec", ". scripts/tools.sh; " + script, "e2e"}, args...)...)
	command.Dir = ".."
	command.Stderr = os.Stderr
	out, err := command.Output()
	return strings.TrimSpace(string(out)), err
}

// prepare builds pantheon into dir, and gets the pinned agents.
func prepare(dir string) error {
	pantheonBinary = filepath.Join(dir, "pantheon")
	if _, err := inCheckout(`go build -o "$1" ./cmd/pantheon`, pantheonBinary); err != nil {
		return fmt.Errorf("build pantheon: %w", err)
	}
	for _, known := range agents.Abilities() {
		path, err := inCheckout(fmt.Sprintf(`get_%s >&2; echo "$%[1]s"`, known.Name))
		if err != nil {
			return fmt.Errorf("get the pinned %s: %w", known.Name, err)
		}
		agentBinaries[known.Name] = path
	}
	return nil
}
