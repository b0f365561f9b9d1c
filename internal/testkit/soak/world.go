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

// versionSettings returns the lines of the nth persona's table that depend on the version of Pantheon.
type versionSettings func(n int) string

func releasedSettings(int) string { return "" }

// currentSettings has every second persona get its messages by keys, and not through the mod.
func currentSettings(n int) string {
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
	chats    map[transport]*chatService
	slack    *fakechat.Slack

	service          sync.WaitGroup
	stopRestarting   context.CancelFunc // tells serve not to start the watchdog again
	watchdogRestarts int                // used only by serve, until service is done
}

func newWorld(personas int, script scripted.Script) (*world, error) {
	root, err := os.MkdirTemp("", "pantheon-soak-")
	if err != nil {
		return nil, err
	}
	w := &world{stopRestarting: func() {}}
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
	w.chats = map[transport]*chatService{
		bySlack:    newChatService(bySlack, w.slack, w.personas),
		byTelegram: newChatService(byTelegram, telegram, w.personas),
	}
	return w, nil
}

// nearestWithMod returns the named persona if it is configured for the mod, and otherwise a neighbour that is.
func (w *world) nearestWithMod(name string) string {
	n := slices.Index(w.personas, name)
	return w.personas[n-n%2]
}

// raceOptions returns the value for GORACE. It sends the race reports to files, and turns off the sleep of a second at
// each exit, which would slow down every hook.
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

func (w *world) configure(extra versionSettings) error {
	tables := w.chats[bySlack].table() + w.chats[byTelegram].table()
	for n, name := range w.personas {
		tables += fmt.Sprintf(personaTable, name, w.raceOptions(), account.PersonaKeys, extra(n))
	}
	return w.Configure(tables)
}

func (w *world) start(ctx context.Context, with programs, extra versionSettings) error {
	err := errors.Join(
		w.installPantheon(with.pantheon),
		w.installClaude(with.claude),
		account.Subscribe(w.User, "max", "{"+account.CostlyResume+"}"),
		w.configure(extra),
		os.WriteFile(w.Home.Secrets(), []byte(w.chats[bySlack].secrets()+w.chats[byTelegram].secrets()), 0o600),
		os.WriteFile(filepath.Join(w.Project, "harness.md"), []byte("Answer each message.\n"), 0o600),
	)
	if err != nil {
		return err
	}
	ctx, w.stopRestarting = context.WithCancel(ctx)
	w.service.Go(func() { w.serve(ctx) })
	return await(ctx, "the bots are connected", func() bool { return w.chats[bySlack].isConnected() && w.chats[byTelegram].isConnected() })
}

// openStore opens the database once the watchdog answers, because a new watchdog must migrate the database first.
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

// serve acts as the service manager: it starts the watchdog again whenever that ends. The end of ctx does not end the
// running watchdog, so that `pantheon down` has to.
func (w *world) serve(ctx context.Context) {
	for {
		command := w.Command(context.WithoutCancel(ctx), "watchdog")
		command.Stderr = os.Stderr
		_ = command.Run() // its standard error says why it has ended
		if ctx.Err() != nil {
			return
		}
		w.watchdogRestarts++
		time.Sleep(time.Second)
		if ctx.Err() != nil {
			return
		}
	}
}

// envMark returns an entry that is in the environment of every process of the test home, and of no other process.
func (w *world) envMark() string { return "HOME=" + w.User }

// down checks that `pantheon down` leaves no process.
func (w *world) down(ctx context.Context) error {
	w.stopRestarting()
	_, err := w.Run(ctx, "down")
	var left []string
	gaveUp := await(ctx, "no process is left", func() bool {
		left = w.processes()
		return len(left) == 0
	})
	if gaveUp != nil {
		err = errors.Join(err, fmt.Errorf("%w: %q", gaveUp, left))
	}
	proc.EndTree(proc.ID{}, w.envMark(), 0)
	w.service.Wait()
	return err
}

func (w *world) processes() (lines []string) {
	all, _ := process.Processes()
	for _, p := range all {
		if env, _ := p.Environ(); slices.Contains(env, w.envMark()) {
			line, _ := p.Cmdline() // it may have just ended
			lines = append(lines, line)
		}
	}
	return lines
}

// close removes the world. After a failure it keeps the HOME folder, which has the logs, the database and the transcripts.
func (w *world) close(failure error) error {
	w.stopRestarting()
	for _, chat := range w.chats {
		chat.Close()
	}
	if w.db != nil {
		failure = errors.Join(failure, w.db.Close())
	}
	if failure != nil {
		kept := w.Root + "-failed"
		proc.EndTree(proc.ID{}, w.envMark(), 0)
		failure = errors.Join(failure, os.Rename(w.User, kept), errors.New("its HOME is kept as "+kept))
	}
	return errors.Join(failure, w.Close())
}
