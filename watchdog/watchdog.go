// Package watchdog is the daemon. It wires the parts together and runs one
// loop for each persona.
package watchdog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"gopkg.in/natefinch/lumberjack.v2"

	"pantheon/internal/control"
	"pantheon/internal/exchange"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/switchboard"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/tmux"
	"pantheon/internal/upkeep"
	"pantheon/internal/upkeep/versions"
)

const (
	upkeepInterval = time.Second
	stopGrace      = 3 * time.Second
)

// Options say how to run a watchdog.
type Options struct {
	Home string
	// Binary is the path at which panes and hooks find this program.
	Binary string
	// ManagedTmux leaves it to a service manager to start the tmux server.
	ManagedTmux bool
	// Console, if set, gets the log too.
	Console io.Writer
}

type daemon struct {
	home        home.Home
	log         *slog.Logger
	store       *store.Store
	tmux        tmux.Server
	exchange    *exchange.Exchange
	scheduler   *job.Scheduler
	switchboard *switchboard.Switchboard
	versions    *versions.Keeper
	roster      roster
	console     command.Console
	starter     struct {
		sync.Mutex
		loop *loop // the last to have started its agent
		at   time.Time
	}
	telling sync.Mutex // see tellOnce

	ctx     context.Context // the loops' lifetime
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Run is the watchdog, until ctx ends or it is shut down. When ctx ends, the
// personas keep running for the next watchdog to adopt.
func Run(ctx context.Context, options Options) error {
	return withLock(options, func(d *daemon) error {
		if err := errors.Join(tmux.Check(ctx), d.prepareHome(options.Binary)); err != nil {
			return err
		}
		return d.withStore(ctx, d.watch)
	})
}

func (d *daemon) watch() error {
	// The socket comes before any loop, as the interlock needs hooks to find it.
	listener, err := control.Listen(d.ctx, d.home.ControlSocket())
	if err != nil {
		return err
	}
	d.scheduler = d.newScheduler()
	if err := d.reload(true); err != nil {
		return errors.Join(err, listener.Close())
	}
	d.log.Info("the watchdog started", "pid", os.Getpid())
	defer d.log.Info("the watchdog stopped")
	d.running.Go(func() { d.exchange.Run(d.ctx, d.log) })
	d.running.Go(func() { d.scheduler.Run(d.ctx) })
	d.startHousekeeping()
	d.running.Go(func() { d.switchboard.Run(d.ctx) })
	for _, chore := range []func(){d.alertOwner, d.countTokens, d.watchVersions} {
		d.running.Go(chore)
	}
	return d.serve(listener)
}

// withLock runs work as the home's one watchdog.
func withLock(options Options, work func(*daemon) error) error {
	h := home.Home(options.Home)
	if err := errors.Join(h.Create(), h.LinkSockets()); err != nil {
		return err
	}
	lock := flock.New(h.Lock())
	// One that has just been killed may take a moment to let go.
	trying, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if locked, err := lock.TryLockContext(trying, 10*time.Millisecond); err != nil && trying.Err() == nil {
		return err
	} else if !locked {
		holder, _ := h.Watchdog().Read()
		return fmt.Errorf("another watchdog (pid %d) is already running for %s: use that one, or stop it with `pantheon down`", holder.PID, h)
	}
	defer lock.Close()
	if err := h.Watchdog().Write(proc.Identify(os.Getpid())); err != nil {
		return err
	}

	file := &lumberjack.Logger{Filename: h.Log(), MaxSize: 10, MaxBackups: 3}
	defer file.Close()
	var output io.Writer = file
	if options.Console != nil {
		output = io.MultiWriter(file, options.Console)
	}
	handler := upkeep.CollapseRepeats(slog.NewTextHandler(output, nil))
	defer handler.Flush()
	return work(&daemon{home: h, log: slog.New(handler), tmux: tmux.Server{
		Socket: h.TmuxSocket(), ConfigFile: h.TmuxConfig(), Env: launch.EnvList(launch.TmuxEnv()), Managed: options.ManagedTmux,
	}})
}

// withStore opens the store for work, and closes it after the last goroutine has ended.
func (d *daemon) withStore(ctx context.Context, work func() error) (err error) {
	if d.store, err = store.Open(ctx, d.home.Database()); err != nil {
		return err
	}
	defer d.store.Close()
	d.exchange = exchange.New(d.store, d.Arrived)
	d.versions = d.newVersions()
	d.switchboard, d.console.Watchdog = d.newSwitchboard(), d
	d.ctx, d.stop = context.WithCancel(ctx)
	defer d.running.Wait()
	defer d.stop()
	return work()
}

func (d *daemon) prepareHome(binary string) error {
	return errors.Join(home.WriteFile(d.home.TmuxConfig(), tmux.Config), renameio.Symlink(binary, d.home.Binary()))
}

// serve answers requests and looks after the home until the daemon stops.
func (d *daemon) serve(listener net.Listener) error {
	server := &http.Server{
		Handler:           control.Handler(d),
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return d.ctx },
	}
	go func() { _ = server.Serve(listener) }() // it returns when the server is shut down
	defer func() {
		d.stop()
		ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
		defer cancel()
		_ = server.Shutdown(ctx) // the process is ending either way
	}()
	for d.pause(upkeepInterval) {
		_ = d.reload(false) // it becomes a warning
		if _, err := os.Stat(d.home.ControlSocket()); err != nil {
			if err := d.home.LinkSockets(); err != nil {
				return err
			}
		}
		// Without its socket a watchdog holds the lock, and serves nobody.
		if _, err := os.Stat(d.home.ControlSocket()); err != nil {
			again, err := control.Listen(d.ctx, d.home.ControlSocket())
			if err != nil {
				return err
			}
			go func() { _ = server.Serve(again) }()
		}
	}
	return nil
}

func (d *daemon) endTmux(ctx context.Context) { proc.Identify(d.tmux.PID(ctx)).Stop(stopGrace) }
