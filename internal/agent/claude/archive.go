package claude

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/unicode/norm"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// FindConversation returns the transcript, and the folder with its subagents' transcripts and its long tool results.
// If several workspaces have a copy, the one that was written last counts.
func (Agent) FindConversation(env config.Variables, id string) []agent.StoredFile {
	projects := filepath.Join(settingsDir(env), "projects")
	var files []agent.StoredFile
	var newest time.Time
	for _, match := range agent.Matches(projects, "*/"+id+".jsonl") {
		path := filepath.Join(projects, match)
		if info, err := os.Stat(path); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
			files = []agent.StoredFile{{Dir: filepath.Dir(path), Name: id + ".jsonl"}, {Dir: filepath.Dir(path), Name: id}}
		}
	}
	return files
}

// ConversationDir returns the project folder, which Claude Code names after the workspace's path.
func (Agent) ConversationDir(env config.Variables, workspace string) string {
	return filepath.Join(settingsDir(env), "projects", slug(norm.NFC.String(workspace)))
}
