package supervisor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// Windows returns the newest reading of a persona's subscription, from whichever persona on that account has it.
// It is zero if there is none.
func (s *Supervisor) Windows(name string) agent.WindowReading {
	return s.windowsOf(s.loopOf(name).published.Load().account)
}

func (s *Supervisor) windowsOf(account string) agent.WindowReading {
	var newest agent.WindowReading
	for _, l := range s.allLoops() {
		reading := l.published.Load().windows
		if reading.Account == account && reading.At.After(newest.At) {
			newest = reading
		}
	}
	return newest
}

// tellOfReserve tells the owner that jobs wait, once for each period of an account's window.
func (l *loop) tellOfReserve(ctx context.Context, wait persona.GaveWay) error {
	subject := fmt.Sprintf("reserve %s %s", l.desired.login.Account, wait.Window.Kind)
	period := wait.Window.ResetsAt.Round(time.Hour).UTC().Format(time.RFC3339) // a reset's time may vary by seconds
	return l.db.AlertOnce(ctx, l.now(), subject, period, wait.Notice(l.name, l.desired.usageReserve, l.zone()))
}

// ReleaseRun ends the wait of a job's run that the usage reserve holds. It returns that run's message, or "" if there is no such run.
func (s *Supervisor) ReleaseRun(ctx context.Context, name string, job cron.Job) (message.ID, error) {
	return ask(ctx, s.loopOf(name), releaseRequest{job})
}

type releaseRequest struct{ job cron.Job }

func (r releaseRequest) perform(ctx context.Context, l *loop) (message.ID, error) {
	runs, err := l.db.WaitingRuns(ctx, l.name, r.job)
	at := slices.IndexFunc(runs, func(run store.Run) bool { return l.State.IsGivingWay(run.Message) })
	if at < 0 {
		return "", err
	}
	l.captureSoon()
	return runs[at].Message, l.apply(ctx, persona.ReleaseAsked{ID: runs[at].Message})
}
