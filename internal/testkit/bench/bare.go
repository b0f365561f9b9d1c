package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pantheon/internal/launch"
	"pantheon/internal/proc"
)

const bareConversation = "11111111-1111-4111-8111-111111111111"

// bare is a Claude Code without Pantheon or hooks, in a tmux of its own.
type bare struct{ *home }

// startBare needs a running home, whose persona has answered the question of trust.
func (b *bench) startBare(h *home) (bare, error) {
	c := bare{h}
	_, err := c.tmux("", slices.Concat([]string{"start-server", ";", "set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "120", "-y", "40"},
		c.claude("--session-id", bareConversation, "--", "hello, bare"))...)
	if err != nil {
		return c, err
	}
	b.closers = append(b.closers, func() error {
		h.ctx = context.WithoutCancel(h.ctx)
		err := c.end()
		_, killErr := c.tmux("", "kill-server")
		return errors.Join(err, killErr)
	})
	_, err = h.awaitRequest("hello, bare")
	return c, err
}

func (c bare) claude(args ...string) []string {
	return append([]string{c.Claude, "--permission-mode", "acceptEdits"}, args...)
}

func (c bare) command(argv ...string) *exec.Cmd {
	command := exec.CommandContext(c.ctx, argv[0], argv[1:]...)
	command.Env = slices.Concat(c.Env, launch.EnvList(c.AgentEnv()), []string{"LANG=C.UTF-8", "CLAUDE_CODE_DISABLE_AGENT_VIEW=1"})
	command.Dir = c.Project
	return command
}

func (c bare) exec(input string, argv ...string) (string, error) {
	command := c.command(argv...)
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	out, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", argv[0], err, out)
	}
	return strings.TrimSpace(string(out)), err
}

func (c bare) tmux(input string, args ...string) (string, error) {
	return c.exec(input, append([]string{"tmux", "-u", "-f", "/dev/null", "-S", filepath.Join(c.Root, "bare")}, args...)...)
}

func (c bare) paste(text string) error {
	_, err := c.tmux(text, "load-buffer", "-", ";", "paste-buffer", "-p", "-d", ";", "send-keys", "Enter")
	return err
}

func (c bare) end() error {
	out, err := c.tmux("", "display-message", "-p", "#{pane_pid}")
	pid, _ := strconv.Atoi(out)
	proc.Identify(pid).Stop(0)
	return err
}

func (c bare) resume(text string) error {
	_, err := c.tmux("", append([]string{"respawn-pane", "-k"}, c.claude("--resume", bareConversation, "--", text)...)...)
	return err
}
