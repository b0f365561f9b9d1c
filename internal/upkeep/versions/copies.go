package versions

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"pantheon/internal/home"
	"pantheon/internal/launch"
)

var errReplaced = errors.New("the program was replaced while it was being kept")

// versionFolder names the folder that holds the copy of one version.
func versionFolder(version string) string { return "v" + url.PathEscape(version) }

// keep puts a build of a program into dir, and returns its path within dir.
// That path ends with the whole original one, from which Claude Code tells how it was installed and so how to update itself.
func keep(program, dir string, build Build) (string, error) {
	source, err := filepath.EvalSymlinks(program)
	if err != nil {
		return "", errReplaced
	}
	kept := filepath.Join(versionFolder(build.Version), source)
	target := filepath.Join(dir, kept)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	fresh := target + ".new"
	_ = os.Remove(fresh) // a crash may have left one
	defer func() { _ = os.Remove(fresh) }()
	// A hard link takes no space, and survives an update, because installers replace a program by renaming. A script is
	// copied instead, since an editor overwrites it in place.
	if isScript(source) || os.Link(source, fresh) != nil {
		if err := copyProgram(source, fresh); err != nil {
			return "", fmt.Errorf("keep a copy of %s: %w", program, err)
		}
	}
	if home.StampOf(program) != build.Stamp {
		return "", errReplaced
	}
	if err := os.Rename(fresh, target); err != nil {
		return "", err
	}
	return kept, nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)), renameio.WithPermissions(0o700))
	if err != nil {
		return err
	}
	defer func() { _ = target.Cleanup() }()
	if _, err := io.Copy(target, source); err != nil {
		return err
	}
	return target.CloseAtomicallyReplace()
}

func isScript(path string) bool {
	start, _ := launch.ReadStart(path, 2) // a file that cannot be read does not run either
	return string(start) == "#!"
}

// fileStamp changes when a file is written, and not when its folder is moved.
func fileStamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

// removeCopies removes each version in dir except those wanted. A running Claude Code executes its own file again, so
// the versions in use must be among those.
func removeCopies(dir string, wanted []string) error {
	entries, _ := os.ReadDir(dir) // there are none before the first version is kept
	var errs []error
	for _, entry := range entries {
		isWanted := func(version string) bool { return versionFolder(version) == entry.Name() }
		if entry.IsDir() && !slices.ContainsFunc(wanted, isWanted) {
			errs = append(errs, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}
