package switchboard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/panics"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// listener is the chat.Listener for one connection, that is, for one call of Listen.
type listener struct {
	*botConn
	ctx     context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
}

// listen holds one connection, and returns why it ended. It never returns nil.
func (conn *botConn) listen(ctx context.Context) error {
	l := &listener{botConn: conn}
	l.ctx, l.end = context.WithCancelCause(ctx)
	l.running.Go(l.watchClock)
	err := panics.Contain(conn.log, func() error { return conn.bot.Listen(l.ctx, l) })
	l.end(cmp.Or(err, errors.New("the service closed it")))
	l.running.Wait()
	return context.Cause(l.ctx)
}

// watchClock ends the connection after the machine has slept, because a connection that died in the sleep still
// seems alive.
func (l *listener) watchClock() {
	// Round(0) strips the monotonic reading, so that the wall clock is compared.
	last := l.sb.Now().Round(0)
	for pause(l.ctx, l.sb.Timing.Tick) {
		now := l.sb.Now().Round(0)
		if now.Sub(last) > l.sb.Timing.Tick+sleepGap {
			l.log.Info("the machine has slept")
			l.end(errSlept)
		}
		last = now
	}
}

// Connected clears the connection's warnings, starts the catch-up, and schedules the connection's renewal.
func (l *listener) Connected(otherConnections bool) {
	timing := l.sb.Timing
	l.setConnected(true)
	l.clearWarning(warning.Unreachable)
	l.clearWarning(warning.BadToken)
	if l.sb.Now().Sub(l.abandonedAt) < abandonedLife {
		otherConnections = false // the other one may be this bot's own, from before the sleep
	}
	// A service may still count this bot's previous connection, so warn only if it reports another connection twice in a row.
	if otherConnections && l.metOtherConnection {
		l.warn(warning.Conflict, "shares its connection with another program, which gets some of its messages, so that those are answered late",
			"Stop the other bridge or watchdog that uses its tokens.")
	}
	l.metOtherConnection = otherConnections
	l.settle(timing.Settle)
	l.running.Go(func() {
		l.catchUp()
		// Two pollers take turns to succeed, so a conflict is over only once a connection has lasted.
		if pause(l.ctx, timing.Steady) && !otherConnections {
			l.clearWarning(warning.Conflict)
			pause(l.ctx, timing.Renew)
		}
		l.end(errRenew)
	})
}

func (l *listener) Receive(inbound chat.Inbound) error {
	err := l.sb.receive(l.ctx, l.botConn, inbound)
	if err != nil {
		l.sb.storeFailed(err)
	}
	return err
}

func (l *listener) GroupChanged(group chat.Group) error {
	if group.FormerChannel != "" {
		l.log.Info("a group has a new id, and settings that name its old one still apply", "old", group.FormerChannel, "new", group.Place.Channel)
	}
	defer l.sb.wake.notify()
	return l.sb.Store.PutGroup(l.ctx, l.persona, group)
}

// catchUp fetches the messages that the bot missed. It retries until that works, the service refuses, or the
// connection ends.
func (l *listener) catchUp() {
	for failures := 1; ; failures++ {
		err := panics.Contain(l.log, l.fetchMissed)
		l.settle(0)
		if err == nil {
			l.clearWarning(warning.NoHistory)
			return
		}
		failure := chat.ErrorOf(err)
		permanent := failure.Kind == chat.Unauthorised || failure.Kind == chat.Refused
		if l.ctx.Err() == nil && (permanent || failures > failuresBeforeWarning) {
			l.warn(warning.NoHistory, "cannot fetch all that it missed while it was not connected, and will try again: "+failure.Text, "")
		}
		if permanent || !pause(l.ctx, l.sb.Timing.backoff(failures, failure)) {
			return
		}
	}
}

func (l *listener) fetchMissed() error {
	db := l.sb.Store
	began := time.Now()
	bots, err := db.Bots(l.ctx, l.service)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(bots, func(bot store.Bot) bool { return bot.Persona == l.persona })
	syncedUntil := bots[own].SyncedUntil
	threads, err := db.Threads(l.ctx, l.service, l.persona, began.Add(-activeFor), activeThreads)
	if err != nil {
		return err
	}
	open, err := db.OpenInbound(l.ctx, l.service, l.persona)
	if err != nil {
		return err
	}
	if err := l.bot.Missed(l.ctx, chat.Gap{Since: syncedUntil, Threads: threads, Open: open}, l.Receive); err != nil {
		return err
	}
	return db.AdvanceSync(l.ctx, l.service, l.persona, began.Add(-syncMargin))
}
