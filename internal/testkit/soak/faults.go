package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/proc"
	"pantheon/internal/testkit/account"
)

const (
	// watchdogFreeze outlasts a hook's wait for the watchdog.
	watchdogFreeze = 4 * time.Second
	diskFullFor    = 2 * time.Second
	// escapeGap keeps two presses of Esc from opening Claude Code's rewind menu.
	escapeGap = time.Second
)

type faultKind string

const (
	killAgent       faultKind = "kill agent"
	killRunner      faultKind = "kill runner"
	killTmux        faultKind = "kill tmux"
	killWatchdog    faultKind = "kill watchdog"
	freezeAgent     faultKind = "freeze agent"
	freezeRunner    faultKind = "freeze runner"
	freezeTmux      faultKind = "freeze tmux"
	freezeWatchdog  faultKind = "freeze watchdog"
	pressEscape     faultKind = "Esc at the pane"
	breakMod        faultKind = "broken mod"
	resumeOld       faultKind = "resume an old conversation"
	fillDisk        faultKind = "full disk"
	upgradePantheon faultKind = "upgrade of Pantheon"
	updateClaude    faultKind = "update of Claude Code"
)

// fullDeck returns the faults to draw from. Those that hit one persona are more frequent than those that hit them all.
func fullDeck() []faultKind {
	deck := slices.Concat(
		slices.Repeat([]faultKind{killAgent, pressEscape}, 5),
		slices.Repeat([]faultKind{killRunner, freezeAgent, freezeRunner, resumeOld}, 2),
		[]faultKind{breakMod, killTmux, freezeTmux, killWatchdog, freezeWatchdog, upgradePantheon},
	)
	if canFillDisk {
		deck = append(deck, fillDisk)
	}
	return deck
}

func (k faultKind) endsWatchdog() bool { return k == killWatchdog || k == upgradePantheon }

type fault struct {
	kind    faultKind
	after   time.Duration // the pause before it is injected
	persona string        // the persona of the message that it follows
	// seeksTurn is true if the fault hits a persona with a running turn instead, if there is one.
	seeksTurn bool
}

// inject carries out a fault. It first waits until the target process runs, so that each counted fault has had an effect.
func (s *soak) inject(ctx context.Context, f fault) error {
	time.Sleep(f.after)
	if f.seeksTurn {
		if running := s.running(ctx); len(running) > 0 {
			f.persona = running[0].Persona
		}
	}
	if f.kind == breakMod {
		f.persona = s.nearestWithMod(f.persona)
	}
	var target proc.ID
	err := await(ctx, fmt.Sprintf("%q has a target at %s", f.kind, f.persona), func() bool {
		target = s.targetOf(ctx, f)
		return target.Alive() && !target.Stopped()
	})
	if err != nil {
		return err
	}
	s.injected[f.kind]++
	s.record(f.incident())
	switch f.kind {
	case killAgent, killRunner, killTmux, killWatchdog:
		target.Stop(0)
	case freezeAgent, freezeRunner, freezeTmux:
		target.Signal(syscall.SIGSTOP) // Pantheon has to notice this, and recover
	case freezeWatchdog:
		target.Signal(syscall.SIGSTOP)
		time.AfterFunc(watchdogFreeze, func() { target.Signal(syscall.SIGCONT) })
	case pressEscape:
		_, _ = s.Run(ctx, "tmux", "send-keys", "-t", f.persona, "Escape") // an earlier fault may just be ending the pane
		s.record(f.incident())                                            // again, because a frozen tmux takes the key late
		time.Sleep(escapeGap)
	case breakMod:
		return os.WriteFile(s.Home.Persona(f.persona).Path("mod/hooks/register.ts"), []byte("export const register = () => {}\n"), 0o600)
	case resumeOld:
		return s.resumeAsOld(ctx, f.persona)
	case fillDisk:
		return failWrites(target, diskFullFor)
	case upgradePantheon:
		return s.upgradePantheon(target)
	case updateClaude:
		return s.updateClaude(ctx)
	}
	return nil
}

// targetOf returns the process that must be running for a fault to have an effect. It is zero if there is none.
func (s *soak) targetOf(ctx context.Context, f fault) proc.ID {
	run, _ := s.Home.Persona(f.persona).Run().Read()
	watchdog, _ := s.Home.Watchdog().Read()
	switch f.kind {
	case killRunner, freezeRunner:
		return run.Runner
	case killTmux, freezeTmux:
		return run.Server
	case killWatchdog, freezeWatchdog, upgradePantheon:
		return watchdog
	case fillDisk:
		if status, err := s.client.Status(ctx); err != nil || status.Watchdog.PID != watchdog.PID {
			return proc.ID{} // a watchdog cannot start on a full disk
		}
		if !run.Server.Alive() {
			return proc.ID{} // a tmux server that the watchdog started now would inherit the limit, and keep it
		}
		return watchdog
	default:
		return run.Agent
	}
}

// resumeAsOld starts a persona again as if it had been down overnight, so that Claude Code asks whether to resume.
func (s *soak) resumeAsOld(ctx context.Context, name string) error {
	s.commandMu.Lock()
	defer s.commandMu.Unlock()
	if err := s.retryCommand(ctx, name, control.Down); err != nil {
		return err
	}
	s.record(incident{cause: stoppedByDown, persona: name, at: time.Now()})
	conversation, err := s.Home.Persona(name).Conversation().Read()
	if err != nil {
		return err
	}
	transcripts, err := filepath.Glob(filepath.Join(s.User, ".claude", "projects", "*", conversation.ID+".jsonl"))
	for _, transcript := range transcripts {
		err = errors.Join(err, account.Backdate(transcript, 14*time.Hour))
	}
	return errors.Join(err, s.retryCommand(ctx, name, control.Up))
}

// retryCommand repeats a command until a watchdog has carried it out. It uses the socket, because `pantheon up` could start
// a watchdog that serve does not know of.
func (s *soak) retryCommand(ctx context.Context, name string, verb control.Verb) error {
	return await(ctx, fmt.Sprintf("%s takes %s", name, verb), func() bool {
		_, err := s.client.Command(ctx, name, verb)
		return err == nil
	})
}

// checkFaults fails if the watchdog has ended by itself, or if the old conversations have never opened the resume dialog.
func (s *soak) checkFaults() error {
	logs, err := filepath.Glob(filepath.Join(filepath.Dir(s.Home.Log()), "watchdog*.log"))
	dialogs := 0
	for _, path := range logs {
		log, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr)
		dialogs += bytes.Count(log, []byte(`to=leave screen="Resume this conversation?"`))
	}
	fmt.Printf("faults: %s\nresume dialogs that were closed: %d\n", tally(s.injected), dialogs)
	// A conversation that has just been compacted, or that ends in an error, may get no dialog.
	if s.injected[resumeOld] >= 10 && dialogs == 0 {
		err = errors.Join(err, errors.New("no old conversation has opened the resume dialog"))
	}
	if ended := s.injected[killWatchdog] + s.injected[upgradePantheon]; s.watchdogRestarts != ended {
		err = errors.Join(err, fmt.Errorf("the watchdog ended %d times, and the soak ended it %d times", s.watchdogRestarts, ended))
	}
	return err
}
