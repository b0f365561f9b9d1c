package switchboard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pantheon/internal/config"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

// ResolvePlace returns the place that a persona's bot is asked to post at. A service's bare name means its first owner's direct messages.
func (s *Switchboard) ResolvePlace(ctx context.Context, p config.Persona, text string) (place.Place, error) {
	to := place.Place{Service: place.Service(text)}
	if !slices.Contains(place.Services, to.Service) {
		var err error
		to, err = place.Parse(text)
		if err != nil {
			return to, err
		}
	}
	if bot, _ := p.Bot(to.Service); bot.Absent() {
		return to, fmt.Errorf("%s has no %s bot: make one with `pantheon %s setup %[1]s`", p.Name, to.Service.Title(), to.Service)
	}
	if to.Channel != "" {
		return to, nil
	}
	owners, err := s.OwnersPlace(ctx, p, to.Service)
	if err == nil && owners.Channel == "" {
		err = fmt.Errorf("%s has no owner to write to: run `pantheon pair`", to.Service.Title())
	}
	return owners, err
}

// CheckFile refuses a file that cannot be posted. A persona posts without approval,
// so if byPersona is true, the file must be one that the persona may also read without approval.
func CheckFile(h home.Home, p config.Persona, path string, byPersona bool) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s cannot be posted: %w", path, launch.Cause(err))
	case !info.Mode().IsRegular() || info.Size() == 0:
		return fmt.Errorf("%s cannot be posted: it is empty, or not a file", path)
	case info.Size() > message.MaxFileBytes:
		return fmt.Errorf("%s is over the limit of 100 MiB", path)
	case byPersona && !isOwnFile(h, p, path):
		return fmt.Errorf("%s is outside %s's folders: a persona posts files from its workspace, its dirs and its inbox", path, p.Name)
	}
	return nil
}

// isOwnFile reports whether a path is in a persona's inbox, workspace or dirs. The rest of Pantheon's home never
// counts, since it holds the secrets and may lie inside a workspace.
func isOwnFile(h home.Home, p config.Persona, path string) bool {
	if isInside(path, h.Persona(p.Name).Inbox()) {
		return true
	}
	if isInside(path, string(h)) {
		return false
	}
	return isInside(path, p.Workspace) || slices.ContainsFunc(p.Dirs, func(dir string) bool { return isInside(path, dir) })
}

// isInside reports whether path is below dir. It resolves symbolic links first, so that none can lead out of dir.
func isInside(path, dir string) bool {
	path, pathErr := filepath.EvalSymlinks(path)
	dir, dirErr := filepath.EvalSymlinks(dir)
	return pathErr == nil && dirErr == nil && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
