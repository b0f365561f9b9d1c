package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/agent"
)

const eventSuffix = ".json"

// SpoolDir is the folder that keeps one persona's hook events until the watchdog has committed them.
type SpoolDir string

// Add stores an event. It does not sync: whatever loses the page cache also
// ends the agent, and the turn is then retried anyway.
func (d SpoolDir) Add(event agent.Event, at time.Time) error {
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	path := filepath.Join(string(d), eventID(at))
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(path))
	}
	return os.Rename(path, path+eventSuffix)
}

func eventID(at time.Time) string { return fmt.Sprintf("%020d-%d", at.UnixNano(), os.Getpid()) }

// List returns the ids of the waiting events, oldest first.
func (d SpoolDir) List() ([]string, error) {
	entries, err := os.ReadDir(string(d))
	var ids []string
	for _, entry := range entries {
		if id, whole := strings.CutSuffix(entry.Name(), eventSuffix); whole {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Read returns one event.
func (d SpoolDir) Read(id string) (agent.Event, error) {
	var event agent.Event
	data, err := os.ReadFile(filepath.Join(string(d), id+eventSuffix))
	if err != nil {
		return event, err
	}
	err = json.Unmarshal(data, &event)
	return event, err
}

// Remove deletes an event, if it is still there.
func (d SpoolDir) Remove(id string) error {
	return os.RemoveAll(filepath.Join(string(d), id+eventSuffix))
}
