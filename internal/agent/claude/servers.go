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
		if hash = hash*31 + int32(unit); unit > unicode.MaxASCII || !unicode.IsLetter(rune(unit)) && !unicode.IsDigit(rune(unit)) {
			unit = '-'
		}
		text = append(text, byte(unit))
	}
	if len(text) > maxLength {
		return string(text[:maxLength]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
	}
	return string(text)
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

// WatchServers reads nothing yet.
func (Agent) WatchServers(expected []agent.Configured) agent.ServerWatch {
	return &serverWatch{expected: expected, logs: map[string]*serverLog{}, foreign: map[string]bool{}}
}

func (w *serverWatch) Servers(session agent.Session, now time.Time) (servers []agent.Server, more bool) {
	age, parent := now.Sub(session.StartedAt), logsDir(session)
	entries, _ := os.ReadDir(parent) // none if no server has ever run here
	for _, entry := range entries {
		name, isLog := strings.CutPrefix(entry.Name(), logPrefix)
		if isLog && w.logs[name] == nil {
			w.find(name, filepath.Join(parent, entry.Name()), session)
			// An account's servers are in no file, and are known only from earlier sessions.
			more = more || age < logDelay && strings.HasPrefix(name, slug(accountPrefix))
		}
	}
	stdio := 0
	for _, log := range w.logs {
		if log.read(now); log.stdio && log.state == agent.Connected {
			stdio++
		}
	}
	doubt := w.doubt(session.PID, stdio)
	for name, log := range w.logs {
		server := w.identify(name)
		if server.State, server.Cause = log.state, log.cause; log.stdio && log.state == agent.Connected {
			server.SuspectReason = doubt
		}
		server.SignedIn = log.state == agent.NeedsAuth &&
			!slices.ContainsFunc(needingSignIn(session.Env), func(cached string) bool { return slug(cached) == name })
		servers = append(servers, server)
	}
	for _, expected := range w.expected {
		switch {
		case w.logs[slug(expected.Name)] != nil:
		case age < slowLogDelay:
			servers = append(servers, agent.Server{Name: expected.Name, Source: expected.Source, State: agent.Pending})
		case expected.Source == agent.FromPersona:
			servers = append(servers, agent.Server{Name: expected.Name, Source: expected.Source, State: agent.Failed, Cause: "never started"})
		}
	}
	slices.SortFunc(servers, func(a, b agent.Server) int { return strings.Compare(a.Name, b.Name) })
	return servers, more
}

func logsDir(session agent.Session) string {
	cache := cmp.Or(session.Env["XDG_CACHE_HOME"], filepath.Join(session.Env["HOME"], ".cache"))
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(session.Env["HOME"], "Library", "Caches")
	}
	workspace, _ := filepath.EvalSymlinks(session.Dir)
	return filepath.Join(cache, "claude-cli-nodejs", slug(workspace))
}

// find looks for this process's file. A resumed conversation's id is in older ones too, so the newest counts.
func (w *serverWatch) find(name, dir string, session agent.Session) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		path := filepath.Join(dir, entry.Name())
		if w.foreign[path] {
			continue
		}
		var first logLine
		readLines(path, 0, func(line logLine) bool { first = line; return false })
		if first.Session == "" {
			continue // it is being written
		}
		if !first.Timestamp.Before(session.LaunchedAt) && slices.Contains([]string{session.FirstConversation, session.Conversation}, first.Session) {
			w.logs[name] = &serverLog{path: path, state: agent.Pending}
			return
		}
		w.foreign[path] = true
	}
}

// readLines returns the offset after the last whole line.
func readLines(path string, offset int64, take func(logLine) bool) int64 {
	file, err := os.Open(path)
	if err != nil {
		return offset
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return offset
	}
	for reader := bufio.NewReader(file); ; {
		data, err := reader.ReadBytes('\n')
		if err != nil {
			return offset
		}
		offset += int64(len(data))
		if line := (logLine{}); json.Unmarshal(data, &line) == nil && !take(line) {
			return offset
		}
	}
}

func (l *serverLog) read(now time.Time) {
	l.offset = readLines(l.path, l.offset, func(line logLine) bool { l.apply(line.Debug+line.Error, line.Timestamp); return true })
	// No line is meant to say that the tools are listed, so the one that follows may be missing.
	if !l.listingAt.IsZero() && now.Sub(l.listingAt) >= slowLogDelay {
		l.state, l.listingAt = agent.Connected, time.Time{}
	}
}

// apply goes by how a line begins, as a server's own words come later in a line.
// A server that is being tried again keeps its state until that has a result.
func (l *serverLog) apply(line string, at time.Time) {
	begins := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) })
	}
	switch {
	case begins("Successfully connected"):
		l.state, l.cause, l.stdio, l.retrying = agent.Pending, "", strings.Contains(line, "stdio"), true
		l.listingAt = at
	case begins("Channel notifications") && !l.listingAt.IsZero():
		l.state = agent.Connected
	case begins("Failed to fetch tools"):
		l.state, l.cause = agent.Failed, "it lists no tools"
	case begins("Authentication required", "Skipping connection (cached needs-auth)"):
		l.state, l.cause, l.retrying = agent.NeedsAuth, "", true
	case begins("Connection failed after"):
		if l.state, l.cause = agent.Failed, ""; failureCode.MatchString(line) {
			l.cause = failureCode.FindStringSubmatch(line)[1]
		}
	case begins("Skipping connection"):
		l.state, l.cause = agent.Failed, "skipped"
	case begins("Transient") && !l.retrying:
		l.state = agent.Pending
	case begins("Starting connection", "Closing transport") && l.state == agent.Connected:
		l.state = agent.Pending
	}
	if l.state != agent.Pending {
		l.listingAt = time.Time{}
	}
}

// doubt counts processes, since a server that is a program leaves no line when it dies.
func (w *serverWatch) doubt(pid, connected int) string {
	if w.processes = slices.DeleteFunc(w.processes, func(id proc.ID) bool { return !id.Alive() }); len(w.processes) < connected {
		w.processes = proc.Children(pid, childMark)
	}
	if len(w.processes) >= connected {
		return ""
	}
	return fmt.Sprint(connected, w.processes)
}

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
