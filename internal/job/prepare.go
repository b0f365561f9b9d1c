package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"pantheon/internal/config"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// prepare gives a run its message, or the reason why it has none.
func (s *Scheduler) prepare(ctx context.Context, persona string, job cron.Job, run store.Run, place Shell) (store.Run, error) {
	end := func(outcome message.State, reason string) (store.Run, error) {
		run.Outcome, run.Reason = outcome, reason
		return run, ctx.Err() // a command that a shutdown has cut off has not failed
	}
	if waiting, err := s.Store.Waiting(ctx, persona, job.Name); err != nil {
		return run, err
	} else if waiting && !job.Once() {
		return end(store.Skipped, "the run before it is still waiting for the persona")
	}
	if len(job.When) > 0 {
		if wanted, err := runWhen(ctx, job, place); err != nil {
			run.When = store.WhenFailed
			return end(message.Failed, "its when command "+err.Error())
		} else if !wanted {
			run.When = store.WhenSaidNo
			return end(store.Skipped, "its when command said no")
		}
	}
	prompt, err := promptOf(job)
	if err != nil {
		return end(message.Failed, "its prompt_file cannot be used: "+err.Error())
	}
	run.Message, run.Prompt = message.NewID(), prompt
	return run, nil
}

func promptOf(job cron.Job) (string, error) {
	if job.PromptFile == "" {
		return job.Prompt, nil
	}
	if info, err := os.Stat(job.PromptFile); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", job.PromptFile) // opening a pipe could block every job
	}
	text, err := config.ReadText(job.PromptFile)
	if err == nil && strings.TrimSpace(text) == "" {
		err = fmt.Errorf("%s is empty", job.PromptFile)
	}
	return text, err
}

// runWhen reads the command's status as test(1) gives it: 0 is yes, 1 is no, and
// any other is a failure. Its output is dropped, as it may hold a secret.
func runWhen(ctx context.Context, job cron.Job, place Shell) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, job.WhenTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, place.program(job.When[0]), job.When[1:]...)
	command.Dir, command.Env, command.SysProcAttr = place.Dir, place.Env, &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	err := command.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return true, nil
	case ctx.Err() != nil:
		return false, fmt.Errorf("did not end within %s", job.WhenTimeout)
	case exited && exit.ExitCode() == 1:
		return false, nil
	}
	return false, fmt.Errorf("failed: %w", err)
}

// program looks on the persona's PATH, where exec would look on the watchdog's.
func (p Shell) program(name string) string {
	if strings.Contains(name, "/") {
		return config.Resolve(p.Dir, name)
	}
	for _, entry := range p.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			for _, dir := range filepath.SplitList(path) {
				if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
					return found
				}
			}
		}
	}
	return name
}
