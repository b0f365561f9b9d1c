// Package runner is the program in a persona's pane. It keeps the agent
// running on a PTY of its own, with or without a watchdog.
package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"pantheon/internal/home"
	"pantheon/internal/proc"
)

const (
	stopGrace     = 3 * time.Second
	leftoverGrace = 300 * time.Millisecond
)

// Run keeps the persona's agent running until ctx ends or the pane is gone.
// It leaves no process behind.
func Run(ctx context.Context, homeDir, persona string) error {
	folder := home.Home(homeDir).Persona(persona)
	// A damaged report only loses the count of restarts.
	last, _ := folder.Run().Read()
	// A runner in a pane that tmux has lost may still hold the lock and the conversation.
	last.Runner.Stop(2 * stopGrace)
	lock := flock.New(folder.RunnerLock())
	lockCtx, cancelLock := context.WithTimeout(ctx, stopGrace)
	defer cancelLock()
	if locked, err := lock.TryLockContext(lockCtx, 10*time.Millisecond); !locked {
		return errors.Join(fmt.Errorf("another runner holds %s", folder.RunnerLock()), err)
	}
	defer lock.Close()
	last, _ = folder.Run().Read()
	endLaunch(last, leftoverGrace)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pane, err := openTerminal(cancel)
	if err != nil {
		return err
	}
	defer pane.close()

	var history history
	for ctx.Err() == nil {
		last, err = launchOnce(ctx, pane, folder, nextRun(last), &history)
		if err != nil {
			return err
		}
		if wait := time.Until(last.Exit.RetryAt); wait > 0 && ctx.Err() == nil {
			pane.printLine(fmt.Sprintf("%s\n\n%s's agent %s. Next try at %s, or now with `pantheon up %[2]s`.",
				last.Exit.Output, persona, last.Exit.How, last.Exit.RetryAt.Format(time.TimeOnly)))
			pane.idle(ctx, wait)
		}
	}
	return nil
}

// nextRun returns the first report of the launch that follows last.
func nextRun(last home.Run) home.Run {
	run := home.Run{
		Runner:     proc.Identify(os.Getpid()),
		Server:     proc.Identify(os.Getppid()),
		Pane:       os.Getenv("TMUX_PANE"),
		Launch:     rand.Text(),
		LaunchedAt: time.Now().Truncate(time.Millisecond),
		Restarts:   last.Restarts,
		Quit:       last.Quit,
	}
	if last.Launch != "" {
		run.Restarts++
	}
	return run
}

// Stop ends a persona's runner and everything that its last launch started.
func Stop(homeDir, persona string) {
	file := home.Home(homeDir).Persona(persona).Run()
	run, _ := file.Read()
	run.Runner.Stop(2 * stopGrace)
	run, _ = file.Read()
	endLaunch(run, stopGrace)
}

func endLaunch(run home.Run, grace time.Duration) {
	if run.Launch != "" {
		proc.EndTree(run.Agent, home.EnvLaunch+"="+run.Launch, grace)
	}
}

// launchOnce runs the agent to its end, and returns run with its Exit set.
func launchOnce(ctx context.Context, pane *terminal, folder home.Folder, run home.Run, history *history) (home.Run, error) {
	spec, err := folder.Spec().Read()
	if err != nil {
		return run, err
	}
	conversation, _ := folder.Conversation().Read() // a damaged record cannot be resumed
	run.Fingerprint = spec.Fingerprint
	run.Kind = spec.Agent
	spec.Program = spec.Executable()
	run.ProgramStamp = home.StampOf(spec.Program)
	// A resume that failed with other settings or another program does not count against the conversation.
	resume := history.resumes(spec.Fingerprint+run.ProgramStamp, conversation)
	if resume {
		spec.Args = slices.Concat(spec.ResumeArgs, []string{conversation.ID}, spec.Args)
	} else if conversation.Resumable {
		run.Abandoned = conversation.ID
	}
	spec.Env = append(spec.Env, home.EnvLaunch+"="+run.Launch)

	// Record the launch's id before the agent starts. If this runner dies, the next one finds the processes by that id.
	if err := folder.Run().Write(run); err != nil {
		return run, err
	}
	end := ending{how: "could not start"}
	if session, err := pane.start(spec); err != nil {
		end.output = err.Error()
	} else {
		run.Agent = session.agent
		run.Terminal = session.device
		if err := folder.Run().Write(run); err != nil {
			endLaunch(run, stopGrace)
			return run, err
		}
		end = session.wait(ctx, func(agentHasExited bool) {
			if agentHasExited {
				endLaunch(run, leftoverGrace)
				return
			}
			run.EndingAt = time.Now()
			_ = folder.Run().Write(run) // the agent must end even if this cannot be recorded
			endLaunch(run, stopGrace)
		})
	}
	if end.quit {
		run.Quit = run.Launch
	}
	now := time.Now()
	run.Exit = &home.Exit{
		At:      now,
		How:     end.how,
		Output:  lastLines(end.output, spec),
		RetryAt: now.Add(history.delay(end, resume)),
	}
	return run, folder.Run().Write(run)
}
