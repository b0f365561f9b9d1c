package claude

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"pantheon/internal/agent"
)

var largeWindow = regexp.MustCompile(`\[1m\]|(opus|sonnet)-[5-9]`)

type transcriptEntry struct {
	At      time.Time `json:"timestamp"`
	Message struct {
		ID, Model string
		Usage     struct {
			Input   int `json:"input_tokens"`
			Written int `json:"cache_creation_input_tokens"`
			Cached  int `json:"cache_read_input_tokens"`
			Output  int `json:"output_tokens"`
		}
	}
}

// Transcripts puts the conversation's own first, and then its subagents'.
func (Agent) Transcripts(transcript string) []string {
	dir := filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
	entries, _ := os.ReadDir(dir) // none without subagents
	paths := []string{transcript}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Spent counts a reply once, although each of its blocks has a line with its usage.
func (Agent) Spent(path string, from agent.Bookmark) (replies []agent.Spending, next agent.Bookmark) {
	file, err := os.Open(path)
	if err != nil {
		return nil, from
	}
	defer file.Close()
	if _, err := file.Seek(from.Offset, io.SeekStart); err != nil {
		return nil, from
	}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return replies, from
		}
		from.Offset += int64(len(line))
		var entry transcriptEntry
		_ = json.Unmarshal(line, &entry) // most lines are no reply
		m := entry.Message
		if tokens := m.Usage.Input + m.Usage.Written + m.Usage.Cached + m.Usage.Output; tokens > 0 && m.ID != from.Reply {
			window := 200_000
			if largeWindow.MatchString(m.Model) || tokens > window {
				window = 1_000_000
			}
			replies, from.Reply = append(replies, agent.Spending{At: entry.At, Tokens: tokens, Window: window}), m.ID
		}
	}
}
