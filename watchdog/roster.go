package watchdog

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
)

// roster is the last good configuration, and the loops that carry it out. A
// removed persona keeps its loop, which cancels whatever still arrives for it.
type roster struct {
	config  atomic.Pointer[config.Config]
	warning atomic.Pointer[control.Warning] // why the files are not in force

	mu            sync.Mutex // guards the rest
	loops         map[string]*loop
	seen, applied config.Source
	appliedErr    error
}

// reload puts the files in force if they are good. Unless told to do so now, it
// waits to see the same text twice, since an editor may be half way through saving.
func (d *daemon) reload(now bool) error {
	r := &d.roster
	r.mu.Lock()
	defer r.mu.Unlock()
	source, err := config.Read(d.home.Config(), d.home.Secrets())
	source.PluginState = r.config.Load().PluginState()
	steady := source == r.seen
	if r.seen = source; !steady && !now {
		return nil
	}
	if err == nil && source != r.applied {
		var next *config.Config
		r.applied = source
		if next, r.appliedErr = source.Parse(agents.Abilities()); r.appliedErr == nil {
			d.applyLocked(next)
		}
	}
	if err == nil {
		err = r.appliedErr
	}
	if err == nil {
		r.warning.Store(nil)
		return nil
	}
	text := err.Error() + ". The last good configuration stays in force until the file is mended."
	if old := r.warning.Load(); old == nil || old.Text != text {
		r.warning.Store(&control.Warning{Code: "config", Text: text, Since: time.Now()})
		d.log.Warn("the configuration was refused", "error", err)
	}
	return err
}

func (d *daemon) applyLocked(next *config.Config) {
	d.roster.config.Store(next)
	d.switchboard.Configure(next)
	d.log.Info("the configuration is in force", "personas", next.Names())
	for _, name := range next.Names() {
		d.loopOfLocked(name)
	}
	for _, folder := range d.home.Personas() {
		d.loopOfLocked(folder.Name()).poke()
	}
}

func (d *daemon) loopOf(name string) *loop {
	d.roster.mu.Lock()
	defer d.roster.mu.Unlock()
	return d.loopOfLocked(name)
}

func (d *daemon) loopOfLocked(name string) *loop {
	if d.roster.loops == nil {
		d.roster.loops = map[string]*loop{}
	}
	l := d.roster.loops[name]
	if l == nil {
		l = newLoop(d, d.home.Persona(name))
		d.roster.loops[name] = l
		d.running.Go(func() { l.run(d.ctx) })
	}
	return l
}

func (d *daemon) allLoops() []*loop {
	d.roster.mu.Lock()
	defer d.roster.mu.Unlock()
	return slices.Collect(maps.Values(d.roster.loops))
}

// configured returns the loop of a persona that is in the configuration, be it only since a moment ago.
func (d *daemon) configured(name string) (*loop, error) {
	if _, err := d.roster.config.Load().Persona(name); err != nil {
		reloadErr := d.reload(true)
		if _, err = d.roster.config.Load().Persona(name); err != nil {
			return nil, control.WrongCall(errors.Join(err, reloadErr))
		}
	}
	return d.loopOf(name), nil
}
