package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// The values in the status file. Claude Code documents none of the files read here.
const (
	statusIdle    = "idle"
	statusShell   = "shell" // idle, with a command in the background
	statusBusy    = "busy"
	statusWaiting = "waiting"
)

// statusFile is what a Claude Code process says of itself. Its fields are empty when there is none.
type statusFile struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}

func readStatus(session agent.Session) statusFile {
	var file statusFile
	readJSON(filepath.Join(settingsDir(session.Env), "sessions", strconv.Itoa(session.PID)+".json"), &file)
	return file
}

// readJSON leaves into as it is when the file is missing, half written or blocked. Like Claude Code, it skips a byte order mark.
func readJSON[T any](path string, into *T) {
	if data, err := config.Bounded("read", path, os.ReadFile); err == nil {
		_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into)
	}
}

func exists(path string) bool {
	_, err := config.Bounded("stat", path, os.Stat)
	return err == nil
}
