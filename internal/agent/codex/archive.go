package codex

import (
	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// FindConversation returns the rollout, which lies in a folder for the day on which it began.
func (a Agent) FindConversation(env config.Variables, id string) (files []agent.StoredFile) {
	dir := a.ConversationDir(env, "")
	for _, name := range agent.Matches(dir, "*/*/*/rollout-*"+id+"*") {
		files = append(files, agent.StoredFile{Dir: dir, Name: name})
	}
	return files
}

// ConversationDir returns Codex's folder of sessions, which all workspaces share.
func (Agent) ConversationDir(env config.Variables, _ string) string { return pathOf(env, "sessions") }
