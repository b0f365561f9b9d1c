package launchagents

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"

	"pantheon/internal/launch"
)

// systemd ends a unit's whole cgroup when it stops, so tmux has a unit of its own.
type systemd struct{ dir, watchdog, tmux string }

var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`, "\r", `\r`, "\t", `\t`)

func newSystemd(user, name string) systemd {
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config")), "systemd", "user")
	return systemd{dir: dir, watchdog: name + ".service", tmux: name + "-tmux.service"}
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
	quoted, _ := strconv.QuotedPrefix(command) // a damaged file runs nothing
	program, _ := strconv.Unquote(quoted)
	return strings.ReplaceAll(program, "%%", "%")
}

func systemctl(ctx context.Context, args ...string) error {
	if err := run(ctx, append([]string{"systemctl", "--user"}, args...)...); err != nil {
		return fmt.Errorf("%w: this needs a login with a systemd user manager; without one, have your own supervisor run `pantheon watchdog`", err)
	}
	return nil
}

func (s systemd) enable(ctx context.Context) error {
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	return systemctl(ctx, "enable", s.watchdog)
}

func (s systemd) disable(ctx context.Context) error { return systemctl(ctx, "disable", s.watchdog) }

func (s systemd) start(ctx context.Context) error { return systemctl(ctx, "start", s.watchdog) }

func (s systemd) stopWatchdog(ctx context.Context) error { return systemctl(ctx, "stop", s.watchdog) }

func (s systemd) stopTmux(ctx context.Context) error { return systemctl(ctx, "stop", s.tmux) }
