package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// document is pantheon.toml as written.
type document struct {
	Workspace      string             `toml:"workspace"`
	Timezone       string             `toml:"timezone"`
	TrustWorkspace bool               `toml:"trust_workspace"`
	Heartbeat      string             `toml:"heartbeat"`
	PingURL        string             `toml:"ping_url"`
	AlertDelay     string             `toml:"alert_delay"`
	KeepRecords    string             `toml:"keep_records"`
	KeepFiles      string             `toml:"keep_files"`
	WorkItem       string             `toml:"work_item_pattern"`
	Transcribe     []string           `toml:"transcribe"`
	Slack          chatSection        `toml:"slack"`
	Telegram       chatSection        `toml:"telegram"`
	Defaults       section            `toml:"defaults"`
	Personas       map[string]section `toml:"personas"`
}

// section holds a persona's keys. Nil means not written, so that a persona can
// set a default back to nothing.
type section struct {
	Harness         *string       `toml:"harness"`
	Definition      *string       `toml:"definition"`
	DisplayName     *string       `toml:"display_name"`
	Description     *string       `toml:"description"`
	InitPrompt      *string       `toml:"init_prompt"`
	Workspace       *string       `toml:"workspace"`
	Dirs            *[]string     `toml:"dirs"`
	Agent           *string       `toml:"agent"`
	Command         *string       `toml:"command"`
	Args            *[]string     `toml:"args"`
	Model           *string       `toml:"model"`
	PermissionMode  *string       `toml:"permission_mode"`
	Env             Variables     `toml:"env"`
	Secrets         *[]string     `toml:"secrets"`
	ReportTo        *string       `toml:"report_to"`
	SessionJobs     *string       `toml:"session_jobs"`
	ApprovalTimeout *string       `toml:"approval_timeout"`
	HangTimeout     *string       `toml:"hang_timeout"`
	MemoryLimit     *string       `toml:"memory_limit"`
	DailyTurns      *int          `toml:"daily_turns"`
	Conversation    *string       `toml:"conversation"`
	Memory          *bool         `toml:"memory"`
	AutoMemory      *string       `toml:"auto_memory"`
	AutoChannels    *[]id         `toml:"auto_channels"`
	Channels        *[]string     `toml:"channels"`
	Tools           toolsSection  `toml:"tools"`
	Jobs            *[]jobSection `toml:"jobs"`
}

// spot is where a key is written, and what kind of value it has.
type spot struct {
	key  []string
	line int
	kind unstable.Kind
}

type spots []spot

// line returns the first line that writes key or something below it, or 0.
func (p spots) line(key ...string) int {
	for _, at := range p {
		if len(at.key) >= len(key) && slices.Equal(at.key[:len(key)], key) {
			return at.line
		}
	}
	return 0
}

// decode never quotes the file in an error, since env values may be secret.
func decode(path, text string) (document, spots, error) {
	var doc document
	written := index([]byte(text))
	for _, at := range written {
		if problem := at.check(); problem != "" {
			return doc, nil, &Error{path, at.line, problem}
		}
	}
	err := toml.Unmarshal([]byte(text), &doc)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return doc, nil, &Error{path, line, strings.TrimPrefix(syntax.Error(), "toml: ") + syntaxHint(text, line)}
	}
	if err != nil {
		return doc, nil, &Error{File: path, Text: strings.TrimPrefix(err.Error(), "toml: ")}
	}
	return doc, written, nil
}

func syntaxHint(text string, line int) string {
	switch lines := strings.Split(text, "\n"); {
	case line < 1 || line > len(lines):
	case strings.ContainsAny(lines[line-1], "“”‘’"):
		return ` (the line has curly quotes: use straight ones, ")`
	case strings.ContainsAny(lines[line-1], "\u00a0\u3000\u200b"):
		return " (the line has a no-break or other special space: type its spaces again)"
	}
	return ` (a line reads: key = "text")`
}

// indexer lists the keys up to the first syntax error. An item of a list has its number as its key.
type indexer struct {
	parser unstable.Parser
	found  spots
	items  map[string]int // of each [[list]] so far
}

func index(text []byte) spots {
	x := indexer{items: map[string]int{}}
	var table []string
	for x.parser.Reset(text); x.parser.NextExpression() && len(x.found) < maxKeys; {
		if node := x.parser.Expression(); node.Kind == unstable.KeyValue {
			x.addValue(x.spotOf(table, node), node.Value())
		} else {
			table = x.addTable(x.spotOf(nil, node))
		}
	}
	return x.found
}

func (x *indexer) spotOf(prefix []string, node *unstable.Node) spot {
	at := spot{key: slices.Clone(prefix), kind: node.Kind}
	for parts := node.Key(); parts.Next(); {
		at.key = append(at.key, string(parts.Node().Data))
		at.line = x.parser.Shape(parts.Node().Raw).Start.Line
	}
	return at
}

func (x *indexer) addTable(at spot) []string {
	x.found = append(x.found, at)
	if at.kind != unstable.ArrayTable {
		return at.key
	}
	list := strings.Join(at.key, ".")
	x.items[list]++
	return x.addTable(at.item(x.items[list]-1, unstable.Table))
}

func (x *indexer) addValue(at spot, value *unstable.Node) {
	at.kind = value.Kind
	x.found = append(x.found, at)
	for i, children := 0, value.Children(); children.Next() && len(x.found) < maxKeys; i++ {
		if child := children.Node(); at.kind == unstable.InlineTable {
			x.addValue(x.spotOf(at.key, child), child.Value())
		} else {
			x.addValue(at.item(i, child.Kind), child)
		}
	}
}

func (at spot) item(i int, kind unstable.Kind) spot {
	return spot{append(slices.Clone(at.key), strconv.Itoa(i)), at.line, kind}
}

// maxKeys bounds the index, whose cost grows with the square of the file's length.
const maxKeys = 10_000

// check follows the key through the document's type, and says what is wrong with it.
func (at spot) check() string {
	shape := reflect.TypeFor[document]()
	for depth, part := range at.key {
		switch shape.Kind() {
		case reflect.Map, reflect.Slice:
			shape = shape.Elem()
		case reflect.Struct:
			i := slices.Index(keysOf(shape), part)
			if i < 0 {
				return unknownKey(at.key[:depth+1], keysOf(shape))
			}
			if shape = shape.Field(i).Type; shape.Kind() == reflect.Pointer {
				shape = shape.Elem()
			}
		default:
			return strings.Join(at.key[:depth], ".") + " is not a table"
		}
	}
	if kinds, wanted := expectation(shape); !slices.Contains(kinds, at.kind) {
		return strings.Join(at.key, ".") + " must be " + wanted
	}
	return ""
}

func expectation(shape reflect.Type) ([]unstable.Kind, string) {
	switch shape.Kind() {
	case reflect.String:
		if shape == reflect.TypeFor[id]() {
			return []unstable.Kind{unstable.String, unstable.Integer}, "an id: a number, or text in quotes"
		}
		return []unstable.Kind{unstable.String}, "text in quotes"
	case reflect.Int:
		return []unstable.Kind{unstable.Integer}, "a whole number, without quotes"
	case reflect.Bool:
		return []unstable.Kind{unstable.Bool}, "true or false, without quotes"
	case reflect.Slice:
		if shape.Elem().Kind() == reflect.Struct {
			return []unstable.Kind{unstable.Array, unstable.ArrayTable}, "a list of tables: write its name in [[double brackets]]"
		}
		return []unstable.Kind{unstable.Array}, `a list, such as ["one", "two"]`
	default:
		return []unstable.Kind{unstable.Table, unstable.InlineTable}, "a table, such as [name] or { key = \"text\" }"
	}
}

func keysOf(shape reflect.Type) []string {
	keys := make([]string, shape.NumField())
	for i := range keys {
		keys[i] = shape.Field(i).Tag.Get("toml")
	}
	return keys
}

func unknownKey(key, valid []string) string {
	name, full := key[len(key)-1], strings.Join(key, ".")
	switch {
	case slices.Contains(key[:len(key)-1], "jobs") && len(key) > 3:
	case slices.Contains(keysOf(reflect.TypeFor[document]()), name):
		return fmt.Sprintf("unknown key %s: %s belongs at the top of the file, before any [table]", full, name)
	case slices.Contains(keysOf(reflect.TypeFor[section]()), name):
		return fmt.Sprintf("unknown key %s: %s belongs under [defaults] or [personas.NAME]", full, name)
	case slices.Contains(keysOf(reflect.TypeFor[toolsSection]()), name):
		return fmt.Sprintf("unknown key %s: %s belongs under [personas.NAME.tools]", full, name)
	case slices.Contains(keysOf(reflect.TypeFor[chatSection]()), name):
		return fmt.Sprintf("unknown key %s: %s belongs under [slack] or [telegram]", full, name)
	}
	return fmt.Sprintf("unknown key %s: the nearest valid key is %q", full, nearest(name, valid))
}

func nearest(word string, valid []string) string {
	word = strings.ToLower(word[:min(len(word), 64)])
	return slices.MinFunc(valid, func(a, b string) int {
		return levenshtein.ComputeDistance(word, strings.ToLower(a)) - levenshtein.ComputeDistance(word, strings.ToLower(b))
	})
}
