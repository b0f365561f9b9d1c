package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

// prepare gives a run its message id and prompt. If the run is to send no message, it gets an outcome and a reason instead.
func (s *Scheduler) prepare(ctx context.Context, persona string, job cron.Job, run store.Run, shell Shell) (store.Run, error) {
	end := func(outcome message.State, reason string) (store.Run, error) {
		run.Outcome = outcome
		run.Reason = reason
		return run, ctx.Err() // a command that a shutdown has cut off has not failed
	}
	waiting, err := s.Store.WaitingRuns(ctx, persona, job)
	if err != nil {
		return run, err
	}
	if len(waiting) > 0 && !job.Once() {
		return end(store.Skipped, "the run before it is still waiting for the persona")
	}
	// A `when` command may print each new item only once, so it must not run if there is no prompt to send its output with.
	if _, err := promptOf(job); err != nil && job.WhenOutput {
		return end(message.Failed, "its prompt_file cannot be used: "+err.Error())
	}
	if len(job.When) > 0 {
		var output whenOutput
		wanted, err := runWhen(ctx, job, shell, &output)
		if err != nil {
			run.When = store.WhenFailed
			return end(message.Failed, "its when command "+err.Error())
		}
		if !wanted && run.Kind != store.Manual {
			run.When = store.WhenSaidNo
			return end(store.Skipped, "its when command said no")
		}
		if job.WhenOutput {
			run.Quoted = output.quoted()
		}
	}
	prompt, err := promptOf(job)
	if err != nil {
		return end(message.Failed, "its prompt_file cannot be used: "+err.Error())
	}
	run.Message = message.NewID()
	run.Prompt = prompt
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

// runWhen runs a job's `when` command, and reads its status as test(1) gives it: 0 is yes, 1 is no, and
// any other is a failure. Its output may hold a secret, so it is dropped unless the job asks for it.
func runWhen(ctx context.Context, job cron.Job, shell Shell, output io.Writer) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, job.WhenTimeout)
	defer cancel()
	program, err := shell.program(job.When[0])
	if err != nil {
		return false, fmt.Errorf("failed: %w", err)
	}
	command := exec.CommandContext(ctx, program, job.When[1:]...)
	command.Dir = shell.Dir
	command.Env = shell.Env
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if job.WhenOutput {
		command.Stdout = output
		command.WaitDelay = time.Second // a process that the command leaves behind may hold the pipe open
	}
	err = command.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return true, nil
	case ctx.Err() != nil:
		return false, fmt.Errorf("did not end within %s", job.WhenTimeout)
	case exited && exit.ExitCode() == 1:
		return false, nil
	}
	return false, fmt.Errorf("failed: %w", err)
}

// program finds a program on the persona's PATH. It returns a full path, because package exec would search the
// watchdog's PATH for a bare name. A relative folder on the PATH starts at the workspace, as it does in a shell there.
func (sh Shell) program(name string) (string, error) {
	if strings.Contains(name, "/") {
		return config.Resolve(sh.Dir, name), nil
	}
	for _, entry := range sh.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			for _, dir := range filepath.SplitList(path) {
				if found, err := exec.LookPath(config.Resolve(sh.Dir, filepath.Join(dir, name))); err == nil {
					return found, nil
				}
			}
		}
	}
	return "", fmt.Errorf("%q was not found on the persona's PATH", name)
}
