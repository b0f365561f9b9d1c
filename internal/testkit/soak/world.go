package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/offline/testhome"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/testkit/account"
	"pantheon/internal/testkit/fakechat"
)

// personaTable has short time limits, so that a fault costs seconds. Without the agent's own retries, an error of the
// model ends the turn at once.
const personaTable = `[personas.%s]
harness = "harness.md"
permission_mode = "default"
tools.allow = ["Bash(true)"]
hang_timeout = "10s"
approval_timeout = "2s"
env.CLAUDE_CODE_MAX_RETRIES = "0"
env.GORACE = %q
%s
%s
`

// extraKeys returns the lines of the nth persona's table that depend on the version of Pantheon.
type extraKeys func(n int) string

func releasedKeys(int) string { return "" }

// currentKeys has every second persona served by keys.
func currentKeys(n int) string {
	if n%2 == 1 {
		return `delivery = "keys"`
	}
	return ""
}

// world is a test home with a subscription, both fake chats and a service manager.
type world struct {
	*testhome.TestHome
	personas []string
	client   *control.Client
	db       *store.Store
	rooms    map[channel]*room
	slack    *fakechat.Slack

	service  sync.WaitGroup
	retire   context.CancelFunc // the watchdog is not started again
	revivals int                // belongs to the service until it has ended
}

func newWorld(personas int, script scripted.Script) (*world, error) {
	root, err := os.MkdirTemp("", "pantheon-soak-")
	if err != nil {
		return nil, err
	}
	w := &world{retire: func() {}}
	for n := range personas {
		w.personas = append(w.personas, fmt.Sprint("p", n))
	}
	w.TestHome, err = testhome.New(root, filepath.Join(root, "pantheon"), filepath.Join(root, "claude"), script)
	if err != nil {
		return nil, err
	}
	w.Remembers = true
	w.Env = append(w.Env, "GORACE="+w.raceOptions())
	w.client = control.NewClient(w.Home.ControlSocket(), "")
	w.slack, err = fakechat.StartSlack()
	if err != nil {
		return nil, err
	}
	telegram, err := fakechat.StartTelegram()
	if err != nil {
		return nil, err
	}
	w.rooms = map[channel]*room{bySlack: newRoom(bySlack, w.slack, w.personas), byTelegram: newRoom(byTelegram, telegram, w.personas)}
	return w, nil
}

// withMod returns the named persona if it is configured for the mod, and otherwise a neighbour that is.
func (w *world) withMod(name string) string {
	n := slices.Index(w.personas, name)
	return w.personas[n-n%2]
}

// raceOptions have a build with the race detector write its reports to files. Without them it would also sleep for a second after each hook.
func (w *world) raceOptions() string {
	return "atexit_sleep_ms=0 log_path=" + filepath.Join(w.Root, "race")
}

// checkRaces returns the race detector's reports as an error.
func (w *world) checkRaces() error {
	reports, err := filepath.Glob(filepath.Join(w.Root, "race.*"))
	for _, path := range reports {
		report, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr, fmt.Errorf("a data race:\n%s", report))
	}
	return err
}

func (w *world) configure(extra extraKeys) error {
	tables := w.rooms[bySlack].table() + w.rooms[byTelegram].table()
	for n, name := range w.personas {
		tables += fmt.Sprintf(personaTable, name, w.raceOptions(), account.PersonaKeys, extra(n))
	}
	return w.Configure(tables)
}

func (w *world) start(ctx context.Context, with programs, extra extraKeys) error {
	err := errors.Join(
		w.installPantheon(with.pantheon),
		w.installClaude(with.claude),
		account.Subscribe(w.User, "max", "{"+account.CostlyResume+"}"),
		w.configure(extra),
		os.WriteFile(w.Home.Secrets(), []byte(w.rooms[bySlack].secrets()+w.rooms[byTelegram].secrets()), 0o600),
		os.WriteFile(filepath.Join(w.Project, "harness.md"), []byte("Answer each message.\n"), 0o600),
	)
	if err != nil {
		return err
	}
	ctx, w.retire = context.WithCancel(ctx)
	w.service.Go(func() { w.serve(ctx) })
	return await(ctx, "the bots are connected", func() bool { return w.rooms[bySlack].isConnected() && w.rooms[byTelegram].isConnected() })
}

// openStore waits, because a new watchdog may have yet to migrate the database.
func (w *world) openStore(ctx context.Context) error {
	return await(ctx, "the database can be read", func() bool {
		if _, err := w.client.Status(ctx); err != nil {
			return false
		}
		db, err := store.OpenReadOnly(ctx, w.Home.Database())
		w.db = db
		return err == nil
	})
}

// serve starts the watchdog again whenever it ends. It leaves the last one for `down` to end.
func (w *world) serve(ctx context.Context) {
	for {
		command := w.Command(context.WithoutCancel(ctx), "watchdog")
		command.Stderr = os.Stderr
		_ = command.Run() // its standard error says why it has ended
		if ctx.Err() != nil {
			return
		}
		w.revivals++
		time.Sleep(time.Second)
		if ctx.Err() != nil {
			return
		}
	}
}

// mark is in the environment of every process of the test home, and of no other.
func (w *world) mark() string { return "HOME=" + w.User }

// down checks that `pantheon down` leaves no process.
func (w *world) down(ctx context.Context) error {
	w.retire()
	_, err := w.Run(ctx, "down")
	var left []string
	gaveUp := await(ctx, "no process is left", func() bool {
		left = w.processes()
		return len(left) == 0
	})
	if gaveUp != nil {
		err = errors.Join(err, fmt.Errorf("%w: %q", gaveUp, left))
	}
	proc.EndTree(proc.ID{}, w.mark(), 0)
	w.service.Wait()
	return err
}

func (w *world) processes() (lines []string) {
	all, _ := process.Processes()
	for _, p := range all {
		if env, _ := p.Environ(); slices.Contains(env, w.mark()) {
			line, _ := p.Cmdline() // it may have just ended
			lines = append(lines, line)
		}
	}
	return lines
}

// close keeps the logs, the database and the transcripts of a run that has failed.
func (w *world) close(failure error) error {
	w.retire()
	for _, r := range w.rooms {
		r.Close()
	}
	if w.db != nil {
		failure = errors.Join(failure, w.db.Close())
	}
	if kept := w.Root + "-failed"; failure != nil {
		proc.EndTree(proc.ID{}, w.mark(), 0)
		failure = errors.Join(failure, os.Rename(w.User, kept), errors.New("its HOME is kept as "+kept))
	}
	return errors.Join(failure, w.Close())
}
