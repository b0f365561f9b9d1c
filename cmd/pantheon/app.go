package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/store"
	"pantheon/internal/tmux"
)

const pollInterval = 50 * time.Millisecond

// app holds the state that all commands share.
type app struct{ home home.Home }

func (a *app) client() *control.Client {
	_ = a.home.LinkSockets() // if this fails no watchdog answers, and starting one reports the cause
	return control.NewClient(a.home.ControlSocket(), caller())
}

// caller returns the persona in whose session this command runs. It is empty when a person runs the command.
func caller() string { return os.Getenv(home.EnvPersona) }

func (a *app) config() (*config.Config, error) {
	return config.Load(a.home.Config(), a.home.Secrets(), agents.Abilities())
}

// readStore returns what read finds in the database. Until a watchdog has run there is none, and the result is the zero value.
func readStore[T any](ctx context.Context, h home.Home, read func(*store.Store) (T, error)) (T, error) {
	var nothing T
	db, err := store.OpenReadOnly(ctx, h.Database())
	if errors.Is(err, fs.ErrNotExist) {
		return nothing, nil
	} else if err != nil {
		return nothing, err
	}
	defer db.Close()
	return read(db)
}

func (a *app) tmux() tmux.Server {
	_ = a.home.LinkSockets() // the error is ignored for the same reason as in client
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

// nameOf turns a display name into the persona's name. A word that is itself a valid name is returned unchanged,
// since it may name a persona that is no longer configured.
func (a *app) nameOf(word string) string {
	settings, err := a.config()
	if err != nil || config.CheckName(word) == nil {
		return word
	}
	return settings.NameOf(word)
}

// checkKnownPersona returns an error unless the persona is configured or still has a folder. An empty name is accepted.
func (a *app) checkKnownPersona(name string) error {
	if _, err := os.Stat(string(a.home.Persona(name))); err == nil || name == "" {
		return nil
	}
	_, _, err := a.resolvePersonas([]string{name})
	return err
}

// pause waits for one poll interval. It returns an error if ctx ends first.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}

// resolvePersonas loads the configuration and checks the names against it. With no names, it returns those of all personas.
func (a *app) resolvePersonas(names []string) (*config.Config, []string, error) {
	settings, err := a.config()
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		if _, err := settings.Persona(name); err != nil {
			return nil, nil, control.UsageError(err)
		}
	}
	if len(names) == 0 {
		names = settings.Names()
	}
	return settings, names, nil
}
