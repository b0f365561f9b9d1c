package launch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"pantheon/internal/config"
	"pantheon/internal/home"
)

// Lack is the error for something that a persona's launch needs and does not have.
type Lack struct {
	// Problem is a sentence about the persona, without its full stop.
	Problem string
	// Remedy ends with a key of the configuration, so that " in pantheon.toml" can follow.
	Remedy string
}

func (l Lack) Error() string { return l.Problem + ". " + l.Remedy }

// Explain returns the problem and the remedy of an error of this package. The remedy names the configuration's file.
func Explain(err error, h home.Home) (problem, remedy string) {
	if lack, ok := errors.AsType[Lack](err); ok {
		return lack.Problem, lack.Remedy + " in " + h.Config() + "."
	}
	return err.Error(), ""
}

// Executable returns the program that a persona's next launch would start, which may be a kept version.
func Executable(h home.Home, p config.Persona, searchPath string) (string, error) {
	if spec, _ := h.Persona(p.Name).Spec().Read(); spec.Kept.Path != "" && spec.Agent == p.Agent {
		return spec.Executable(), nil
	}
	return FindProgram(p.Command, searchPath)
}

// MarkdownVersion returns a digest of the persona's init prompt and Markdown. It changes with their text, and not with a file's date.
func MarkdownVersion(p config.Persona) (string, error) {
	const maxBytes = 1 << 20
	all := []byte(p.InitPrompt)
	type setting struct{ key, path string }
	files := []setting{{"harness", p.Harness}, {"definition", p.Definition}}
	for _, path := range p.MoreHarness {
		files = append(files, setting{"harness", path})
	}
	for _, file := range files {
		if file.path == "" {
			continue
		}
		text, err := ReadStart(file.path, maxBytes)
		if err != nil {
			return "", Lack{
				Problem: fmt.Sprintf("its %s %s cannot be read (%v)", file.key, file.path, Cause(err)),
				Remedy:  remedyFor(err, "Create that file", file.key),
			}
		}
		all = fmt.Appendf(all, "\x00%s\x00%s", file.path, text)
	}
	return Digest(all), nil
}

// remedyFor returns a Lack's remedy for a file or folder that cannot be read. usual is the advice to give, unless the
// operating system has blocked or denied the read.
func remedyFor(err error, usual, key string) string {
	switch {
	case errors.Is(err, config.ErrBlocked):
		usual = "Answer the privacy prompt on the screen if this is a Mac, and check its disk or mount. Otherwise move it"
	case errors.Is(err, syscall.EPERM):
		usual = "Move it out of the folders that macOS guards, such as Documents, iCloud and /Volumes"
	default:
		return usual + ", or correct `" + key + "`"
	}
	return usual + ", and correct `" + key + "`"
}

// ReadStart reads the start of a regular file. It gives up on a read that blocks.
func ReadStart(path string, limit int64) ([]byte, error) {
	return config.Bounded("read", path, func(path string) ([]byte, error) { return readStart(path, limit) })
}

func readStart(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// FindProgram searches the persona's PATH for a command. It does not resolve a link, so that the next launch follows an update.
func FindProgram(command, path string) (string, error) {
	if strings.Contains(command, "/") {
		if _, err := exec.LookPath(command); err != nil {
			return "", Lack{Problem: fmt.Sprintf("its program %s cannot be run (%v)", command, Cause(err)), Remedy: "Install it, or correct `command`"}
		}
		return command, nil
	}
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue // joined with ".", the command would be a bare name, which package exec looks for on this process's PATH
		}
		if program, err := exec.LookPath(filepath.Join(dir, command)); err == nil {
			return program, nil
		}
	}
	return "", Lack{
		Problem: fmt.Sprintf("its program %q was not found on the watchdog's PATH (%s)", command, path),
		Remedy:  "Install it, or give its full path as `command`",
	}
}

// CheckFolders refuses a folder that cannot be opened, and names the key that gave it.
func CheckFolders(key string, dirs ...string) error {
	for _, dir := range dirs {
		if _, err := config.Bounded("stat", dir+"/.", os.Stat); err != nil {
			return Lack{Problem: fmt.Sprintf("its folder %s cannot be opened (%v)", dir, Cause(err)), Remedy: remedyFor(err, "Create it", key)}
		}
	}
	return nil
}

// Cause drops the path from an error, for a text that has named it already.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if execErr, ok := errors.AsType[*exec.Error](err); ok {
		return execErr.Err
	}
	return err
}
