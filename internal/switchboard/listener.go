package switchboard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// listener is one call of Listen.
type listener struct {
	*botConn
	ctx     context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
}

// listen never returns nil.
func (l *botConn) listen(ctx context.Context) error {
	c := &listener{botConn: l}
	c.ctx, c.end = context.WithCancelCause(ctx)
	c.running.Go(c.watchClock)
	c.end(cmp.Or(l.bot.Listen(c.ctx, c), errors.New("the service closed it")))
	c.running.Wait()
	return context.Cause(c.ctx)
}

// watchClock ends the connection after a sleep, which it does not survive although it seems to.
func (c *listener) watchClock() {
	board := c.sb
	for last := board.Now().Round(0); pause(c.ctx, board.Timing.Tick); {
		now := board.Now().Round(0)
		if now.Sub(last) > board.Timing.Tick+sleepGap {
			c.log.Info("the machine has slept")
			c.end(errRenew)
		}
		last = now
	}
}

func (c *listener) Connected(rivals bool) {
	timing := c.sb.Timing
	c.setConnected(true)
	c.clearWarning(warning.Unreachable)
	c.clearWarning(warning.BadToken)
	// A service may still count this line's own last connection, so only a second sighting is believed.
	if rivals && c.metOtherConnection {
		c.warn(warning.Conflict, "shares its connection with another program, which gets some of its messages, so that those are answered late",
			"Stop the other bridge or watchdog that uses its tokens.")
	}
	c.metOtherConnection = rivals
	c.settle(timing.Settle)
	c.running.Go(func() {
		c.catchUp()
		// Two pollers take turns to succeed, so a conflict is over only once a connection has lasted.
		if pause(c.ctx, timing.Steady) && !rivals {
			c.clearWarning(warning.Conflict)
			pause(c.ctx, timing.Renew)
		}
		c.end(errRenew)
	})
}

func (c *listener) Receive(heard chat.Inbound) error {
	err := c.sb.receive(c.ctx, c.botConn, heard)
	if err != nil {
		c.sb.storeFailed(err)
	}
	return err
}

func (c *listener) catchUp() {
	for failures := 1; ; failures++ {
		err := c.fetchMissed()
		c.settle(0)
		if err == nil {
			c.clearWarning(warning.NoHistory)
			return
		}
		trouble := chat.ErrorOf(err)
		lasting := trouble.Kind == chat.Unauthorised || trouble.Kind == chat.Refused
		if c.ctx.Err() == nil && (lasting || failures > failuresBeforeWarning) {
			c.warn(warning.NoHistory, "cannot fetch all that it missed while it was not connected, and will try again: "+trouble.Text, "")
		}
		if lasting || !pause(c.ctx, c.sb.Timing.backoff(failures, trouble)) {
			return
		}
	}
}

func (c *listener) fetchMissed() error {
	db, began := c.sb.Store, time.Now()
	bots, err := db.Bots(c.ctx, c.service)
	if err != nil {
		return err
	}
	mark := bots[slices.IndexFunc(bots, func(bot store.Bot) bool { return bot.Persona == c.persona })].SyncedUntil
	threads, err := db.Threads(c.ctx, c.service, c.persona, began.Add(-activeFor), activeThreads)
	if err != nil {
		return err
	}
	if err := c.bot.Missed(c.ctx, mark, threads, c.Receive); err != nil {
		return err
	}
	return db.AdvanceSync(c.ctx, c.service, c.persona, began.Add(-markMargin))
}
