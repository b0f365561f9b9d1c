// Package switchboard joins the chats to the personas: it holds each bot's
// connection, lets in those who may speak, hands their messages to the right
// persona once, and gets the answers posted. It knows no service by name.
package switchboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/exchange"
	"pantheon/internal/home"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/warning"
)

// Timing holds the waits.
type Timing struct {
	Tick                   time.Duration // between looks at the clock
	MinBackoff, MaxBackoff time.Duration
	Steady                 time.Duration // a connection that lasts this long works
	Renew                  time.Duration // none lasts longer, since one can fall silent and still seem alive
	Settle                 time.Duration // new messages wait this long at most for the missed ones
	HeadStart              time.Duration // of a message over later ones in its channel
	Album                  time.Duration // for the rest of an album
	Patience               time.Duration // before an asker is told why a message waits
}

// RealTiming is for real chats.
var RealTiming = Timing{
	Tick: time.Second, MinBackoff: time.Second, MaxBackoff: 30 * time.Second, Steady: 30 * time.Second, Renew: 15 * time.Minute,
	Settle: 5 * time.Second, HeadStart: 10 * time.Second, Album: 1500 * time.Millisecond, Patience: time.Minute,
}

// Options are a switchboard's parts.
type Options struct {
	Store    *store.Store
	Exchange *exchange.Exchange
	Home     home.Home
	Log      *slog.Logger
	// WhyWaiting finishes the sentence "This is waiting because". long is true if that is known to take a while.
	WhyWaiting func(persona string) (why string, long bool)
	// Execute carries out an owner's command, and returns what to say of it, if anything.
	Execute func(context.Context, command.Command) string
	// AskRouter asks a model, through one persona's agent, who should answer a text.
	AskRouter func(ctx context.Context, through config.Persona, among []config.Persona, text string) (string, error)
	Open      func(config.Bot) chat.Bot
	Timing    Timing
	// Now is the wall clock, which jumps after a sleep.
	Now func() time.Time
}

// Switchboard is safe for concurrent use.
type Switchboard struct {
	Options
	config  atomic.Pointer[config.Config]
	wake    wakeup
	running sync.WaitGroup
	awaited sync.Map // the ids of sayings whose sender is waiting for the result

	mu       sync.Mutex // guards the rest
	conns    map[account]*botConn
	inFlight []inFlight
	warnings warning.List
}

// account names a bot.
type account struct {
	persona string
	service place.Service
}

// New returns a switchboard, which needs Configure before Run.
func New(options Options) *Switchboard {
	s := &Switchboard{Options: options, wake: newWakeup(), conns: map[account]*botConn{}}
	options.Store.Subscribe(s.storeChanged)
	return s
}

// Configure puts a configuration in force. A bot reconnects only if its own settings have changed.
func (s *Switchboard) Configure(next *config.Config) {
	s.config.Store(next)
	s.wake.notify()
}

// storeChanged wakes the bots of each persona whose messages or posts have moved on.
func (s *Switchboard) storeChanged(change store.Change) {
	for _, l := range s.allConns() {
		if slices.Contains(change.Touched, l.persona) {
			l.posts.notify()
			l.reactions.notify()
		}
	}
	s.wake.notify() // what it has led to may need a place, or a notice
}

// Run works until ctx ends.
func (s *Switchboard) Run(ctx context.Context) {
	defer s.running.Wait()
	for ctx.Err() == nil {
		s.syncBots(ctx)
		s.storeFailed(errors.Join(s.dispatch(ctx), s.assignPosts(ctx), s.explainDelays(ctx), s.warnOfOwners(ctx)))
		s.wake.await(ctx, s.Timing.Tick)
	}
}

func (s *Switchboard) storeFailed(err error) {
	trouble := warning.Absent(warning.ChatStore)
	if err != nil {
		trouble = warning.New(warning.ChatStore, fmt.Sprintf("Messages from and to the chats cannot be stored: %v.", err),
			"Check the disk; nothing that was accepted is lost.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings.Set(s.Log, s.Now(), trouble)
}

// syncBots makes the lines match the configuration. A removed persona's bot stops
// listening, but stays to say that its messages were cancelled.
func (s *Switchboard) syncBots(ctx context.Context) {
	current := s.config.Load()
	for _, l := range s.allConns() {
		p, err := current.Persona(l.persona)
		if err != nil {
			l.retire()
		} else if bot, _ := p.Bot(l.service); bot != l.settings || l.retired {
			l.stop()
			s.mu.Lock()
			delete(s.conns, l.account)
			s.mu.Unlock()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range current.Personas {
		for _, bot := range p.Bots {
			if key := (account{p.Name, bot.Service}); s.conns[key] == nil && !bot.Absent() {
				s.conns[key] = s.startConn(ctx, key, bot)
			}
		}
	}
}

func (s *Switchboard) connOf(persona string, service place.Service) *botConn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conns[account{persona, service}]
}

func (s *Switchboard) allConns() []*botConn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.conns))
}

// wakeup wakes one goroutine. A ring is kept until that next waits.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (b wakeup) notify() {
	select {
	case b <- struct{}{}:
	default:
	}
}

func (b wakeup) await(ctx context.Context, limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-b:
	case <-timer.C:
	}
}

// pause reports whether ctx has lasted through the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	wakeup(nil).await(ctx, wait)
	return ctx.Err() == nil
}

// backoff is the wait after so many failures in a row, or longer if the service has asked for that.
func (t Timing) backoff(failures int, trouble *chat.Error) time.Duration {
	const maxDoublings = 16
	return max(min(t.MinBackoff<<min(failures-1, maxDoublings), t.MaxBackoff), trouble.Wait)
}
