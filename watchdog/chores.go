package watchdog

import (
	"context"
	"time"

	"pantheon/internal/job"
	"pantheon/internal/launch"
	"pantheon/internal/supervisor"
	"pantheon/internal/upkeep"
	"pantheon/internal/upkeep/alert"
	"pantheon/internal/upkeep/awake"
)

const (
	// usageInterval is how long tokens may go uncounted while nobody asks for the status.
	usageInterval   = 10 * time.Second
	versionInterval = 5 * time.Second
	pruneInterval   = time.Hour
)

// awaitTick sleeps until the interval's next tick. It returns false if ctx ends first.
func awaitTick(ctx context.Context, interval time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(supervisor.UntilAlignedTick(time.Now(), interval)):
		return true
	}
}

func (d *daemon) alertOwner(ctx context.Context) {
	alerter := alert.Alerter{Store: d.Store, Log: d.log}
	for awaitTick(ctx, alerter.Interval()) {
		if err := alerter.Step(ctx, time.Now(), d.Supervisor.Config(), d.QuickStatus(nil)); err != nil {
			d.log.Warn("cannot alert the owner", "error", err)
		}
	}
}

func (d *daemon) countUsage(ctx context.Context) {
	for awaitTick(ctx, usageInterval) {
		d.Supervisor.CountUsage(ctx)
		if err := d.Supervisor.AlertOnFullWindows(ctx); err != nil {
			d.log.Warn("cannot tell the owner of the subscription's windows", "error", err)
		}
	}
	// `pantheon usage` works without a watchdog, from what the last one has counted.
	d.Supervisor.CountUsage(ctx)
}

func (d *daemon) reviewVersions(ctx context.Context) {
	for awaitTick(ctx, versionInterval) {
		if err := d.Supervisor.ReviewVersions(ctx); err != nil && ctx.Err() == nil {
			d.log.Warn("cannot try the agent's new version", "error", err)
		}
	}
}

// prune also runs at the start, because a laptop may never stay up until the first tick.
func (d *daemon) prune(ctx context.Context) {
	for {
		if err := upkeep.Prune(ctx, d.Home, d.Store, time.Now(), d.Supervisor.Config(), job.FailingAfter); err != nil && ctx.Err() == nil {
			d.log.Warn("cannot prune old files and records", "error", err)
		}
		if !awaitTick(ctx, pruneInterval) {
			return
		}
	}
}

func (d *daemon) keepAwake(ctx context.Context) {
	if !launch.OnMac() {
		return
	}
	var keeper awake.Keeper
	defer keeper.Stop()
	for {
		if err := keeper.Step(ctx, time.Now(), d.Supervisor.Config().KeepAwake); err != nil {
			d.log.Warn("cannot keep the Mac awake", "error", err)
		}
		if !awaitTick(ctx, checkInterval) {
			return
		}
	}
}
