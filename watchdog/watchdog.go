// Package watchdog is the daemon. It takes the home's lock, wires the services together, and runs them. It decides nothing.
package watchdog

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"pantheon/internal/api"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/tmux"
	"pantheon/launchagents"
)

const (
	// checkInterval is how soon an edit of the configuration, or a deleted socket, is noticed.
	checkInterval = time.Second
	stopGrace     = 3 * time.Second
	// serviceStopWait is how long `down` has, after a shutdown, to stop the login service.
	serviceStopWait = 30 * time.Second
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

func (o Options) tmux() tmux.Server {
	h := home.Home(o.Home)
	return tmux.Server{Socket: h.TmuxSocket(), ConfigFile: h.TmuxConfig(), Env: launch.EnvList(launch.TmuxEnv()), Managed: o.ManagedTmux}
}

// Run is the watchdog, until ctx ends or it is shut down. When ctx ends, the
// personas keep running for the next watchdog to adopt.
func Run(ctx context.Context, options Options) error {
	h := home.Home(options.Home)
	// spareLock is taken if the lock file is deleted: see restoreLock. It is made here because it must stay held while a
	// rename restarts the services.
	spareLock := flock.New(h.Lock())
	defer spareLock.Close()
	return withHome(ctx, options, func(log *slog.Logger, db *store.Store) error {
		if err := errors.Join(tmux.Check(ctx), home.WriteFile(h.TmuxConfig(), tmux.Config), renameio.Symlink(options.Binary, h.Binary())); err != nil {
			return err
		}
		ctx, stop := context.WithCancel(ctx)
		d := wire(ctx, stop, options, log, db)
		d.spareLock = spareLock
		defer d.wait()
		defer stop()
		return d.run(ctx, options.tmux())
	})
}

func (d *daemon) run(ctx context.Context, tmuxServer tmux.Server) error {
	// The socket comes before any loop, because the interlock needs the hooks to find it.
	listener, err := api.Listen(ctx, d.Home.ControlSocket())
	if err != nil {
		return err
	}
	if err := d.Supervisor.Reload(); err != nil {
		return errors.Join(err, listener.Close())
	}
	d.log.Info("the watchdog started", "pid", os.Getpid())
	defer d.log.Info("the watchdog stopped")
	// This comes before any bot posts, because the home may have been restored in a new place.
	if err := d.Store.MoveOutgoing(ctx, d.Home.Outgoing()); err != nil {
		d.log.Warn("cannot point waiting posts at this home's files", "error", err)
	}
	d.running.Go(func() { d.Exchange.Run(ctx, d.log) })
	for _, service := range []func(context.Context){d.Scheduler.Run, d.Switchboard.Run, d.prune, d.alertOwner, d.countUsage, d.reviewVersions, d.keepAwake} {
		d.running.Go(func() { service(ctx) })
	}
	// The socket already queues requests, so the watchdog counts as ready. The argument true unsets NOTIFY_SOCKET, so that
	// no child process can notify systemd in the watchdog's name.
	if _, err := systemd.SdNotify(true, systemd.SdNotifyReady); err != nil {
		d.log.Warn("cannot tell systemd that the watchdog is ready", "error", err)
	}
	d.running.Go(func() { d.restoreFiles(ctx, tmuxServer) })
	return d.serve(ctx, listener)
}

// serve answers requests, and watches the configuration and the socket, until ctx ends.
func (d *daemon) serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           d.Handler(),
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	serveOn := func(listener net.Listener) {
		d.running.Go(func() { _ = server.Serve(listener) }) // it returns when the server is shut down
	}
	serveOn(listener)
	defer func() {
		d.stop()
		ending, cancel := context.WithTimeout(context.Background(), stopGrace)
		defer cancel()
		_ = server.Shutdown(ending) // the process is ending either way
	}()
	for awaitTick(ctx, checkInterval) {
		d.Supervisor.PollConfig()
		// Without its socket a watchdog would hold the lock, and serve nobody. A cleaner of /tmp may take the link to the socket too.
		if d.hasSocket() {
			continue
		}
		if err := d.Home.LinkSockets(); err != nil {
			return err
		}
		if d.hasSocket() {
			continue
		}
		again, err := api.Listen(ctx, d.Home.ControlSocket())
		if err != nil {
			return err
		}
		serveOn(again)
	}
	return nil
}

func (d *daemon) hasSocket() bool {
	_, err := os.Stat(d.Home.ControlSocket())
	return err == nil
}

// shutDown ends every persona, tmux and the watchdog.
func (d *daemon) shutDown(ctx context.Context, server tmux.Server) error {
	err := d.Supervisor.Shutdown()
	// Post the pending notices, so that the senders of interrupted messages are told now, and not at the next start.
	flushing, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	d.Switchboard.Flush(flushing)
	endTmux(ctx, server)
	if _, installed := launchagents.Installed(string(d.Home)); installed {
		// Stay until `down` stops the service. Otherwise the manager would start a new watchdog, which would start the
		// personas and deliver their queued messages.
		time.AfterFunc(serviceStopWait, d.stop)
		return err
	}
	d.stop()
	return err
}

// endTmux ends the server that answers, and any that has lost its socket.
func endTmux(ctx context.Context, server tmux.Server) {
	proc.Identify(server.PID(ctx)).Stop(stopGrace)
	for _, unreachable := range server.Processes() {
		unreachable.Stop(stopGrace)
	}
}
