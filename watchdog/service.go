package watchdog

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"

	"pantheon/internal/agent"
	"pantheon/internal/chat"
	"pantheon/internal/control"
)

// The daemon is the control.Service. The methods that are not here stand in the file of their subject.

// quickStatus reads neither the store nor a transcript.
func (d *daemon) quickStatus(queued map[string]int) control.Status {
	status := control.Status{Watchdog: control.Watchdog{PID: os.Getpid(), Goroutines: runtime.NumGoroutine()}}
	for _, p := range d.roster.config.Load().Personas {
		one := d.loopOf(p.Name).status(queued[p.Name])
		if warning := d.roster.warning.Load(); warning != nil {
			one.Warnings = append(one.Warnings, *warning)
		}
		bots, troubles := d.switchboard.Status(p)
		one.DisplayName, one.Description = p.DisplayName, p.Description
		one.Chats, one.Warnings = append([]chat.Status{}, bots...), append(one.Warnings, troubles...)
		status.Personas = append(status.Personas, one)
	}
	return status
}

func (d *daemon) Reload(context.Context) error {
	if err := d.reload(true); err != nil {
		return control.WrongCall(err)
	}
	return nil
}

func (d *daemon) Hook(ctx context.Context, caller string, unspooled *agent.Event) error {
	for _, l := range d.allLoops() {
		if l.name == caller {
			if unspooled != nil {
				l.spool.Hold(*unspooled)
			}
			return l.awaitRelease(ctx)
		}
	}
	return nil
}

func (d *daemon) Shutdown(context.Context) error {
	// The caller may be in one of the panes, so the work does not hang on its request.
	loops := d.allLoops()
	errs := make([]error, len(loops))
	var halting sync.WaitGroup
	for i, l := range loops {
		halting.Go(func() {
			_, errs[i] = ask(d.ctx, l, func(ctx context.Context) (control.Done, error) { return control.Done{}, l.shutDown(ctx) })
		})
	}
	halting.Wait()
	// Those whose messages were cut off are told so now, and not at the next start.
	flushing, cancel := context.WithTimeout(d.ctx, stopGrace)
	defer cancel()
	d.switchboard.Flush(flushing)
	d.endTmux(d.ctx)
	d.stop()
	return errors.Join(errs...)
}
