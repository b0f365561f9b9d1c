// Package home knows where everything lives in $PANTHEON_HOME, and the formats
// of the small files through which the watchdog, the runner and the hook talk.
package home

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"pantheon/internal/proc"
)

// The variables that tell a process which home, persona and launch it belongs to.
const (
	EnvHome    = "PANTHEON_HOME"
	EnvPersona = "PANTHEON_PERSONA"
	EnvLaunch  = "PANTHEON_LAUNCH"
)

// maxSocketDir leaves room for a socket's name within macOS's 103 bytes.
const maxSocketDir = 103 - len("/control.sock")

// Home is the absolute path of a Pantheon home.
type Home string

// Find returns $PANTHEON_HOME, or else ~/.pantheon.
func Find() (Home, error) {
	dir := os.Getenv(EnvHome)
	if dir == "" {
		dir = "~/.pantheon"
	}
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w: set HOME or %s", err, EnvHome)
		}
		dir = filepath.Join(user, rest)
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Create makes the home and its folders, for its owner alone.
func (h Home) Create() error {
	for _, dir := range []string{"logs", "bin", "personas"} {
		if err := os.MkdirAll(h.path(dir), 0o700); err != nil {
			return err
		}
	}
	return os.Chmod(string(h), 0o700)
}

func (h Home) path(name string) string { return filepath.Join(string(h), name) }

// Config is the path of pantheon.toml.
func (h Home) Config() string { return h.path("pantheon.toml") }

// Secrets is the path of secrets.env.
func (h Home) Secrets() string { return h.path("secrets.env") }

// Database is the path of the SQLite store.
func (h Home) Database() string { return h.path("pantheon.db") }

// Outgoing holds copies of the files that are yet to be posted.
func (h Home) Outgoing() string { return h.path("outgoing") }

// Agents holds the last good version of each agent.
func (h Home) Agents() string { return h.path("agents") }

// Router is the empty folder in which the router's agent runs.
func (h Home) Router() string { return h.path("router") }

// Watchdog names the process that last held the lock.
func (h Home) Watchdog() File[proc.ID] { return File[proc.ID](h.path("watchdog.json")) }

// PendingChange records a rename or a removal from its start until its last step is done.
func (h Home) PendingChange() File[Change] { return File[Change](h.path("change.json")) }

// HasPendingChange reports whether a rename or a removal has begun and has not ended.
func (h Home) HasPendingChange() bool {
	_, err := os.Stat(string(h.PendingChange()))
	return err == nil
}

// Lock is the file that the one watchdog holds.
func (h Home) Lock() string { return h.path("watchdog.lock") }

// Log is the watchdog's log.
func (h Home) Log() string { return h.path("logs/watchdog.log") }

// CrashLog is the file that takes the watchdog's standard error when no terminal does.
func (h Home) CrashLog() string { return h.path("logs/stderr.log") }

// TmuxConfig is the private tmux server's configuration.
func (h Home) TmuxConfig() string { return h.path("tmux.conf") }

// Binary is a link to the running watchdog's program. Panes and hooks call it,
// so they follow an upgrade.
func (h Home) Binary() string { return h.path("bin/pantheon") }

// ControlSocket is the address of the watchdog.
func (h Home) ControlSocket() string { return filepath.Join(h.socketDir(), "control.sock") }

// TmuxSocket is the address of the private tmux server.
func (h Home) TmuxSocket() string { return filepath.Join(h.socketDir(), "tmux.sock") }

// Tag is a short name that tells this home from others.
func (h Home) Tag() string {
	sum := sha256.Sum256([]byte(h))
	return hex.EncodeToString(sum[:6])
}

// socketDir is the home, or a short link to it. The link's place must not
// depend on TMPDIR, which differs between a shell and a service. A comma would
// cut the path short in $TMUX.
func (h Home) socketDir() string {
	if len(h) <= maxSocketDir && !strings.Contains(string(h), ",") {
		return string(h)
	}
	return fmt.Sprintf("/tmp/pantheon-%d/%s", os.Getuid(), h.Tag())
}

// LinkSockets makes the socket addresses work. The sockets themselves are in
// the home, so a cleaner that empties /tmp takes only the link.
func (h Home) LinkSockets() error {
	link := h.socketDir()
	if link == string(h) {
		return nil
	}
	dir := filepath.Dir(link)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !isPrivateDir(info) {
		return fmt.Errorf("%s is not a private folder of yours: remove it, or choose a shorter %s", dir, EnvHome)
	}
	if target, _ := os.Readlink(link); target == string(h) {
		return nil
	}
	return renameio.Symlink(string(h), link)
}

// isPrivateDir reports whether info is that of a folder, not a link, which only the current user can use.
func isPrivateDir(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid() && info.Mode() == fs.ModeDir|0o700
}

// Personas returns every persona that has a folder, configured or not.
func (h Home) Personas() []Folder {
	entries, _ := os.ReadDir(h.path("personas")) // the folder may not exist yet
	var folders []Folder
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, h.Persona(entry.Name()))
		}
	}
	return folders
}

// Persona returns a persona's folder.
func (h Home) Persona(name string) Folder { return Folder(h.path("personas/" + name)) }
