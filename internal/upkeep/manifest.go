package upkeep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/home"
)

const (
	manifestName   = "backup.json"
	manifestFormat = 1
)

// manifest says where a backup comes from. Old backups must stay readable, so fields may only be added. A backup from
// the first release has no manifest.
type manifest struct {
	Format   int    `json:"format"`
	UserHome string `json:"user_home"`
	Home     string `json:"home"`
	// Conversations are by persona.
	Conversations map[string]carried `json:"conversations"`
}

// carried describes a persona's folder under conversations/.
type carried struct {
	Agent string `json:"agent"`
	// Dirs are the agent's folders that the files were taken from.
	Dirs []string `json:"dirs"`
}

// readManifest returns a zero manifest for a backup that has none.
func readManifest(dir string) (manifest, error) {
	var m manifest
	path := filepath.Join(dir, manifestName)
	err := readJSON(path, &m)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return m, nil
	case err != nil:
		return m, err
	case m.Format > manifestFormat:
		return m, fmt.Errorf("%s has format %d, and this Pantheon knows up to %d: install the newer version", path, m.Format, manifestFormat)
	case m.Format < 1 || !filepath.IsAbs(m.Home) || m.UserHome != "" && !filepath.IsAbs(m.UserHome):
		return m, fmt.Errorf("%s is damaged: it needs a format, and full paths as home and user_home", path)
	}
	folders, _ := os.ReadDir(conversationsOf(dir, "")) // there may be none
	for _, folder := range folders {
		if _, err := agents.Named(m.Conversations[folder.Name()].Agent); err != nil && folder.IsDir() {
			return m, fmt.Errorf("%s is damaged: it must name the agent of conversations/%s, and %w", path, folder.Name(), err)
		}
	}
	return m, nil
}

// readJSON reads a JSON file. It accepts the BOM or the line ends that an editor may have added between two machines.
func readJSON[T any](path string, into *T) error {
	text, err := config.ReadText(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// moves maps the backup's HOME and Pantheon home to those of this machine.
func (m manifest) moves(user string, h home.Home) home.Moves {
	moves := home.Moves{}
	if m.UserHome != "" {
		moves[filepath.Clean(m.UserHome)] = user
	}
	if m.Home != "" {
		moves[filepath.Clean(m.Home)] = string(h)
	}
	if rest, isInside := strings.CutPrefix(m.Home, filepath.Clean(m.UserHome)+"/"); isInside && filepath.Join(user, rest) != string(h) {
		moves["~/"+rest] = string(h)
	}
	return moves
}

var (
	inAgentsFolder = regexp.MustCompile(`^(/.+?)/\.(?:claude/projects|codex/sessions|pantheon/personas)/`)
	inUsualHome    = regexp.MustCompile(`^(/home/[^/]+|/Users/[^/]+|/root)(?:/|$)`)
)

// guessUserHome finds the HOME of a backup without a manifest, from where the agents wrote or else from a workspace that is gone.
func guessUserHome(transcripts []string, settings *config.Config) string {
	for _, path := range transcripts {
		if match := inAgentsFolder.FindStringSubmatch(path); match != nil {
			return match[1]
		}
	}
	for _, p := range settings.Personas {
		if match := inUsualHome.FindStringSubmatch(p.Workspace); match != nil && !exists(p.Workspace) {
			return match[1]
		}
	}
	return ""
}
