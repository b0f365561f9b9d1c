package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"pantheon/internal/environ"
	"pantheon/internal/proc"
	"pantheon/internal/sandbox"
)

const (
	bareConversation    = "11111111-1111-4111-8111-111111111111"
	spawnedConversation = "22222222-2222-4222-8222-222222222222"
)

// subjects are a persona, a Claude Code in a tmux of its own, and a conversation for `claude -p`.
type subjects struct {
	ctx   context.Context
	box   *sandbox.Sandbox
	slack slackWay
	prose prose
	agent proc.ID
	seen  int // requests
}

func (s *subjects) start() error {
	slack, err := s.startSlack()
	err = errors.Join(err,
		os.WriteFile(filepath.Join(s.box.Project, "pm.md"), []byte("You are pm.\n"), 0o600),
		s.box.Configure(slack+"[personas.pm]\nharness = 'pm.md'\n[personas.sage]\nharness = 'pm.md'\nmemory = true\n[personas.blank]\nharness = 'pm.md'\n"),
		s.storeEpisodes("sage"),
	)
	if err != nil {
		return err
	}
	// Pantheon goes first: it answers the trust question for all three.
	if _, err := s.box.Run(s.ctx, "up"); err != nil {
		return err
	}
	if _, err := s.exec(s.ctx, "", s.claude("-p", "--session-id", spawnedConversation, "hello")...); err != nil {
		return err
	}
	bare := slices.Concat([]string{"set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "120", "-y", "40"},
		s.claude("--session-id", bareConversation, "--", "hello, bare"))
	if _, err := s.tmux("", append([]string{"start-server", ";"}, bare...)...); err != nil {
		return err
	}
	_, err = s.awaitRequest("hello, bare")
	return err
}

func (s *subjects) close() error { return errors.Join(s.endBareServer(), s.box.Close()) }

func (s *subjects) endBareServer() error {
	s.ctx = context.WithoutCancel(s.ctx)
	err := s.endBare()
	_, killErr := s.tmux("", "kill-server")
	return errors.Join(err, killErr)
}

func (s *subjects) claude(args ...string) []string {
	return append([]string{s.box.Claude, "--permission-mode", "acceptEdits"}, args...)
}

func (s *subjects) exec(ctx context.Context, input string, argv ...string) (string, error) {
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Env = slices.Concat(s.box.Env, environ.List(s.box.AgentEnv()), []string{"LANG=C.UTF-8", "CLAUDE_CODE_DISABLE_AGENT_VIEW=1"})
	if command.Dir = s.box.Project; input != "" {
		command.Stdin = strings.NewReader(input)
	}
	out, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", argv[0], err, out)
	}
	return strings.TrimSpace(string(out)), err
}

func (s *subjects) tmux(input string, args ...string) (string, error) {
	return s.exec(s.ctx, input, append([]string{"tmux", "-u", "-f", "/dev/null", "-S", filepath.Join(s.box.Root, "bare")}, args...)...)
}

func (s *subjects) await(what string, holds func() bool) error {
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute || s.ctx.Err() != nil {
			return errors.New("gave up waiting until " + what)
		}
	}
	return nil
}

func (s *subjects) send(text string) error {
	_, err := s.box.Run(s.ctx, "send", "pm", text)
	return err
}

func (s *subjects) sendAndWait(text string) error {
	_, err := s.box.Run(s.ctx, "send", "pm", text, "--wait")
	return err
}

func (s *subjects) paste(text string) error {
	_, err := s.tmux(text, "load-buffer", "-", ";", "paste-buffer", "-p", "-d", ";", "send-keys", "Enter")
	return err
}

func (s *subjects) spawn(text string) error {
	_, err := s.exec(s.ctx, "", s.claude("-p", "--resume", spawnedConversation, text)...)
	return err
}

// restart clears the backoff, which a second kill within a minute would meet.
func (s *subjects) restart() error {
	time.Sleep(time.Second) // for the other side's start-up to finish
	if _, err := s.box.Run(s.ctx, "restart", "pm"); err != nil {
		return err
	}
	status, err := s.box.Status(s.ctx, "pm")
	s.agent = proc.Identify(status.PID)
	return err
}

// killAndSend is timed to the message's request, so it includes the init prompt's whole turn.
func (s *subjects) killAndSend(text string) error {
	s.agent.Signal(syscall.SIGKILL)
	return s.send(text)
}

func (s *subjects) endBare() error {
	time.Sleep(time.Second) // as in restart
	out, err := s.tmux("", "display-message", "-p", "#{pane_pid}")
	pid, _ := strconv.Atoi(out)
	proc.Identify(pid).Stop(0)
	return err
}

func (s *subjects) resumeBare(text string) error {
	_, err := s.tmux("", append([]string{"respawn-pane", "-k"}, s.claude("--resume", bareConversation, "--", text)...)...)
	return err
}
