// Package testhome is a throw-away environment in which the real agents talk to
// the scripted model: its own HOME, workspace and Pantheon home, a dummy key,
// and nothing of the user's environment but PATH.
package testhome

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/offline/scripted"
)

// TestHome is one such environment. Pantheon and Claude are the paths of the two programs.
type TestHome struct {
	Pantheon, Claude    string
	Root, User, Project string
	Home                home.Home
	Model               *scripted.Model
	// Env is the whole environment of each command.
	Env []string
	// Remembers leaves Pantheon's memory on, as it is by default. A check that looks for earlier words in a request needs it off.
	Remembers bool

	claudeEnv config.Variables
}

// New makes a test home in root. Close removes root.
func New(root, pantheon, claude string, script scripted.Script) (*TestHome, error) {
	// On a Mac the temporary folder is behind a link, and the agents know a folder by its real path.
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	h := &TestHome{
		Pantheon: pantheon,
		Claude:   claude,
		Root:     root,
		User:     filepath.Join(root, "user"),
		Project:  filepath.Join(root, "project"),
	}
	h.Home = home.Home(filepath.Join(h.User, ".pantheon"))
	temp := filepath.Join(root, "tmp")
	h.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.User, "TMPDIR=" + temp, "SHELL=/bin/bash"}
	err = errors.Join(h.Home.Create(), os.MkdirAll(h.Project, 0o700), os.MkdirAll(temp, 0o700))
	if err != nil {
		return nil, err
	}
	h.Model, err = scripted.Start(script)
	if err != nil {
		return nil, err
	}
	offline, err := h.prepare(config.DefaultAgent, "")
	h.claudeEnv = offline.Env
	return h, err
}

func (h *TestHome) prepare(kind, persona string) (agent.Offline, error) {
	program, err := agents.Named(kind)
	if err != nil {
		return agent.Offline{}, err
	}
	offline := program.Offline(h.Model.URL, h.User, string(h.Home.Persona(persona)))
	for _, file := range offline.Files {
		if _, statErr := os.Stat(file.Path); statErr != nil {
			err = errors.Join(err, home.WriteFileAndFolder(file.Path, file.Content))
		}
	}
	return offline, err
}

// AgentEnv points Claude Code at the scripted model, and at nothing else.
func (h *TestHome) AgentEnv() config.Variables { return maps.Clone(h.claudeEnv) }

// AgentKeys writes the files that an agent needs to use the scripted model, and returns the TOML keys for the table of a
// persona with that agent.
func (h *TestHome) AgentKeys(persona, kind, program string) (string, error) {
	offline, err := h.prepare(kind, persona)
	keys := fmt.Sprintf("agent = %q\ncommand = %q\nmodel = %q\n", kind, program, offline.Model)
	for name, value := range offline.Env {
		keys += fmt.Sprintf("env.%s = %q\n", name, value)
	}
	return keys, err
}

// Configure writes pantheon.toml, with personas as its [personas.NAME] tables.
func (h *TestHome) Configure(personas string) error {
	var head struct {
		Workspace string `toml:"workspace"`
		Trust     bool   `toml:"trust_workspace"`
		Defaults  struct {
			Command string           `toml:"command"`
			Memory  bool             `toml:"memory"`
			Env     config.Variables `toml:"env"`
		} `toml:"defaults"`
	}
	head.Workspace = h.Project
	head.Trust = true
	head.Defaults.Command = h.Claude
	head.Defaults.Memory = h.Remembers
	head.Defaults.Env = h.AgentEnv()
	text, err := toml.Marshal(head)
	if err != nil {
		return err
	}
	return home.WriteFile(h.Home.Config(), append(text, "\n"+personas...))
}

// Command prepares a run of pantheon.
func (h *TestHome) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, h.Pantheon, args...)
	command.Env = h.Env
	command.Dir = h.Project
	return command
}

// Run runs pantheon and returns its standard output. An error holds its standard error.
func (h *TestHome) Run(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := h.Command(ctx, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("pantheon %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(out), err
}

// Status returns one persona's status.
func (h *TestHome) Status(ctx context.Context, name string) (control.Persona, error) {
	var status control.Status
	out, err := h.Run(ctx, "status", "--json")
	if err == nil {
		err = json.Unmarshal([]byte(out), &status)
	}
	for _, p := range status.Personas {
		if p.Name == name {
			return p, nil
		}
	}
	return control.Persona{}, errors.Join(fmt.Errorf("the status has no %s", name), err)
}

// Close ends every process of the test home and removes it.
func (h *TestHome) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, err := h.Run(ctx, "down")
	h.Model.Close()
	if link := filepath.Dir(h.Home.TmuxSocket()); link != string(h.Home) {
		_ = os.Remove(link) // there is none if nothing was started
	}
	return errors.Join(err, os.RemoveAll(h.Root))
}
