// Package switchboard joins the chats to the personas: it holds each bot's
// connection, lets in those who may speak, hands their messages to the right
// persona once, and gets the answers posted. It knows no service by name.
package switchboard

import (
	"cmp"
	"context"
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
	"pantheon/internal/switchboard/signin"
	"pantheon/internal/warning"
)

// Timing holds the switchboard's intervals and time limits.
type Timing struct {
	Tick                   time.Duration // between rounds of Run, and between checks of the clock
	MinBackoff, MaxBackoff time.Duration
	Steady                 time.Duration // a connection that lasts this long counts as working
	Renew                  time.Duration // a connection is then renewed, since one can fall silent and still seem alive
	Settle                 time.Duration // new messages wait this long at most for the missed ones
	HeadStart              time.Duration // how long a slow message holds up its whole channel
	Album                  time.Duration // how long to wait for the rest of an album, a long paste or a burst of forwards
	Patience               time.Duration // before an asker is told why a message waits
	ProgressAfter          time.Duration // before work gets a progress message
	ProgressEvery          time.Duration // between two edits of a progress message, at least
}

// RealTiming is for real chats.
var RealTiming = Timing{
	Tick:       time.Second,
	MinBackoff: time.Second,
	MaxBackoff: 30 * time.Second,
	Steady:     30 * time.Second,
	Renew:      15 * time.Minute,
	Settle:     5 * time.Second,
	HeadStart:  10 * time.Second,
	Album:      1500 * time.Millisecond,
	Patience:   time.Minute,

	ProgressAfter: 8 * time.Second,
	ProgressEvery: 3 * time.Second,
}

// Options are the switchboard's dependencies.
type Options struct {
	Store    *store.Store
	Exchange *exchange.Exchange
	Queues   Queues
	Turns    Turns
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
	// Redirects gets the addresses that owners paste to finish a sign-in.
	Redirects signin.Redirects

	config  atomic.Pointer[config.Config]
	wake    wakeup
	running sync.WaitGroup
	awaited sync.Map // the ids of outbound posts whose sender is waiting for the result
	// awaitsClock is true if a message is waiting, so that Run must look again after a Tick even if nothing wakes it. Only
	// Run's goroutine uses it.
	awaitsClock bool
	// pendingReads paces the reads of dispatch, and delayReads those of explainDelays. Only Run's goroutine uses them.
	pendingReads, delayReads pace
	progress                 *progressBoard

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
	s.progress = &progressBoard{sb: s, wake: newWakeup()}
	options.Store.Subscribe(s.storeChanged)
	return s
}

// Configure puts a configuration in force. A bot reconnects only if its own settings have changed.
func (s *Switchboard) Configure(next *config.Config) {
	s.config.Store(next)
	s.wake.notify()
}

// storeChanged wakes the posting and reaction goroutines of each persona that a commit has touched.
func (s *Switchboard) storeChanged(change store.Change) {
	for _, conn := range s.allConns() {
		if slices.Contains(change.Touched, conn.persona) {
			conn.posts.notify()
			conn.reactions.notify()
		}
	}
	s.wake.notify() // a new post may need a place, and a queued message a delay notice
	s.progress.wake.notify()
}

// quietTicks is how many Ticks Run sleeps while no message waits. Whatever gives it work also wakes it.
const quietTicks = 30

// Run connects the bots and dispatches their messages until ctx ends.
func (s *Switchboard) Run(ctx context.Context) {
	defer s.running.Wait()
	s.running.Go(func() { s.progress.run(ctx) })
	for ctx.Err() == nil {
		s.syncBots(ctx)
		s.awaitsClock = false
		probed, probeErr := s.probeStore(ctx)
		// Each step runs, and only the first error is kept, since a failing store gives them all the same one.
		err := cmp.Or(probeErr, s.dispatch(ctx), s.assignPosts(ctx), s.explainDelays(ctx), s.warnOfOwners(ctx), s.warnOfPrivacy(ctx))
		// A round without a probe must not clear a warning that a bot has raised meanwhile.
		if err != nil || probed {
			s.storeFailed(err)
		}
		wait := quietTicks * s.Timing.Tick
		if s.awaitsClock || err != nil {
			wait = s.Timing.Tick
		}
		if !s.pendingReads.isDue() {
			wait = min(wait, time.Until(s.pendingReads.next))
		}
		s.wake.await(ctx, wait)
	}
}

// probeStore writes to a store that has failed. Reading works on a full disk, so only a write shows that the trouble is over.
func (s *Switchboard) probeStore(ctx context.Context) (probed bool, err error) {
	s.mu.Lock()
	hasFailed := s.warnings.Has(warning.ChatStore)
	s.mu.Unlock()
	if !hasFailed {
		return false, nil
	}
	return true, s.Store.SetValue(ctx, s.Now(), "chat store probe", s.Now().String(), "")
}

// storeFailed raises the warning that the store fails, or clears it if err is nil.
func (s *Switchboard) storeFailed(err error) {
	next := warning.Absent(warning.ChatStore)
	if err != nil {
		next = warning.New(warning.ChatStore, fmt.Sprintf("Messages from and to the chats cannot be stored: %v.", err),
			"Check the disk; nothing that was accepted is lost.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings.Set(s.Log, s.Now(), next)
}

// syncBots makes the connections match the configuration. A removed persona's bot stops listening, but stays to
// say that its messages were cancelled.
func (s *Switchboard) syncBots(ctx context.Context) {
	current := s.config.Load()
	s.stopOutdatedConns(current)
	s.startMissingConns(ctx, current)
}

func (s *Switchboard) stopOutdatedConns(current *config.Config) {
	for _, conn := range s.allConns() {
		p, err := current.Persona(conn.persona)
		if err != nil {
			conn.retire()
			continue
		}
		if bot, _ := p.Bot(conn.service); bot != conn.settings || conn.retired {
			conn.stop()
			s.mu.Lock()
			delete(s.conns, conn.account)
			s.mu.Unlock()
		}
	}
}

func (s *Switchboard) startMissingConns(ctx context.Context, current *config.Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range current.Personas {
		for _, bot := range p.Bots {
			key := account{p.Name, bot.Service}
			if s.conns[key] == nil && !bot.Absent() {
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
