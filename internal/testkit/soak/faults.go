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
	killAgent      faultKind = "kill agent"
	killRunner     faultKind = "kill runner"
	killTmux       faultKind = "kill tmux"
	killWatchdog   faultKind = "kill watchdog"
	freezeAgent    faultKind = "freeze agent"
	freezeRunner   faultKind = "freeze runner"
	freezeTmux     faultKind = "freeze tmux"
	freezeWatchdog faultKind = "freeze watchdog"
	pressEscape    faultKind = "Esc at the pane"
	breakMod       faultKind = "broken mod"
	resumeOld      faultKind = "resume an old conversation"
	fillDisk       faultKind = "full disk"
	newPantheon    faultKind = "upgrade of Pantheon"
	updateClaude   faultKind = "update of Claude Code"
)

// fullDeck has more of the faults that strike one persona than of those that strike them all.
func fullDeck() []faultKind {
	deck := slices.Concat(
		slices.Repeat([]faultKind{killAgent, pressEscape}, 5),
		slices.Repeat([]faultKind{killRunner, freezeAgent, freezeRunner, resumeOld}, 2),
		[]faultKind{breakMod, killTmux, freezeTmux, killWatchdog, freezeWatchdog, newPantheon},
	)
	if canFillDisk {
		deck = append(deck, fillDisk)
	}
	return deck
}

func (k faultKind) endsWatchdog() bool { return k == killWatchdog || k == newPantheon }

type fault struct {
	kind    faultKind
	after   time.Duration
	persona string // that of the letter which it follows
	// seeksTurn is true if it strikes a persona with a running turn instead, where there is one.
	seeksTurn bool
}

// strike waits for a victim that runs, so that each fault that is counted has landed.
func (s *soak) strike(ctx context.Context, f fault) error {
	time.Sleep(f.after)
	if f.seeksTurn {
		if running := s.running(ctx); len(running) > 0 {
			f.persona = running[0].Persona
		}
	}
	if f.kind == breakMod {
		f.persona = s.withMod(f.persona)
	}
	var victim proc.ID
	err := await(ctx, fmt.Sprintf("%q has a victim at %s", f.kind, f.persona), func() bool {
		victim = s.victimOf(f)
		return victim.Alive() && !victim.Stopped()
	})
	if err != nil {
		return err
	}
	s.struck[f.kind]++
	s.record(f.incident())
	switch f.kind {
	case killAgent, killRunner, killTmux, killWatchdog:
		victim.Stop(0)
	case freezeAgent, freezeRunner, freezeTmux:
		victim.Signal(syscall.SIGSTOP)
	case freezeWatchdog:
		victim.Signal(syscall.SIGSTOP)
		time.AfterFunc(watchdogFreeze, func() { victim.Signal(syscall.SIGCONT) })
	case pressEscape:
		_, _ = s.Run(ctx, "tmux", "send-keys", "-t", f.persona, "Escape") // an earlier fault may just be ending the pane
		s.record(f.incident())                                            // a frozen tmux takes the key late
		time.Sleep(escapeGap)
	case breakMod:
		return os.WriteFile(s.Home.Persona(f.persona).Path("mod/hooks/register.ts"), []byte("export const register = () => {}\n"), 0o600)
	case resumeOld:
		return s.resumeAsOld(ctx, f.persona)
	case fillDisk:
		return failWrites(victim, diskFullFor)
	case newPantheon:
		return s.upgradePantheon(victim)
	case updateClaude:
		return s.updateClaude(ctx)
	}
	return nil
}

// victimOf returns the process that must be running for a fault to land. It is zero if there is none.
func (s *soak) victimOf(f fault) proc.ID {
	run, _ := s.Home.Persona(f.persona).Run().Read()
	watchdog, _ := s.Home.Watchdog().Read()
	switch f.kind {
	case killRunner, freezeRunner:
		return run.Runner
	case killTmux, freezeTmux:
		return run.Server
	case killWatchdog, freezeWatchdog, newPantheon:
		return watchdog
	case fillDisk:
		if !run.Server.Alive() {
			return proc.ID{} // a tmux that the watchdog started now would never get its room back
		}
		return watchdog
	default:
		return run.Agent
	}
}

// resumeAsOld starts a persona again as if it had been down overnight, so that Claude Code asks whether to resume.
func (s *soak) resumeAsOld(ctx context.Context, name string) error {
	s.handsOn.Lock()
	defer s.handsOn.Unlock()
	if err := s.insist(ctx, name, control.Down); err != nil {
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
	return errors.Join(err, s.insist(ctx, name, control.Up))
}

// insist repeats a command until a watchdog has carried it out. It uses the socket, as `pantheon up` could start a watchdog.
func (s *soak) insist(ctx context.Context, name string, verb control.Verb) error {
	return await(ctx, fmt.Sprintf("%s takes %s", name, verb), func() bool {
		_, err := s.client.Command(ctx, name, verb)
		return err == nil
	})
}

func (s *soak) checkFaults() error {
	logs, err := filepath.Glob(filepath.Join(filepath.Dir(s.Home.Log()), "watchdog*.log"))
	dialogs := 0
	for _, path := range logs {
		log, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr)
		dialogs += bytes.Count(log, []byte(`to=leave screen="Resume this conversation?"`))
	}
	fmt.Printf("faults: %s\nresume dialogs that were closed: %d\n", tally(s.struck), dialogs)
	// A conversation that has just been compacted, or that ends in an error, may get no dialog.
	if s.struck[resumeOld] >= 10 && dialogs == 0 {
		err = errors.Join(err, errors.New("no old conversation has opened the resume dialog"))
	}
	if ended := s.struck[killWatchdog] + s.struck[newPantheon]; s.revivals != ended {
		err = errors.Join(err, fmt.Errorf("the watchdog ended %d times, and the soak ended it %d times", s.revivals, ended))
	}
	return err
}
