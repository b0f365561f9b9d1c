package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"pantheon/internal/agent"
	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/home"
)

// desktopVariables are the variables that a browser needs in order to open.
var desktopVariables = []string{"TERM", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"}

// SignIn is the agent's own sign-in to one of a persona's servers.
type SignIn struct {
	agent        agent.Agent
	program, dir string
	env          config.Variables
	secrets      []string // the names of the variables that must not be shown
	server       agent.Configured
}

// NewSignIn prepares a sign-in to one of a persona's servers. inSession allows a server that no file lists.
func NewSignIn(h home.Home, p config.Persona, server string, inSession bool) (SignIn, error) {
	s := SignIn{dir: p.Workspace, secrets: SecretNames(p), server: agent.Configured{Name: server}}
	if !p.Can.Servers {
		return s, fmt.Errorf("%s's agent %s keeps its servers to itself: sign in from `pantheon attach %[1]s`", p.Name, p.Agent)
	}
	s.agent, _ = agents.Named(p.Agent) // the configuration has checked it
	s.env = signInEnv(h, p, s.agent)
	own, err := OwnServers(p)
	if err == nil {
		s.program, err = Executable(h, p, s.env["PATH"])
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w in %s", p.Name, err, h.Config())
	}
	servers := Servers(p, own, s.agent, s.env)
	var names []string
	for _, known := range servers {
		names = append(names, known.Name)
	}
	switch i := slices.Index(names, server); {
	case i >= 0 && !servers[i].Definition.Remote():
		return s, fmt.Errorf("%s is a program, which has no sign-in: give it its key through `secrets`", server)
	case i >= 0:
		s.server = servers[i]
	case !inSession:
		return s, fmt.Errorf("%s has no MCP server %q; it has: %s", p.Name, server, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return s, nil
}

// signInEnv returns the session's own environment, so that the sign-in is saved where the session looks for it.
// It adds this process's desktop variables.
func signInEnv(h home.Home, p config.Persona, program agent.Agent) config.Variables {
	env := Environment(h, p, program)
	spec, _ := h.Persona(p.Name).Spec().Read() // there is none before the first start
	if spec.Program != "" {
		env = config.Variables{}
		for _, entry := range spec.Env {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
	}
	for _, name := range desktopVariables {
		if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	return env
}

// command returns the agent's sign-in command, and a folder for the caller to remove after it.
func (s SignIn) command(ctx context.Context, browser bool) (command *exec.Cmd, scratch string, err error) {
	scratch, err = os.MkdirTemp("", "pantheon-login-")
	if err != nil {
		return nil, "", err
	}
	login := s.agent.SignIn(s.server, scratch, browser)
	command = exec.CommandContext(ctx, s.program, login.Args...)
	command.Dir = s.dir
	command.Env = EnvList(s.env)
	for _, file := range login.Files {
		if err := home.WriteFile(file.Path, file.Content); err != nil {
			return nil, "", errors.Join(err, os.RemoveAll(scratch))
		}
		command.Dir = scratch
	}
	return command, scratch, nil
}

// Run runs the sign-in on this process's terminal, and waits for it to end.
func (s SignIn) Run(ctx context.Context, browser bool) error {
	command, scratch, err := s.command(ctx, browser)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("the sign-in to %s did not finish (%w): run this again in a terminal, over SSH with --no-browser", s.server.Name, err)
	}
	return nil
}
