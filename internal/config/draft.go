package config

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Draft is pantheon.toml or secrets.env while it is edited. What no edit touches stays the same, byte for byte.
type Draft struct {
	Path string
	// text is UTF-8 with the file's own line ends.
	text     string
	encoding encoding.Encoding
}

// Drafts holds the drafts of pantheon.toml and secrets.env.
type Drafts struct{ Settings, Secrets *Draft }

// ReadDrafts reads both files, and refuses one with a syntax error. The secrets may be missing.
func ReadDrafts(path, secretsPath string) (Drafts, error) {
	source, err := Read(path, secretsPath)
	if err != nil {
		return Drafts{}, err
	}
	_, _, settingsErr := decode(path, source.Text)
	_, secretsErr := parseSecrets(secretsPath, source.SecretsText)
	if err := cmp.Or(settingsErr, secretsErr); err != nil {
		return Drafts{}, err
	}
	settings, settingsErr := readDraft(path)
	secrets, secretsErr := readDraft(secretsPath)
	return Drafts{settings, secrets}, cmp.Or(settingsErr, secretsErr)
}

func readDraft(path string) (*Draft, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	draft := &Draft{Path: path, encoding: encodingOf(data)}
	draft.text, err = draft.encoding.NewDecoder().String(string(data))
	return draft, err
}

// encodingOf returns the encoding that writes the same byte order mark as data has.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return unicode.UTF8
}

// Bytes returns the file's new content.
func (d *Draft) Bytes() []byte {
	data, _ := d.encoding.NewEncoder().Bytes([]byte(d.text)) // each of the encodings has all of Unicode
	return data
}

// Source returns what Read would, once both drafts are saved.
func (d Drafts) Source() Source {
	lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	return Source{
		Path:        d.Settings.Path,
		Text:        lineEnds.Replace(d.Settings.text),
		SecretsPath: d.Secrets.Path,
		SecretsText: lineEnds.Replace(d.Secrets.text),
	}
}

// parsable returns the text with a line feed for each lone carriage return. An offset means the same in both.
func (d *Draft) parsable() string {
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(d.text)
}

// span is the part of a draft's text from one offset up to another.
type span struct{ start, end int }

// edit replaces a span.
type edit struct {
	span
	text string
}

// apply makes the edits in the draft's text. Overlapping deletions are allowed, and remove everything that any of them covers.
func (d *Draft) apply(edits []edit) {
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	var edited strings.Builder
	done := 0
	for _, e := range edits {
		edited.WriteString(d.text[done:max(done, e.start)] + e.text)
		done = max(done, e.end)
	}
	d.text = edited.String() + d.text[done:]
}
