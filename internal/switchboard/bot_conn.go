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
	// abandonedLife is how long a service may go on counting a connection that died while the machine slept. It is longer
	// than a service keeps any connection.
	abandonedLife = 6 * time.Hour
	// syncMargin is how far each catch-up overlaps the last, in case this clock differs from the service's.
	syncMargin = 5 * time.Minute
	// Besides recent threads, a catch-up reads up to activeThreads older ones that were in use within activeFor.
	activeThreads = 50
	activeFor     = 30 * 24 * time.Hour
)

// errRenew ends a connection that is to be made again at once.
var errRenew = errors.New("the connection is being renewed")

var errSlept = fmt.Errorf("the machine has slept, so %w", errRenew)

// botConn is one bot, with a goroutine each for its connection, its posts, its reactions and its menu.
type botConn struct {
	account
	sb               *Switchboard
	settings         config.Bot
	bot              chat.Bot
	log              *slog.Logger
	posts, reactions wakeup
	identified       chan struct{}
	disconnect, stop func()
	retired          bool // the persona was removed; only Run's goroutine uses this

	// Only keepConnected's goroutine uses these.
	metOtherConnection bool      // at the last connect, the service reported another connection of this bot
	abandonedAt        time.Time // when a connection last died in a sleep, without the service being told

	mu        sync.Mutex // guards the rest
	identity  chat.Identity
	connected bool
	settleBy  time.Time
	warnings  warning.List
}

// startConn starts a bot's goroutines. All but the connection wait until the bot has been identified.
func (s *Switchboard) startConn(ctx context.Context, key account, settings config.Bot) *botConn {
	conn := &botConn{
		account:    key,
		sb:         s,
		settings:   settings,
		bot:        s.Open(settings),
		log:        s.Log.With("persona", key.persona, "chat", key.service),
		posts:      newWakeup(),
		reactions:  newWakeup(),
		identified: make(chan struct{}),
		settleBy:   time.Now().Add(s.Timing.Settle),
	}
	ctx, cancel := context.WithCancel(ctx)
	listening, stopListening := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { conn.keepConnected(listening) })
	for _, work := range []func(context.Context){conn.keepPosting, conn.keepReacting, conn.keepMenu} {
		running.Go(func() {
			select {
			case <-conn.identified:
				work(ctx)
			case <-ctx.Done():
			}
		})
	}
	conn.disconnect = stopListening
	conn.stop = func() {
		cancel()
		running.Wait()
	}
	s.running.Go(running.Wait)
	return conn
}

// retire stops a removed persona's bot from listening. It can still post.
func (conn *botConn) retire() {
	conn.retired = true
	conn.disconnect()
}

// warn raises one of the bot's warnings. problem continues a sentence that begins like "pm's Slack bot".
func (conn *botConn) warn(kind warning.BotTrouble, problem, remedy string) {
	problem = fmt.Sprintf("%s's %s bot %s.", conn.persona, conn.service.Title(), strings.TrimSuffix(problem, "."))
	conn.setWarning(warning.New(kind.On(conn.service), problem, remedy))
}

func (conn *botConn) clearWarning(kind warning.BotTrouble) {
	conn.setWarning(warning.Absent(kind.On(conn.service)))
}

func (conn *botConn) setWarning(next warning.Warning) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.warnings.Set(conn.log, conn.sb.Now(), next)
}

func (conn *botConn) warns(kind warning.BotTrouble) bool {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	return conn.warnings.Has(kind.On(conn.service))
}

// unhealthy reports whether a warning suggests that a post by this bot would not arrive.
func (conn *botConn) unhealthy() bool {
	return conn.warns(warning.BadToken) || conn.warns(warning.Unreachable) || conn.warns(warning.CannotPost)
}

func (conn *botConn) setupHint() string {
	return fmt.Sprintf("`pantheon %s setup %s` checks and stores its tokens", conn.service, conn.persona)
}

// settle sets how much longer new messages wait for the older ones that this bot may have missed.
func (conn *botConn) settle(within time.Duration) {
	conn.mu.Lock()
	conn.settleBy = time.Now().Add(within)
	conn.mu.Unlock()
	conn.sb.wake.notify()
}

// keepConnected connects the bot, and connects it again with backoff, until ctx ends. A send-only bot is only
// identified.
func (conn *botConn) keepConnected(ctx context.Context) {
	timing := conn.sb.Timing
	failures := 0
	for {
		began := time.Now()
		err := conn.identify(ctx)
		if err == nil && conn.settings.SendOnly {
			conn.clearWarning(warning.Unreachable)
			conn.clearWarning(warning.BadToken)
			conn.settle(0)
			return
		}
		if err == nil {
			err = conn.listen(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errSlept) {
			conn.abandonedAt = conn.sb.Now()
		}
		wasSteady := time.Since(began) >= timing.Steady && conn.wasConnected()
		if wasSteady || errors.Is(err, errRenew) {
			failures = 0
		}
		conn.setConnected(false)
		if errors.Is(err, errRenew) {
			continue
		}
		failures++
		failure := chat.ErrorOf(err)
		conn.reportDisconnect(failure, failures)
		conn.settle(0)
		if !pause(ctx, timing.backoff(failures, failure)) {
			return
		}
	}
}

// reportDisconnect warns of a failure that needs a person or that keeps happening, and only logs any other.
func (conn *botConn) reportDisconnect(failure *chat.Error, failures int) {
	switch {
	case failure.Kind == chat.Unauthorised || failure.Kind == chat.Refused:
		conn.warn(warning.BadToken, "cannot connect: "+failure.Error(), conn.setupHint()+".")
	case failure.Kind == chat.Conflict:
		conn.warn(warning.Conflict, "hears nothing: "+failure.Text, "")
	case failures > failuresBeforeWarning:
		conn.warn(warning.Unreachable, fmt.Sprintf("cannot connect (%s)", failure), "It keeps trying, and then fetches what it missed; check the network.")
	default:
		conn.log.Info("the connection ended", "why", failure)
	}
}

// whoAmI returns the zero Identity until the bot has been identified.
func (conn *botConn) whoAmI() chat.Identity {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	return conn.identity
}

func (conn *botConn) wasConnected() bool {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	return conn.connected
}

func (conn *botConn) setConnected(connected bool) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.connected = connected
}

// identify asks the service who the bot is, and stores the answer. Its first success lets posting and reacting begin.
func (conn *botConn) identify(ctx context.Context) error {
	identity, err := conn.bot.Identify(ctx)
	if err != nil {
		return err
	}
	bot := store.Bot{Persona: conn.persona, User: identity.User, Handle: identity.Handle, SyncedUntil: time.Now()}
	if err := conn.sb.Store.PutBot(ctx, conn.service, bot); err != nil {
		return err
	}
	if identity.Fault.Problem != "" {
		conn.warn(warning.BadSetup, identity.Fault.Problem, identity.Fault.Remedy)
	} else {
		conn.clearWarning(warning.BadSetup)
	}
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if conn.identity.User == "" {
		close(conn.identified)
	}
	conn.identity = identity
	return nil
}
