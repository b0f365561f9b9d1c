package switchboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

const (
	// failuresBeforeWarning is how many failures in a row are not yet worth a warning.
	failuresBeforeWarning = 2
	// sleepGap is how far the wall clock may jump before the machine is taken to have slept.
	sleepGap = 10 * time.Second
	// markMargin covers a clock that differs from the service's.
	markMargin = 5 * time.Minute
	// Besides recent threads, a catch-up looks into so many older ones.
	activeThreads, activeFor = 50, 30 * 24 * time.Hour
)

// errRenew ends a connection that is to be made again at once.
var errRenew = errors.New("the connection is being renewed")

// botConn is one bot, with a goroutine each for its connection, its posts and its signs.
type botConn struct {
	account
	sb                 *Switchboard
	settings           config.Bot
	bot                chat.Bot
	log                *slog.Logger
	posts, reactions   wakeup
	identified         chan struct{}
	disconnect, stop   func()
	retired            bool // belongs to the switchboard's goroutine
	metOtherConnection bool // the last connection met another; belongs to the line's

	mu        sync.Mutex // guards the rest
	identity  chat.Identity
	connected bool
	settleBy  time.Time
	warnings  warning.List
}

func (s *Switchboard) startConn(ctx context.Context, key account, settings config.Bot) *botConn {
	l := &botConn{
		account: key, sb: s, settings: settings, bot: s.Open(settings), log: s.Log.With("persona", key.persona, "chat", key.service),
		posts: newWakeup(), reactions: newWakeup(), identified: make(chan struct{}), settleBy: time.Now().Add(s.Timing.Settle),
	}
	ctx, cancel := context.WithCancel(ctx)
	listening, hangUp := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { l.keepConnected(listening) })
	for _, work := range []func(context.Context){l.keepPosting, l.keepReacting} {
		running.Go(func() {
			select {
			case <-l.identified:
				work(ctx)
			case <-ctx.Done():
			}
		})
	}
	l.disconnect, l.stop = hangUp, func() { cancel(); running.Wait() }
	s.running.Go(running.Wait)
	return l
}

func (l *botConn) retire() {
	l.retired = true
	l.disconnect()
}

// warn raises one of the bot's warnings. The problem goes on from "pm's Slack bot".
func (l *botConn) warn(trouble warning.BotTrouble, problem, remedy string) {
	problem = fmt.Sprintf("%s's %s bot %s.", l.persona, l.service.Title(), strings.TrimSuffix(problem, "."))
	l.setWarning(warning.New(trouble.On(l.service), problem, remedy))
}

func (l *botConn) clearWarning(trouble warning.BotTrouble) {
	l.setWarning(warning.Absent(trouble.On(l.service)))
}

func (l *botConn) setWarning(next warning.Warning) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.warnings.Set(l.log, l.sb.Now(), next)
}

func (l *botConn) warns(trouble warning.BotTrouble) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.warnings.Has(trouble.On(l.service))
}

func (l *botConn) setupHint() string {
	return fmt.Sprintf("`pantheon %s setup %s` checks and stores its tokens", l.service, l.persona)
}

// settle says for how long new messages wait for those that this bot may have missed.
func (l *botConn) settle(within time.Duration) {
	l.mu.Lock()
	l.settleBy = time.Now().Add(within)
	l.mu.Unlock()
	l.sb.wake.notify()
}

func (l *botConn) keepConnected(ctx context.Context) {
	timing := l.sb.Timing
	for failures := 0; ; {
		began := time.Now()
		err := l.identify(ctx)
		if err == nil && l.settings.SendOnly {
			l.clearWarning(warning.Unreachable)
			l.clearWarning(warning.BadToken)
			l.settle(0)
			return
		}
		if err == nil {
			err = l.listen(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) >= timing.Steady && l.wasConnected() || errors.Is(err, errRenew) {
			failures = 0
		}
		l.setConnected(false)
		if errors.Is(err, errRenew) {
			continue
		}
		failures++
		trouble := chat.ErrorOf(err)
		switch {
		case trouble.Kind == chat.Unauthorised || trouble.Kind == chat.Refused:
			l.warn(warning.BadToken, "cannot connect: "+trouble.Error(), l.setupHint()+".")
		case trouble.Kind == chat.Conflict:
			l.warn(warning.Conflict, "hears nothing: "+trouble.Text, "")
		case failures > failuresBeforeWarning:
			l.warn(warning.Unreachable, fmt.Sprintf("cannot connect (%s)", trouble), "It keeps trying, and then fetches what it missed; check the network.")
		default:
			l.log.Info("the connection ended", "why", trouble)
		}
		l.settle(0)
		if !pause(ctx, timing.backoff(failures, trouble)) {
			return
		}
	}
}

func (l *botConn) wasConnected() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.connected
}

func (l *botConn) setConnected(connected bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connected = connected
}

func (l *botConn) identify(ctx context.Context) error {
	identity, err := l.bot.Identify(ctx)
	if err != nil {
		return err
	}
	if err := l.sb.Store.PutBot(ctx, l.service, store.Bot{Persona: l.persona, User: identity.User, Handle: identity.Handle, SyncedUntil: time.Now()}); err != nil {
		return err
	}
	if identity.Fault.Problem != "" {
		l.warn(warning.BadSetup, identity.Fault.Problem, identity.Fault.Remedy)
	} else {
		l.clearWarning(warning.BadSetup)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.identity.User == "" {
		close(l.identified)
	}
	l.identity = identity
	return nil
}
