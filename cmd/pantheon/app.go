package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/tmux"
)

const pollInterval = 50 * time.Millisecond

// app is what the verbs share.
type app struct{ home home.Home }

func (a *app) client() *control.Client {
	_ = a.home.LinkSockets() // without the link no watchdog answers, and starting one says why
	return control.NewClient(a.home.ControlSocket(), caller())
}

// caller is the persona in whose session this command runs. It is empty for a person.
func caller() string { return os.Getenv(home.EnvPersona) }

func (a *app) config() (*config.Config, error) {
	return config.Load(a.home.Config(), a.home.Secrets(), agents.Abilities())
}

func (a *app) tmux() tmux.Server {
	_ = a.home.LinkSockets() // as in client
	return tmux.Server{Socket: a.home.TmuxSocket(), ConfigFile: a.home.TmuxConfig(), Env: launch.EnvList(launch.TmuxEnv())}
}

// binary returns a path to this program that survives an upgrade: a package
// manager's link on PATH rather than the versioned file behind it.
func (a *app) binary() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	if strings.Contains(self, "/go-build") {
		return "", errors.New("`go run` deletes its program, which panes and hooks need: use `go install ./cmd/pantheon`")
	}
	var candidates []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		candidates = append(candidates, filepath.Join(dir, "pantheon"))
	}
	if called, err := exec.LookPath(os.Args[0]); err == nil {
		called, _ = filepath.Abs(called)
		candidates = append(candidates, called)
	}
	ownDir, _ := filepath.EvalSymlinks(filepath.Dir(a.home.Binary()))
	for _, path := range candidates {
		target, _ := filepath.EvalSymlinks(path)
		dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
		if filepath.IsAbs(path) && target == self && dir != ownDir {
			return path, nil
		}
	}
	return self, nil
}

// everKnown refuses a name that is not a persona's and never was. No name passes.
func (a *app) everKnown(name string) error {
	if _, err := os.Stat(string(a.home.Persona(name))); err == nil || name == "" {
		return nil
	}
	_, _, err := a.named([]string{name})
	return err
}

func jsonFlag(command *cobra.Command) *bool { return command.Flags().Bool("json", false, "print JSON") }

// limitFlag gives a table a screenful, and a program everything.
func limitFlag(command *cobra.Command, asJSON *bool) func() int {
	const screenful = 20
	limit := command.Flags().UintP("limit", "n", screenful, "only the latest so many; 0, and the default with --json, is all")
	return func() int {
		if *asJSON && !command.Flags().Changed("limit") {
			return 0
		}
		return int(*limit)
	}
}

// brief fits a text into a table.
func brief(text string) string {
	const width = 36
	runes := []rune(strings.Join(strings.Fields(stripControl(text)), " "))
	if len(runes) > width {
		runes = append(runes[:width-1], '…')
	}
	return string(runes)
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// stripControl keeps someone else's text from steering the terminal.
func stripControl(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// pause waits for the next poll.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
