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

// bareConversation is the id of the bare agent's conversation. It is fixed, so that resume can name it.
const bareConversation = "11111111-1111-4111-8111-111111111111"

// bare is a Claude Code without Pantheon or hooks, in a tmux of its own.
type bare struct{ *home }

// startBare starts a bare agent in the workspace of h. A persona must have run there, or the agent would ask whether to
// trust the folder.
func (b *bench) startBare(h *home) (bare, error) {
	c := bare{h}
	// The pane must outlive its agent, so that resume can start another there.
	newSession := []string{"start-server", ";", "set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "120", "-y", "40"}
	_, err := c.tmux("", slices.Concat(newSession, c.claude("--session-id", bareConversation, "--", "hello, bare"))...)
	if err != nil {
		return c, err
	}
	b.closers = append(b.closers, func() error {
		h.ctx = context.WithoutCancel(h.ctx) // the tmux server must end after Ctrl+C too
		err := c.end()
		_, killErr := c.tmux("", "kill-server")
		return errors.Join(err, killErr)
	})
	_, err = h.awaitRequest("hello, bare")
	return c, err
}

// claude returns the agent's command line, with the permission mode that the personas have.
func (c bare) claude(args ...string) []string {
	return append([]string{c.Claude, "--permission-mode", "acceptEdits"}, args...)
}

// command prepares a program with the environment that points the agent at the scripted model.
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

// paste is the blind paste: it pastes text and presses Enter, without looking at the screen.
func (c bare) paste(text string) error {
	_, err := c.tmux(text, "load-buffer", "-", ";", "paste-buffer", "-p", "-d", ";", "send-keys", "Enter")
	return err
}

// end kills the agent, and leaves its pane.
func (c bare) end() error {
	out, err := c.tmux("", "display-message", "-p", "#{pane_pid}")
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(out)
	if err != nil {
		return err
	}
	proc.Identify(pid).Stop(0)
	return nil
}

// resume starts the agent again in its conversation, with text as the prompt.
func (c bare) resume(text string) error {
	_, err := c.tmux("", append([]string{"respawn-pane", "-k"}, c.claude("--resume", bareConversation, "--", text)...)...)
	return err
}
