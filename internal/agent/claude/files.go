package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/agent"
)

// The values in the status file. Claude Code documents none of the files read here.
const (
	statusIdle    = "idle"
	statusShell   = "shell" // idle, with a command in the background
	statusBusy    = "busy"
	statusWaiting = "waiting"
)

// logDelay is how long after the start a server's first log line may take to reach the disk.
const logDelay = 2 * time.Second

var (
	notInSlug = regexp.MustCompile(`[^a-zA-Z0-9]`)
	settled   = regexp.MustCompile(`(?i)successfully connected|connection failed|authentication required|skipping connection|"error":`)
)

// readStatus returns "" when there is no status to be had.
func readStatus(session agent.Session) string {
	dir := cmp.Or(session.Env["CLAUDE_CONFIG_DIR"], filepath.Join(session.Env["HOME"], ".claude"))
	var file struct {
		Status string `json:"status"`
	}
	readJSON(filepath.Join(dir, "sessions", strconv.Itoa(session.PID)+".json"), &file)
	return file.Status
}

// readJSON leaves into as it is when the file is missing or half written.
func readJSON[T any](path string, into *T) {
	if data, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, into)
	}
}

// slowLogDelay is logDelay on a busy machine. It is waited out only if every configured server is switched off.
const slowLogDelay = 15 * time.Second

// Connecting reads the servers' logs, as no hook reports on them.
func (Agent) Connecting(session agent.Session, now time.Time) bool {
	servers := serverLogs(session)
	if now.Sub(session.StartedAt) < logDelay {
		return len(servers) > 0 || configuresServers(session)
	}
	var logs [][]byte
	for _, dir := range servers {
		logs = append(logs, sessionLogs(dir, session)...)
	}
	if len(logs) == 0 {
		return now.Sub(session.StartedAt) < slowLogDelay && configuresServers(session)
	}
	return slices.ContainsFunc(logs, func(log []byte) bool { return !settled.Match(log) })
}

// serverLogs lists one folder for each server that was ever started in the workspace.
func serverLogs(session agent.Session) []string {
	cache := cmp.Or(session.Env["XDG_CACHE_HOME"], filepath.Join(session.Env["HOME"], ".cache"))
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(session.Env["HOME"], "Library", "Caches")
	}
	workspace, _ := filepath.EvalSymlinks(session.Dir)
	parent := filepath.Join(cache, "claude-cli-nodejs", notInSlug.ReplaceAllString(workspace, "-"))
	entries, _ := os.ReadDir(parent)
	var dirs []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "mcp-logs-") {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

func configuresServers(session agent.Session) bool {
	type scope struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	var project scope
	var user struct {
		scope
		Projects map[string]scope `json:"projects"`
	}
	readJSON(filepath.Join(session.Dir, ".mcp.json"), &project)
	readJSON(filepath.Join(cmp.Or(session.Env["CLAUDE_CONFIG_DIR"], session.Env["HOME"]), ".claude.json"), &user)
	return len(project.Servers)+len(user.Servers)+len(user.Projects[session.Dir].Servers) > 0 ||
		slices.ContainsFunc(session.Args, func(arg string) bool { return strings.HasPrefix(arg, "--mcp-config") })
}

// sessionLogs returns this session's logs of one server.
func sessionLogs(dir string, session agent.Session) (logs [][]byte) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || info.ModTime().Before(session.StartedAt.Add(-slowLogDelay)) {
			continue
		}
		if log, _ := os.ReadFile(filepath.Join(dir, entry.Name())); bytes.Contains(log, []byte(session.Conversation)) {
			logs = append(logs, log)
		}
	}
	return logs
}
