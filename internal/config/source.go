package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// Source is the text of pantheon.toml and secrets.env. Equal sources give equal configurations.
type Source struct {
	Path, Text               string
	SecretsPath, SecretsText string
	// PluginState is not set by Read. A caller that compares sources sets it from Config.PluginState, so that a change in
	// the Telegram plugin's files counts as a change of the source.
	PluginState string
}

// Load reads and checks both files.
func Load(path, secretsPath string, agents []Abilities) (*Config, error) {
	source, err := Read(path, secretsPath)
	if err != nil {
		return nil, err
	}
	return source.Parse(agents)
}

// Read reads both files. The secrets may be missing.
func Read(path, secretsPath string) (Source, error) {
	source := Source{Path: path, SecretsPath: secretsPath}
	var err error
	source.Text, err = ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return source, &Error{File: path, Text: "no such file: run `pantheon init` in your project"}
	}
	if err != nil {
		return source, err
	}
	source.SecretsText, err = ReadText(secretsPath)
	if errors.Is(err, fs.ErrNotExist) {
		return source, nil
	}
	return source, err
}

// ReadText reads a file as an editor may have saved it, with a BOM, as UTF-16 or with CRLF, and returns plain UTF-8
// with LF. The read has the time limit of Bounded, except from a pipe or a terminal, whose writer may be slow.
func ReadText(path string) (string, error) {
	if info, err := Bounded("stat", path, os.Stat); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 {
		return readText(path)
	}
	return Bounded("read", path, readText)
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", &Error{File: path, Text: "the file is over the limit of 1 MiB"}
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &Error{File: path, Text: err.Error()}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", &Error{path, i + 1, "this is not UTF-8 text: save the file as UTF-8"}
		}
	}
	return text, nil
}
