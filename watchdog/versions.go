package watchdog

import (
	"time"

	"pantheon/internal/selftest"
)

const versionInterval = 10 * time.Second

// watchVersions runs until the daemon stops.
func (d *daemon) watchVersions() {
	versions := selftest.Versions{Store: d.store, Pantheon: d.home.Binary()}
	for d.pause(versionInterval) {
		failures := map[string]string{}
		for _, l := range d.allLoops() {
			report := l.published.Load()
			if report.program == "" || report.place == nil {
				continue
			}
			failure, checked := failures[report.program]
			if !checked {
				var err error
				if failure, err = versions.Check(d.ctx, report.kind, report.program, report.place.Env); err != nil && d.ctx.Err() == nil {
					d.log.Warn("cannot try the agent's new version", "error", err)
				}
				failures[report.program] = failure
			}
			l.unfit.Store(failure)
		}
	}
}

// unfitness says why a new launch would not work, if that is known.
func (l *loop) unfitness() string {
	failure, _ := l.unfit.Load().(string)
	return failure
}
