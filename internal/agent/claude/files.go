package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"

	"pantheon/internal/agent"
)

// The values in the status file. Claude Code documents none of the files read here.
const (
	statusIdle    = "idle"
	statusShell   = "shell" // idle, with a command in the background
	statusBusy    = "busy"
	statusWaiting = "waiting"
)

// readStatus returns "" when there is no status to be had.
func readStatus(session agent.Session) string {
	var file struct {
		Status string `json:"status"`
	}
	readJSON(filepath.Join(settingsDir(session.Env), "sessions", strconv.Itoa(session.PID)+".json"), &file)
	return file.Status
}

// readJSON leaves into as it is when the file is missing or half written.
func readJSON[T any](path string, into *T) {
	if data, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, into)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
