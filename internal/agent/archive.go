package agent

import (
	"io/fs"
	"os"

	"pantheon/internal/config"
)

// Archive is the part of an agent that knows where conversations are kept, so that a backup can carry them.
type Archive interface {
	// FindConversation returns the files and folders of one conversation. They never include a login.
	FindConversation(env config.Variables, id string) []StoredFile
	// ConversationDir returns the Dir in which the agent looks for a workspace's conversations. The workspace's path has no links.
	ConversationDir(env config.Variables, workspace string) string
}

// StoredFile is a file or a folder of a conversation. Name is its path within Dir, and stays the same on another machine.
type StoredFile struct{ Dir, Name string }

// Matches returns the paths within dir that match a pattern. The name of dir itself may have any characters.
func Matches(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // a malformed pattern matches nothing
	return paths
}
