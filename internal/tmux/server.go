// Package tmux drives Pantheon's private tmux server.
package tmux

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pantheon/internal/proc"
)

// Config is the server's whole configuration. The user's own is never read.
//
//go:embed tmux.conf
var Config []byte

const commandTimeout = 5 * time.Second

// Server is a tmux server on a socket of its own.
type Server struct {
	Socket     string
	ConfigFile string
	// Env is the server's environment, and so every pane's. It holds no secret.
	Env []string
	// Managed means that a service manager starts the server, and no command may.
	Managed bool
}

// Check makes sure that tmux is installed and recent enough.
func Check(ctx context.Context) error {
	_, err := Version(ctx)
	return err
}

// Version returns what `tmux -V` prints. It fails if tmux is missing or too old.
func Version(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "tmux", "-V").Output()
	if err != nil {
		return "", fmt.Errorf("cannot run tmux (%w): install it with `brew install tmux` or `apt-get install tmux`", err)
	}
	version := strings.TrimSpace(string(out))
	var major, minor int
	// A development build has no number.
	_, err = fmt.Sscanf(version, "tmux %d.%d", &major, &minor)
	tooOld := major < 3 || (major == 3 && minor < 2)
	if err == nil && tooOld {
		return "", fmt.Errorf("%s is too old: install 3.2 or later", version)
	}
	return version, nil
}

// Args returns the arguments that run a command on this server.
func (s Server) Args(args ...string) []string {
	// Without -u and a UTF-8 locale, tmux prints _ for everything beyond ASCII.
	return slices.Concat([]string{"-u", "-S", s.Socket, "-f", s.ConfigFile}, args)
}

func (s Server) run(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	return s.runUntilDone(ctx, input, args...)
}

func (s Server) runUntilDone(ctx context.Context, input string, args ...string) (string, error) {
	all := s.Args(args...)
	if s.Managed {
		all = slices.Insert(all, 0, "-N")
	}
	command := exec.CommandContext(ctx, "tmux", all...)
	var stdout, stderr bytes.Buffer
	command.Env = s.Env
	command.Dir = "/"
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = 100 * time.Millisecond // a frozen server keeps the pipes open
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("tmux %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
	}
	return stdout.String(), nil
}

// literal keeps tmux from taking a final semicolon for the end of a command.
func literal(arg string) string {
	if rest, ok := strings.CutSuffix(arg, ";"); ok {
		return rest + `\;`
	}
	return arg
}

// Target is the exact name of a session; a bare name would match a longer one too.
func Target(session string) string { return "=" + session + ":" }

// Running reports whether the server answers.
func (s Server) Running(ctx context.Context) bool {
	_, err := s.run(ctx, "", "show-options", "-s", "exit-empty")
	return err == nil
}

// OwnPane finds the pane that Spawn made, whatever a person has added or renamed.
func (s Server) OwnPane(ctx context.Context, session string) (string, bool) {
	panes, _ := s.run(ctx, "", "list-panes", "-a", "-F", "#{?#{==:#{@agent},"+session+"},#{pane_id},}")
	own, _, _ := strings.Cut(strings.TrimSpace(panes), "\n")
	return own, own != ""
}

// Spawn runs argv in the session's own pane. The pane is reused if it is
// there, so that whoever is attached stays attached.
func (s Server) Spawn(ctx context.Context, session, variable string, argv ...string) error {
	// The window's name is in upper case so that `-t NAME` can never match it.
	create := []string{"new-session", "-d", "-s", session, "-n", "Agent", "-x", "120", "-y", "40"}
	target := Target(session)
	if own, found := s.OwnPane(ctx, session); found {
		_, _ = s.run(ctx, "", "rename-session", "-t", own, session) // it has that name, unless a person changed it
		create = []string{"respawn-pane", "-k", "-t", own}
		target = own
	} else if _, err := s.run(ctx, "", "has-session", "-t", target); err == nil {
		create = []string{"new-window", "-t", target, "-n", "Agent"}
	} else if _, err := s.run(ctx, "", "start-server"); err != nil {
		return err // the server is started on its own, or ps would show it with the runner's arguments for good
	}
	create = append(create, "-e", literal(variable), "--")
	for _, arg := range argv {
		create = append(create, literal(arg))
	}
	_, err := s.run(ctx, "", append(create, ";", "set-option", "-p", "-t", target, "@agent", session,
		";", "set-option", "-p", "-t", target, "remain-on-exit", "on")...)
	return err
}

// SetStatus shows text in the status bar of a pane's session.
func (s Server) SetStatus(ctx context.Context, pane, text string) error {
	_, err := s.run(ctx, "", "set-option", "-t", pane, "--", "@status", literal(strings.ReplaceAll(text, "#", "##")))
	return err
}

// KillSession removes a session, if there is one.
func (s Server) KillSession(ctx context.Context, session string) {
	if own, found := s.OwnPane(ctx, session); found {
		_, _ = s.run(ctx, "", "kill-pane", "-t", own)
	}
	_, _ = s.run(ctx, "", "kill-session", "-t", Target(session))
}

// PID returns the server's pid, or 0 if none runs.
func (s Server) PID(ctx context.Context) int {
	var pid int
	out, _ := s.run(ctx, "", "display-message", "-p", "#{pid}")
	if _, err := fmt.Sscan(out, &pid); err != nil {
		return proc.Listener(ctx, s.Socket) // a server of another version may not answer this client
	}
	return pid
}

// Text returns what a pane shows.
func (s Server) Text(ctx context.Context, target string) (string, error) {
	return s.run(ctx, "", "capture-pane", "-p", "-t", target)
}
