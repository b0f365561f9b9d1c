package claude

import (
	"embed"
	"io/fs"
	"path/filepath"
	"strings"

	"pantheon/internal/agent"
)

const (
	modFlag = "--plugin-dir"
	// modSocketVariable tells the mod where the watchdog is. Only a process that was launched with the mod has it.
	modSocketVariable = "PANTHEON_MOD_SOCKET"
	modFolder         = "mod"
)

// hooksOfMod reach Pantheon through the mod. As command hooks they would start a process on the path of every message.
var hooksOfMod = []string{"UserPromptSubmit", "Stop", "StopFailure"}

//go:embed mod/.claude-plugin/plugin.json mod/hooks
var modSource embed.FS

// modFiles returns the mod's files as they belong in a persona's folder.
func modFiles(folder string) ([]agent.File, error) {
	var files []agent.File
	err := fs.WalkDir(modSource, modFolder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := modSource.ReadFile(path)
		files = append(files, agent.File{Path: filepath.Join(folder, path), Content: content})
		return err
	})
	return files, err
}

// IsReadyForMod is false while a background subagent runs, because only the screen tells that from a turn.
func (Agent) IsReadyForMod(session agent.Session) bool {
	status := readStatus(session).Status
	return (status == statusIdle || status == statusShell) && hooksOff(session.Dir, session.Env) == ""
}

// RejectsMod recognises a managed setting that forbids the flag, and a version that does not know it.
func (Agent) RejectsMod(output string) bool { return strings.Contains(output, modFlag) }
