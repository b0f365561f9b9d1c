package claude

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/proc"
)

const (
	// A server's first log line takes up to logDelay to reach the disk, and up to slowLogDelay on a busy machine.
	logDelay     = 2 * time.Second
	slowLogDelay = 15 * time.Second
	logPrefix    = "mcp-logs-"
	// accountPrefix begins the name of a server that comes with the user's account.
	accountPrefix = "claude.ai "
	// childMark is in the environment of hooks and commands, and not in that of servers.
	childMark = "CLAUDE_CODE_CHILD_SESSION=1"
)

var failureCode = regexp.MustCompile(`^Connection failed[^(:]*\(([\w-]+)\)`)

// slug is Claude Code's name for a folder: a dash for each UTF-16 unit that is no ASCII letter or digit, and a hash for what is too long.
func slug(name string) string {
	const maxLength = 200
	var text []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(name)) {
		hash = hash*31 + int32(unit)
		if !isASCIIAlphanumeric(rune(unit)) {
			unit = '-'
		}
		text = append(text, byte(unit))
	}
	if len(text) > maxLength {
		return string(text[:maxLength]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
	}
	return string(text)
}

func isASCIIAlphanumeric(char rune) bool {
	return char <= unicode.MaxASCII && (unicode.IsLetter(char) || unicode.IsDigit(char))
}

// serverWatch follows the servers' logs, as no hook reports on them. Each process has one file for each server.
type serverWatch struct {
	expected  []agent.Configured
	logs      map[string]*serverLog // by the server's slug
	foreign   map[string]bool       // the files of other processes
	processes []proc.ID             // the agent's children that are servers
}

type serverLog struct {
	path   string
	offset int64
	state  agent.ServerState
	cause  string
	stdio  bool
	// listingAt is set from a connection until its tools have been listed.
	listingAt time.Time
	// retrying is true once the first connection has had a result.
	retrying bool
}

type logLine struct {
	Debug     string    `json:"debug"`
	Error     string    `json:"error"`
	Session   string    `json:"sessionId"`
	Timestamp time.Time `json:"timestamp"`
}

// WatchServers returns a watch on a session's server logs. It reads nothing before its first call of Servers.
func (Agent) WatchServers(expected []agent.Configured) agent.ServerWatch {
	return &serverWatch{expected: expected, logs: map[string]*serverLog{}, foreign: map[string]bool{}}
}

func (w *serverWatch) Servers(session agent.Session, now time.Time) (servers []agent.Server, more bool) {
	age := now.Sub(session.StartedAt)
	more = w.findLogs(session, age)
	connectedStdio := 0
	for _, log := range w.logs {
		log.read(now)
		if log.isConnectedStdio() {
			connectedStdio++
		}
	}
	suspectReason := w.suspectReason(session.PID, connectedStdio)
	for name, log := range w.logs {
		server := w.identify(name)
		server.State = log.state
		server.Cause = log.cause
		if log.isConnectedStdio() {
			server.SuspectReason = suspectReason
		}
		if log.state == agent.NeedsAuth {
			server.SignedIn = !slices.ContainsFunc(needingSignIn(session.Env), func(cached string) bool { return slug(cached) == name })
		}
		servers = append(servers, server)
	}
	servers = append(servers, w.serversWithoutLog(age)...)
	slices.SortFunc(servers, func(a, b agent.Server) int { return strings.Compare(a.Name, b.Name) })
	return servers, more
}

// findLogs looks for the logs that the watch does not follow yet. It reports whether more servers may appear.
func (w *serverWatch) findLogs(session agent.Session, age time.Duration) (more bool) {
	for _, parent := range logsDirs(session) {
		if w.findLogsIn(parent, session, age) {
			more = true
		}
	}
	return more
}

func (w *serverWatch) findLogsIn(parent string, session agent.Session, age time.Duration) (more bool) {
	entries, _ := os.ReadDir(parent) // none if no server has ever run here
	for _, entry := range entries {
		name, isLog := strings.CutPrefix(entry.Name(), logPrefix)
		if !isLog || w.logs[name] != nil {
			continue
		}
		w.findLog(name, filepath.Join(parent, entry.Name()), session)
		// An account's servers are in no file, and are known only from earlier sessions.
		if age < logDelay && strings.HasPrefix(name, slug(accountPrefix)) {
			more = true
		}
	}
	return more
}

// serversWithoutLog returns the expected servers that have written no log. They are pending at first.
// Later, the persona's own count as failed and the others are left out.
func (w *serverWatch) serversWithoutLog(age time.Duration) []agent.Server {
	var servers []agent.Server
	for _, expected := range w.expected {
		if w.logs[slug(expected.Name)] != nil {
			continue
		}
		switch {
		case age < slowLogDelay:
			servers = append(servers, agent.Server{Name: expected.Name, Source: expected.Source, State: agent.Pending})
		case expected.Source == agent.FromPersona:
			servers = append(servers, agent.Server{Name: expected.Name, Source: expected.Source, State: agent.Failed, Cause: "never started"})
		}
	}
	return servers
}

// logsDirs returns the folders that may have the session's logs. Claude Code names one after the workspace's path on disk.
func logsDirs(session agent.Session) (dirs []string) {
	cache := cmp.Or(session.Env["XDG_CACHE_HOME"], filepath.Join(session.Env["HOME"], ".cache"))
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(session.Env["HOME"], "Library", "Caches")
	}
	for _, workspace := range spellings(config.RealPath(session.Dir)) {
		dirs = append(dirs, filepath.Join(cache, "claude-cli-nodejs", slug(workspace)))
	}
	return dirs
}

// findLog looks for this process's log of one server. Older logs also have a resumed conversation's id, so the newest counts.
func (w *serverWatch) findLog(name, dir string, session agent.Session) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		path := filepath.Join(dir, entry.Name())
		if w.foreign[path] {
			continue
		}
		var first logLine
		readLines(path, 0, func(line logLine) bool {
			first = line
			return false
		})
		if first.Session == "" {
			continue // it is being written
		}
		ofThisSession := first.Session == session.FirstConversation || first.Session == session.Conversation
		if ofThisSession && !first.Timestamp.Before(session.LaunchedAt) {
			w.logs[name] = &serverLog{path: path, state: agent.Pending}
			return
		}
		w.foreign[path] = true
	}
}

// readLines passes each whole line after offset to visit, until visit returns false. It returns the offset after the last line read.
func readLines(path string, offset int64, visit func(logLine) bool) int64 {
	file, err := os.Open(path)
	if err != nil {
		return offset
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return offset
	}
	reader := bufio.NewReader(file)
	for {
		data, err := reader.ReadBytes('\n')
		if err != nil {
			return offset
		}
		offset += int64(len(data))
		var line logLine
		if err := json.Unmarshal(data, &line); err != nil {
			continue
		}
		if !visit(line) {
			return offset
		}
	}
}

func (l *serverLog) isConnectedStdio() bool { return l.stdio && l.state == agent.Connected }

// read applies the lines that were written since the last call.
func (l *serverLog) read(now time.Time) {
	l.offset = readLines(l.path, l.offset, func(line logLine) bool {
		l.apply(line.Debug+line.Error, line.Timestamp)
		return true
	})
	// Claude Code logs no line for "tools listed". apply relies on a line that usually follows the listing, so if that line
	// does not come, the server counts as connected after a delay.
	if !l.listingAt.IsZero() && now.Sub(l.listingAt) >= slowLogDelay {
		l.state = agent.Connected
		l.listingAt = time.Time{}
	}
}

// apply updates the state from one line. It goes by how the line begins, as a server's own words come later in a line.
// A server that is being tried again keeps its state until that has a result.
func (l *serverLog) apply(line string, at time.Time) {
	begins := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) })
	}
	switch {
	case begins("Successfully connected"):
		l.state = agent.Pending
		l.cause = ""
		l.stdio = strings.Contains(line, "stdio")
		l.retrying = true
		l.listingAt = at
	case begins("Channel notifications") && !l.listingAt.IsZero():
		l.state = agent.Connected
	case begins("Failed to fetch tools"):
		l.state = agent.Failed
		l.cause = "it lists no tools"
	case begins("Authentication required", "Skipping connection (cached needs-auth)"):
		l.state = agent.NeedsAuth
		l.cause = ""
		l.retrying = true
	case begins("Connection failed after"):
		l.state = agent.Failed
		l.cause = ""
		if match := failureCode.FindStringSubmatch(line); match != nil {
			l.cause = match[1]
		}
	case begins("Skipping connection"):
		l.state = agent.Failed
		l.cause = "skipped"
	case begins("Transient") && !l.retrying:
		l.state = agent.Pending
	case begins("Starting connection", "Closing transport") && l.state == agent.Connected:
		l.state = agent.Pending
	}
	if l.state != agent.Pending {
		l.listingAt = time.Time{}
	}
}

// suspectReason is not empty if the agent has fewer server processes than connected stdio servers.
// It counts processes because such a server leaves no line in its log when it dies.
func (w *serverWatch) suspectReason(pid, connected int) string {
	w.processes = slices.DeleteFunc(w.processes, func(id proc.ID) bool { return !id.Alive() })
	if len(w.processes) < connected {
		w.processes = proc.Children(pid, childMark)
	}
	if len(w.processes) >= connected {
		return ""
	}
	return fmt.Sprint(connected, w.processes)
}

// identify returns the name and source of the server with the given slug.
func (w *serverWatch) identify(name string) agent.Server {
	if i := slices.IndexFunc(w.expected, func(server agent.Configured) bool { return slug(server.Name) == name }); i >= 0 {
		return agent.Server{Name: w.expected[i].Name, Source: w.expected[i].Source}
	}
	if rest, ofAccount := strings.CutPrefix(name, slug(accountPrefix)); ofAccount {
		return agent.Server{Name: accountPrefix + strings.ReplaceAll(rest, "-", " "), Source: agent.FromUser}
	}
	if strings.HasPrefix(name, "plugin-") {
		return agent.Server{Name: strings.Replace(name, "-", ":", 2), Source: agent.FromPlugin}
	}
	return agent.Server{Name: name, Source: agent.FromPersona} // it came with an argument
}
