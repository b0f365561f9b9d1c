package switchboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

const (
	// blip is how many failures in a row are not yet worth a warning.
	blip = 2
	// sleepGap is how far the wall clock may jump before the machine is taken to have slept.
	sleepGap = 10 * time.Second
	// markMargin covers a clock that differs from the service's.
	markMargin = 5 * time.Minute
	// Besides recent threads, a catch-up looks into so many older ones.
	activeThreads, activeFor = 50, 30 * 24 * time.Hour
)

// errRenew ends a connection that is to be made again at once.
var errRenew = errors.New("the connection is being renewed")

// line is one bot, with a goroutine each for its connection, its posts and its signs.
type line struct {
	account
	board        *Switchboard
	settings     config.Bot
	bot          chat.Bot
	log          *slog.Logger
	posts, signs bell
	identified   chan struct{}
	hangUp, stop func()
	retired      bool // belongs to the switchboard's goroutine
	rivalled     bool // the last connection met another; belongs to the line's

	mu        sync.Mutex // guards the rest
	identity  chat.Identity
	connected bool
	settleBy  time.Time
	warnings  warning.List
}

func (s *Switchboard) startLine(ctx context.Context, key account, settings config.Bot) *line {
	l := &line{
		account: key, board: s, settings: settings, bot: s.Open(settings), log: s.Log.With("persona", key.persona, "chat", key.service),
		posts: newBell(), signs: newBell(), identified: make(chan struct{}), settleBy: time.Now().Add(s.Timing.Settle),
	}
	ctx, cancel := context.WithCancel(ctx)
	listening, hangUp := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { l.keepConnected(listening) })
	for _, work := range []func(context.Context){l.keepPosting, l.keepShowing} {
		running.Go(func() {
			select {
			case <-l.identified:
				work(ctx)
			case <-ctx.Done():
			}
		})
	}
	l.hangUp, l.stop = hangUp, func() { cancel(); running.Wait() }
	s.running.Go(running.Wait)
	return l
}

func (l *line) retire() {
	l.retired = true
	l.hangUp()
}

// warn raises a warning whose text goes on from "pm's Slack bot", or clears it if that is empty.
func (l *line) warn(code, text string) {
	if text != "" {
		text = fmt.Sprintf("%s's %s bot %s.", l.persona, l.service.Title(), strings.TrimSuffix(text, "."))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.warnings.Set(l.log, string(l.service)+"_"+code, text)
}

func (l *line) warns(code string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.warnings, func(w warning.Warning) bool { return w.Code == string(l.service)+"_"+code })
}

func (l *line) setupHint() string {
	return fmt.Sprintf("`pantheon %s setup %s` checks and stores its tokens", l.service, l.persona)
}

// settle says for how long new messages wait for those that this bot may have missed.
func (l *line) settle(within time.Duration) {
	l.mu.Lock()
	l.settleBy = time.Now().Add(within)
	l.mu.Unlock()
	l.board.wake.ring()
}

func (l *line) keepConnected(ctx context.Context) {
	timing := l.board.Timing
	for failures := 0; ; {
		began := time.Now()
		err := l.identify(ctx)
		if err == nil && l.settings.SendOnly {
			l.warn("unreachable", "")
			l.warn("token", "")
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
		trouble := chat.TroubleOf(err)
		switch {
		case trouble.Kind == chat.Unauthorised || trouble.Kind == chat.Refused:
			l.warn("token", fmt.Sprintf("cannot connect: %s. %s", trouble, l.setupHint()))
		case trouble.Kind == chat.Contested:
			l.warn("conflict", "hears nothing: "+trouble.Text)
		case failures > blip:
			l.warn("unreachable", fmt.Sprintf("cannot connect (%s). It keeps trying, and then fetches what it missed; check the network", trouble))
		default:
			l.log.Info("the connection ended", "why", trouble)
		}
		l.settle(0)
		if !pause(ctx, timing.backoff(failures, trouble)) {
			return
		}
	}
}

func (l *line) wasConnected() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.connected
}

func (l *line) setConnected(connected bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connected = connected
}

func (l *line) identify(ctx context.Context) error {
	identity, err := l.bot.Identify(ctx)
	if err != nil {
		return err
	}
	if err := l.board.Store.PutBot(ctx, l.service, store.Bot{Persona: l.persona, User: identity.User, Handle: identity.Handle, Mark: time.Now()}); err != nil {
		return err
	}
	l.warn("setup", strings.Join(identity.Faults, ". It also "))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.identity.User == "" {
		close(l.identified)
	}
	l.identity = identity
	return nil
}
