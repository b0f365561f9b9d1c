// Package testhome is a throw-away place in which the real agents talk to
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

// TestHome is the place. Pantheon and Claude are the paths of the two programs.
type TestHome struct {
	Pantheon, Claude    string
	Root, User, Project string
	Home                home.Home
	Model               *scripted.Model
	// Env is the whole environment of each command.
	Env []string

	claudeEnv config.Variables
}

// New makes a sandbox in root, which Close removes.
func New(root, pantheon, claude string, script scripted.Script) (*TestHome, error) {
	s := &TestHome{Pantheon: pantheon, Claude: claude, Root: root, User: filepath.Join(root, "user"), Project: filepath.Join(root, "project")}
	s.Home = home.Home(filepath.Join(s.User, ".pantheon"))
	temp := filepath.Join(root, "tmp")
	s.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.User, "TMPDIR=" + temp, "SHELL=/bin/bash"}
	err := errors.Join(s.Home.Create(), os.MkdirAll(s.Project, 0o700), os.MkdirAll(temp, 0o700))
	if err != nil {
		return nil, err
	}
	if s.Model, err = scripted.Start(script); err != nil {
		return nil, err
	}
	offline, err := s.prepare(config.DefaultAgent, "")
	s.claudeEnv = offline.Env
	return s, err
}

func (s *TestHome) prepare(kind, persona string) (agent.Offline, error) {
	program, err := agents.Named(kind)
	if err != nil {
		return agent.Offline{}, err
	}
	offline := program.Offline(s.Model.URL, s.User, string(s.Home.Persona(persona)))
	for _, file := range offline.Files {
		if _, missing := os.Stat(file.Path); missing != nil {
			err = errors.Join(err, home.WriteFileAndFolder(file.Path, file.Content))
		}
	}
	return offline, err
}

// AgentEnv points Claude Code at the scripted model, and at nothing else.
func (s *TestHome) AgentEnv() config.Variables { return maps.Clone(s.claudeEnv) }

// AgentKeys prepares for a persona with any agent, and returns the keys for its table.
func (s *TestHome) AgentKeys(persona, kind, program string) (string, error) {
	offline, err := s.prepare(kind, persona)
	keys := fmt.Sprintf("agent = %q\ncommand = %q\nmodel = %q\n", kind, program, offline.Model)
	for name, value := range offline.Env {
		keys += fmt.Sprintf("env.%s = %q\n", name, value)
	}
	return keys, err
}

// Configure writes pantheon.toml, with personas as its [personas.NAME] tables.
func (s *TestHome) Configure(personas string) error {
	var head struct {
		Workspace string `toml:"workspace"`
		Trust     bool   `toml:"trust_workspace"`
		Defaults  struct {
			Command string `toml:"command"`
			// Recalled text would be taken for the present message's by a script that looks for words.
			Memory bool             `toml:"memory"`
			Env    config.Variables `toml:"env"`
		} `toml:"defaults"`
	}
	head.Workspace, head.Trust, head.Defaults.Command, head.Defaults.Env = s.Project, true, s.Claude, s.AgentEnv()
	text, err := toml.Marshal(head)
	if err != nil {
		return err
	}
	return home.WriteFile(s.Home.Config(), append(text, "\n"+personas...))
}

// Command prepares a run of pantheon.
func (s *TestHome) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.Pantheon, args...)
	command.Env, command.Dir = s.Env, s.Project
	return command
}

// Run runs pantheon and returns its standard output. An error holds its standard error.
func (s *TestHome) Run(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := s.Command(ctx, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("pantheon %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(out), err
}

// Status returns one persona's status.
func (s *TestHome) Status(ctx context.Context, name string) (control.Persona, error) {
	var status control.Status
	out, err := s.Run(ctx, "status", "--json")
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

// Close ends every process of the sandbox and removes it.
func (s *TestHome) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, err := s.Run(ctx, "down")
	s.Model.Close()
	if link := filepath.Dir(s.Home.TmuxSocket()); link != string(s.Home) {
		_ = os.Remove(link) // there is none if nothing was started
	}
	return errors.Join(err, os.RemoveAll(s.Root))
}
