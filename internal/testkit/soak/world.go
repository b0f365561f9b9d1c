package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"pantheon/internal/control"
	"pantheon/internal/offline/testhome"
	"pantheon/internal/proc"
	"pantheon/internal/store"
	"pantheon/internal/testkit/fakechat"
)

// Without the agent's own retries, a model fault ends the turn at once.
const personaTable = `[personas.%s]
harness = "harness.md"
permission_mode = "default"
while_busy = "queue" # each letter is checked by an answer of its own
hang_timeout = "5s"
approval_timeout = "2s"
env.CLAUDE_CODE_MAX_RETRIES = "0"
env.GORACE = %q
`

// world is a sandbox with a fake Slack and a service manager.
type world struct {
	*testhome.TestHome
	client *control.Client
	db     *store.Store
	slack  *fakechat.Slack
	owner  string
	bots   map[string]fakechat.Bot

	service  sync.WaitGroup
	retire   context.CancelFunc // the watchdog is not started again
	revivals int                // belongs to the service until it has ended
}

func newWorld(pantheon, claude string) (*world, error) {
	root, err := os.MkdirTemp("", "pantheon-soak-")
	if err != nil {
		return nil, err
	}
	w := &world{bots: map[string]fakechat.Bot{}, retire: func() {}}
	if w.TestHome, err = testhome.New(root, pantheon, claude, script); err != nil {
		return nil, err
	}
	w.Env = append(w.Env, "GORACE="+w.raceOptions())
	w.client = control.NewClient(w.Home.ControlSocket(), "")
	w.slack, err = fakechat.StartSlack()
	return w, err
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

func (w *world) start(ctx context.Context) error {
	w.owner = w.slack.AddUser("Owner")
	tables := fmt.Sprintf("[slack]\napi_url = %q\nowners = [%q]\n", w.slack.URL(), w.owner)
	var secrets []byte
	for _, name := range personas {
		bot := w.slack.AddBot(name)
		w.bots[name] = bot
		tables += fmt.Sprintf(personaTable, name, w.raceOptions())
		secrets = fmt.Appendf(secrets, "%[1]s_BOT_TOKEN=%s\n%[1]s_APP_TOKEN=%[3]s\n", strings.ToUpper(name), bot.Token, bot.AppToken)
	}
	err := errors.Join(w.Configure(tables), os.WriteFile(w.Home.Secrets(), secrets, 0o600),
		os.WriteFile(filepath.Join(w.Project, "harness.md"), []byte("Answer each message.\n"), 0o600))
	if err != nil {
		return err
	}
	ctx, w.retire = context.WithCancel(ctx)
	w.service.Go(func() { w.serve(ctx) })
	err = await(ctx, "the bots are connected", func() bool {
		return !slices.ContainsFunc(personas, func(name string) bool { return !w.slack.Connected(w.bots[name]) })
	})
	if err == nil {
		w.db, err = store.OpenReadOnly(ctx, w.Home.Database())
	}
	return err
}

// serve starts the watchdog again whenever it ends. It leaves the last one for `down` to end.
func (w *world) serve(ctx context.Context) {
	for {
		command := w.Command(context.WithoutCancel(ctx), "watchdog")
		command.Stderr = os.Stderr
		if _ = command.Run(); ctx.Err() != nil { // its standard error says why
			return
		}
		w.revivals++
		if time.Sleep(time.Second); ctx.Err() != nil {
			return
		}
	}
}

// mark is in the environment of every process of the sandbox, and of no other.
func (w *world) mark() string { return "HOME=" + w.User }

// down checks that `pantheon down` leaves no process.
func (w *world) down(ctx context.Context) error {
	w.retire()
	_, err := w.Run(ctx, "down")
	var left []string
	if gaveUp := await(ctx, "no process is left", func() bool { left = w.processes(); return len(left) == 0 }); gaveUp != nil {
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
	w.slack.Close()
	if w.db != nil {
		failure = errors.Join(failure, w.db.Close())
	}
	if kept := w.Root + "-failed"; failure != nil {
		proc.EndTree(proc.ID{}, w.mark(), 0)
		failure = errors.Join(failure, os.Rename(w.User, kept), errors.New("its HOME is kept as "+kept))
	}
	return errors.Join(failure, w.Close())
}
