package gemini

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/config"
)

// idInFileName is how much of a conversation's id the names of its files have.
const idInFileName = 8

var notInProjectName = regexp.MustCompile(`[^a-z0-9]+`)

func projectsDir(env config.Variables) string {
	return filepath.Join(env[homeVariable], ".gemini", "tmp")
}

// FindConversation returns the conversation's files. There may be several, because a resume can add one.
func (Agent) FindConversation(env config.Variables, id string) (files []agent.StoredFile) {
	for _, match := range agent.Matches(projectsDir(env), "*/chats/session-*-"+id[:min(len(id), idInFileName)]+".json*") {
		path := filepath.Join(projectsDir(env), match)
		files = append(files, agent.StoredFile{Dir: filepath.Dir(path), Name: filepath.Base(path)})
	}
	return files
}

// ConversationDir returns the folder that Gemini, in a new home, gives to the first workspace with this base name.
func (Agent) ConversationDir(env config.Variables, workspace string) string {
	name := strings.Trim(notInProjectName.ReplaceAllString(strings.ToLower(filepath.Base(workspace)), "-"), "-")
	return filepath.Join(projectsDir(env), cmp.Or(name, "project"), "chats")
}
