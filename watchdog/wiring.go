package watchdog

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/gofrs/flock"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/api"
	chats "pantheon/internal/chat/all"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/exchange"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/offline/selftest"
	"pantheon/internal/store"
	"pantheon/internal/supervisor"
	"pantheon/internal/switchboard"
	"pantheon/internal/switchboard/command"
	"pantheon/internal/switchboard/signin"
	"pantheon/internal/upkeep/versions"
)

// daemon holds the services of one watchdog.
type daemon struct {
	api.Server
	log       *slog.Logger
	commands  command.Commands
	stop      context.CancelFunc
	running   sync.WaitGroup
	spareLock *flock.Flock
}

// wire makes the services, and starts none of them. They end with ctx, which stop cancels.
func wire(ctx context.Context, stop context.CancelFunc, options Options, log *slog.Logger, db *store.Store) *daemon {
	h := home.Home(options.Home)
	d := &daemon{log: log, stop: stop}
	d.Server = api.Server{
		Home:     h,
		Store:    db,
		Exchange: exchange.New(db),
		Shutdown: func() error { return d.shutDown(ctx, options.tmux()) },
		Now:      time.Now,
	}
	d.Supervisor = supervisor.New(ctx, supervisor.Options{
		Home:            h,
		Store:           db,
		Log:             log,
		Versions:        &versions.Keeper{Home: h, Tell: d.tellOnce, SelfTest: d.selfTest},
		Pane:            supervisor.TmuxPanes(options.tmux(), h),
		Agent:           agents.Named,
		OnConfig:        func(next *config.Config) { d.Switchboard.Configure(next) },
		ChatsAreBehind:  func(ctx context.Context, persona string) bool { return d.Switchboard.MayHaveRevisions(ctx, persona) },
		RestartServices: stop, // withHome starts them again
		Now:             time.Now,
	})
	d.Switchboard = switchboard.New(switchboard.Options{
		Store:      db,
		Exchange:   d.Exchange,
		Queues:     d.Supervisor,
		Turns:      d.Supervisor,
		Home:       h,
		Log:        log,
		WhyWaiting: d.whyWaiting,
		Execute:    d.execute,
		AskRouter:  switchboard.Router{Home: h}.Choose,
		Open:       chats.Open,
		Timing:     switchboard.RealTiming,
		Now:        time.Now,
	})
	d.Scheduler = &job.Scheduler{Store: db, Log: log, Now: time.Now, Shell: d.Supervisor.JobShell}
	signIns := &signin.Service{
		Home:      h,
		Log:       log,
		Personas:  d.Supervisor,
		Redirects: &d.Switchboard.Redirects,
		Post:      d.Switchboard.PostUnrecorded,
		Patience:  signin.RealPatience,
	}
	d.commands = command.Commands{Reports: &d.Server, Personas: d.Supervisor, SignIns: signIns}
	return d
}

// wait returns when every service has ended, and so no longer uses the store.
func (d *daemon) wait() {
	d.running.Wait()
	d.Supervisor.Wait()
}

func (d *daemon) whyWaiting(persona string) (why string, long bool) {
	wait, _ := d.Supervisor.WhyWaiting(persona)
	return wait.Why, wait.Long
}

func (d *daemon) execute(ctx context.Context, c command.Command) string {
	d.log.Info("a command from a chat", "verb", c.Verb, "persona", c.Persona(), "by", c.By)
	return d.commands.Execute(ctx, c, d.Supervisor.Config().Location)
}

func (d *daemon) tellOnce(ctx context.Context, subject, id, news string) error {
	return d.Store.AlertOnce(ctx, time.Now(), subject, id, news)
}

func (d *daemon) selfTest(ctx context.Context, trial versions.Trial) (control.Check, error) {
	d.log.Info("trying a new version with the self-test", "program", trial.Program, "way", trial.Way)
	subject := selftest.Subject{Pantheon: d.Home.Binary(), Agent: trial.Agent, Program: trial.Program}
	return selftest.FirstFailure(ctx, subject, trial.Way, trial.WithCommonSteps)
}
