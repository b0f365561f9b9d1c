package supervisor

import (
	"sync"
	"sync/atomic"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/upkeep/rearrange"
	"pantheon/internal/warning"
)

// configFiles is what the supervisor knows of the configuration's files.
type configFiles struct {
	inForce atomic.Pointer[config.Config]
	// warning says why the files are not in force. It is nil if they are.
	warning atomic.Pointer[warning.Warning]
	// unclaimed warns of tokens and jobs that belong to no persona. It is nil if there are none.
	unclaimed atomic.Pointer[warning.Warning]

	mu         sync.Mutex // guards the rest
	lastRead   config.Source
	lastParsed config.Source
	parseErr   error
}

// Config returns the last good configuration.
func (s *Supervisor) Config() *config.Config { return s.files.inForce.Load() }

// Reload puts the files in force now, or says what is wrong with them.
func (s *Supervisor) Reload() error { return s.reload(false) }

// Refresh is Reload for a command that should use an edit that was just made, and should go on after a bad one.
func (s *Supervisor) Refresh() {
	_ = s.Reload() // a bad edit becomes a warning
}

// LatestConfig is Config after a Refresh.
func (s *Supervisor) LatestConfig() *config.Config {
	s.Refresh()
	return s.Config()
}

// PollConfig reloads once it has read the same text twice, because an editor may be half way through saving.
func (s *Supervisor) PollConfig() {
	_ = s.reload(true) // a bad edit becomes a warning
}

func (s *Supervisor) reload(onlyIfSteady bool) error {
	files := &s.files
	files.mu.Lock()
	defer files.mu.Unlock()
	source, err := config.Read(s.Home.Config(), s.Home.Secrets())
	source.PluginState = s.Config().PluginState()
	steady := source == files.lastRead
	files.lastRead = source
	if onlyIfSteady && !steady {
		return nil
	}
	if err == nil {
		err = s.parseIfChanged(source)
	}
	s.warnOfConfig(err)
	return err
}

func (s *Supervisor) parseIfChanged(source config.Source) error {
	files := &s.files
	if source == files.lastParsed {
		return files.parseErr
	}
	next, err := source.Parse(agents.Abilities())
	files.lastParsed = source
	files.parseErr = err
	if err == nil {
		s.warnOfUnclaimed(source, next)
		s.putInForce(next)
	}
	return err
}

func (s *Supervisor) putInForce(next *config.Config) {
	s.files.inForce.Store(next)
	s.OnConfig(next)
	s.Log.Info("the configuration is in force", "personas", next.Names())
	for _, name := range next.Names() {
		s.loopOf(name)
	}
	// A folder that the configuration does not name belongs to a removed persona, whose session may still run.
	for _, folder := range s.Home.Personas() {
		s.loopOf(folder.Name()).wake()
	}
}

func (s *Supervisor) warnOfConfig(err error) {
	if err == nil {
		s.files.warning.Store(nil)
		return
	}
	next := warning.New(warning.Config, err.Error()+".", "The last good configuration stays in force until the file is mended.")
	if old := s.files.warning.Load(); old != nil && old.Text == next.Text {
		return
	}
	next.Since = s.Now()
	s.files.warning.Store(&next)
	s.Log.Warn("the configuration was refused", "error", err)
}

// warnOfUnclaimed need only run when the files change, because nothing adds a job for a persona that is not configured.
func (s *Supervisor) warnOfUnclaimed(source config.Source, settings *config.Config) {
	jobs, err := s.Store.Jobs(s.lifetime)
	if err != nil {
		s.Log.Warn("cannot look for jobs that belong to no persona", "error", err)
	}
	next := rearrange.Unclaimed(source, settings, jobs, s.Home.Personas())
	if next.Text == "" {
		s.files.unclaimed.Store(nil)
		return
	}
	if old := s.files.unclaimed.Load(); old != nil && old.Text == next.Text {
		return
	}
	next.Since = s.Now()
	s.files.unclaimed.Store(&next)
	s.Log.Warn(next.Text, "code", next.Code)
}
