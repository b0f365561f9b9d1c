package setup

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/config"
	"pantheon/internal/home"
)

// setLine writes a line "key = value" into a table of the configuration, replacing any line that sets the same key. It writes
// nothing if the result would not be a valid configuration.
func setLine(source config.Source, table, line string) error {
	key, _, _ := strings.Cut(line, " ")
	header := regexp.MustCompile(`^\s*\[\s*` + regexp.QuoteMeta(table) + `\s*\]`)
	assignment := regexp.MustCompile(`^\s*` + key + `\s*=`)
	lines := strings.Split(strings.TrimSuffix(source.Text, "\n"), "\n")
	start := slices.IndexFunc(lines, header.MatchString) + 1
	if start == 0 {
		lines = append(lines, "", "["+table+"]")
		start = len(lines)
	}
	at := slices.IndexFunc(lines[start:], func(l string) bool { return assignment.MatchString(l) || strings.HasPrefix(strings.TrimSpace(l), "[") })
	if at >= 0 && assignment.MatchString(lines[start+at]) {
		lines[start+at] = line
	} else {
		lines = slices.Insert(lines, start, line)
	}
	source.Text = strings.Join(lines, "\n") + "\n"
	if _, err := source.Parse(agents.Abilities()); err != nil {
		return errors.New("the table is written in a way that cannot be edited by line")
	}
	return replaceFile(source.Path, source.Text)
}

// replaceFile rewrites a file and keeps its line ends. It follows a link, which may lead into someone's dotfiles.
func replaceFile(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if before, _ := os.ReadFile(path); bytes.Contains(before, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return home.WriteFile(path, []byte(text))
}
