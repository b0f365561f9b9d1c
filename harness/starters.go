package harness

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed starters
var starters embed.FS

// Starters are the personas that an empty workspace gets.
func Starters() []string { return []string{"partner", "pm"} }

// WriteStarter gives a workspace a definition and a harness for name: a ready
// one for the names in Starters, and an outline for any other. It keeps a file that exists.
func WriteStarter(workspace, name string) (Persona, error) {
	p := Persona{
		Name:       name,
		Harness:    filepath.Join(harnessDir, name+harnessSuffix),
		Definition: filepath.Join(definitionDir, name+".md"),
	}
	for path, suffix := range map[string]string{p.Harness: ".harness.md", p.Definition: ".definition.md"} {
		text, err := starters.ReadFile("starters/" + name + suffix)
		if err != nil {
			text, _ = starters.ReadFile("starters/outline" + suffix) // it is embedded
		}
		if err := writeNew(filepath.Join(workspace, path), bytes.ReplaceAll(text, []byte("{{name}}"), []byte(name))); err != nil {
			return p, err
		}
	}
	p.Description = Describe(workspace, Found{Persona: p}).Description
	return p, nil
}

// writeNew creates a file and the folders above it. It leaves a file that exists as it is.
func writeNew(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
