package launchagents

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"pantheon/internal/launch"
)

// systemd manages the service as two user units. Stopping a unit ends its whole cgroup, so tmux has a unit of its own
// and survives a restart of the watchdog.
type systemd struct{ dir, watchdog, tmux string }

var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`, "\r", `\r`, "\t", `\t`)

// newSystemd keeps the units in ~/.config, because XDG_CONFIG_HOME may differ between a shell, cron and the manager.
// Units that an earlier version has written under XDG_CONFIG_HOME stay there.
func newSystemd(userHome, name string) systemd {
	s := systemd{dir: filepath.Join(userHome, ".config", "systemd", "user"), watchdog: name + ".service", tmux: name + "-tmux.service"}
	earlier := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "systemd", "user")
	if filepath.IsAbs(earlier) && exists(filepath.Join(earlier, s.watchdog)) && !exists(filepath.Join(s.dir, s.watchdog)) {
		s.dir = earlier
	}
	return s
}

func (s systemd) paths() []string {
	return []string{filepath.Join(s.dir, s.watchdog), filepath.Join(s.dir, s.tmux)}
}

func quote(text string) string { return `"` + unitEscapes.Replace(text) + `"` }

func (s systemd) render(job job) ([]File, error) {
	if strings.ContainsAny(job.binary, "\"'\\\n") || strings.Contains(job.crashLog, "\n") {
		return nil, fmt.Errorf("systemd cannot run %q: move it to a path without quotes, backslashes or line breaks", job.binary)
	}
	option := unit.NewUnitOption
	units := [][]*unit.UnitOption{{
		option("Unit", "Description", "Pantheon watchdog"),
		option("Unit", "Wants", s.tmux),
		option("Unit", "After", s.tmux),
		option("Service", "ExecStart", quote(job.binary)+" watchdog --managed-tmux"),
		option("Service", "Type", "notify"),         // `systemctl start` returns once the socket takes messages
		option("Service", "TimeoutStartSec", "600"), // a new version may first have to migrate a large database
		option("Install", "WantedBy", "default.target"),
	}, {
		option("Unit", "Description", "Pantheon tmux server"),
		option("Service", "ExecStart", quote(job.binary)+" tmux-server"),
		option("Service", "OOMPolicy", "continue"), // one agent's death must not stop the others
		option("Service", "TimeoutStopSec", "15"),
	}}
	var files []File
	for i, options := range units {
		options = append(options,
			option("Unit", "StartLimitIntervalSec", "0"), // never give up
			option("Service", "Restart", "always"),
			option("Service", "RestartSec", "1"),
			option("Service", "StandardError", "append:"+strings.ReplaceAll(job.crashLog, "%", "%%")),
		)
		for _, entry := range launch.EnvList(job.env) {
			options = append(options, option("Service", "Environment", quote(entry)))
		}
		content, err := io.ReadAll(unit.Serialize(options))
		if err != nil {
			return nil, err
		}
		files = append(files, File{Path: s.paths()[i], Content: content})
	}
	return files, nil
}

func (systemd) program(content []byte) string {
	_, command, _ := strings.Cut(string(content), "ExecStart=")
	quoted, _ := strconv.QuotedPrefix(command) // a damaged file gives an empty name
	program, _ := strconv.Unquote(quoted)
	return strings.ReplaceAll(program, "%%", "%")
}

// enable names the files by their paths, so that a manager which does not search their folder links them into its own.
func (s systemd) enable(ctx context.Context) error {
	if err := systemctl(ctx, append([]string{"enable"}, s.paths()...)...); err != nil {
		return err
	}
	return systemctl(ctx, "daemon-reload")
}

// disable also removes any links that enable has made.
func (s systemd) disable(ctx context.Context) error {
	return systemctl(ctx, "disable", s.watchdog, s.tmux)
}

// start does not block, because the caller can tell better than systemctl why a watchdog has not started.
func (s systemd) start(ctx context.Context) error {
	return systemctl(ctx, "start", "--no-block", s.watchdog)
}

func (s systemd) stopWatchdog(ctx context.Context) error { return stopUnit(ctx, s.watchdog) }

func (s systemd) startTmux(ctx context.Context) error { return systemctl(ctx, "start", s.tmux) }

func (s systemd) stopTmux(ctx context.Context) error { return stopUnit(ctx, s.tmux) }

func (s systemd) startup(ctx context.Context) (Startup, error) {
	state, err := systemctlOutput(ctx, "is-enabled", s.watchdog)
	switch state {
	case "enabled":
		if lingers() {
			return AtBoot, nil
		}
		return WhileLoggedIn, nil
	case "disabled", "linked", "linked-runtime", "enabled-runtime", "masked", "masked-runtime", "not-found":
		return Disabled, nil // systemctl exits with an error for most of these
	}
	return Disabled, err
}

// lingers reports whether linger is on for this user. It reads logind's own file, since `loginctl show-user` fails for
// a user who is not logged in.
func lingers() bool {
	me, err := user.Current()
	return err == nil && exists(filepath.Join("/var/lib/systemd/linger", me.Username))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
