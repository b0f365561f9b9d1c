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

	"pantheon/internal/agents"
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
	for _, known := range agents.Abilities() {
		path, err := output("bash", "-ec", fmt.Sprintf(`. scripts/tools.sh; get_%s >&2; echo "$%[1]s"`, known.Name))
		if err != nil {
			return fmt.Errorf("get the pinned %s: %w", known.Name, err)
		}
		agentBinaries[known.Name] = path
	}
	return nil
}
