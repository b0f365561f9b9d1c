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
	UsageReserve   int                `toml:"usage_reserve"`
	KeepAwake      *bool              `toml:"keep_awake"`
	QuietHours     string             `toml:"quiet_hours"`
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
	Harness         oneOrMore         `toml:"harness"`
	Definition      *string           `toml:"definition"`
	DisplayName     *string           `toml:"display_name"`
	Description     *string           `toml:"description"`
	InitPrompt      *string           `toml:"init_prompt"`
	Workspace       *string           `toml:"workspace"`
	Dirs            *[]string         `toml:"dirs"`
	Agent           *string           `toml:"agent"`
	Command         *string           `toml:"command"`
	Args            *[]string         `toml:"args"`
	Model           *string           `toml:"model"`
	PermissionMode  *string           `toml:"permission_mode"`
	Env             Variables         `toml:"env"`
	Secrets         *[]string         `toml:"secrets"`
	ReportTo        *string           `toml:"report_to"`
	SessionJobs     *string           `toml:"session_jobs"`
	ApprovalTimeout *string           `toml:"approval_timeout"`
	HangTimeout     *string           `toml:"hang_timeout"`
	MemoryLimit     *string           `toml:"memory_limit"`
	DailyTurns      *int              `toml:"daily_turns"`
	Conversation    *string           `toml:"conversation"`
	Memory          *bool             `toml:"memory"`
	AutoMemory      *string           `toml:"auto_memory"`
	Delivery        *string           `toml:"delivery"`
	WhileBusy       *string           `toml:"while_busy"`
	Progress        *bool             `toml:"progress"`
	Commands        map[string]string `toml:"commands"`
	AutoChannels    *[]id             `toml:"auto_channels"`
	Channels        *[]string         `toml:"channels"`
	Tools           toolsSection      `toml:"tools"`
	Jobs            *[]jobSection     `toml:"jobs"`
}

// oneOrMore is a string or a list of strings; decode refuses anything else. It is nil if the key is not written.
type oneOrMore any

// textsOf returns a value's strings, without the empty ones.
func textsOf(value oneOrMore) (texts []string) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if text, _ := item.(string); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// keyPosition says where a key is written, and what kind of value it has.
type keyPosition struct {
	key  []string
	line int
	kind unstable.Kind
}

type keyPositions []keyPosition

// line returns the first line that writes key or something below it, or 0.
func (p keyPositions) line(key ...string) int {
	for _, pos := range p {
		if len(pos.key) >= len(key) && slices.Equal(pos.key[:len(key)], key) {
			return pos.line
		}
	}
	return 0
}

// decode parses pantheon.toml and indexes its keys. Its errors never quote the file, since env values may be secret.
func decode(path, text string) (document, keyPositions, error) {
	var doc document
	positions := index([]byte(text))
	for _, pos := range positions {
		if problem := pos.check(); problem != "" {
			return doc, nil, &Error{path, pos.line, problem}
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
	return doc, positions, nil
}

func syntaxHint(text string, line int) string {
	const general = ` (a line reads: key = "text")`
	lines := strings.Split(text, "\n")
	switch {
	case line < 1 || line > len(lines):
		return general
	case strings.ContainsAny(lines[line-1], "“”‘’"):
		return ` (the line has curly quotes: use straight ones, ")`
	case strings.ContainsAny(lines[line-1], "\u00a0\u3000\u200b"):
		return " (the line has a no-break or other special space: type its spaces again)"
	}
	return general
}

// indexer lists the keys up to the first syntax error. An item of a list has its number as its key.
type indexer struct {
	parser unstable.Parser
	found  keyPositions
	items  map[string]int // of each [[list]] so far
}

func index(text []byte) keyPositions {
	x := indexer{items: map[string]int{}}
	var table []string
	x.parser.Reset(text)
	for x.parser.NextExpression() && len(x.found) < maxKeys {
		if node := x.parser.Expression(); node.Kind == unstable.KeyValue {
			x.addValue(x.positionOf(table, node), node.Value())
		} else {
			table = x.addTable(x.positionOf(nil, node))
		}
	}
	return x.found
}

func (x *indexer) positionOf(prefix []string, node *unstable.Node) keyPosition {
	pos := keyPosition{key: slices.Clone(prefix), kind: node.Kind}
	for parts := node.Key(); parts.Next(); {
		pos.key = append(pos.key, string(parts.Node().Data))
		pos.line = x.parser.Shape(parts.Node().Raw).Start.Line
	}
	return pos
}

func (x *indexer) addTable(pos keyPosition) []string {
	x.found = append(x.found, pos)
	if pos.kind != unstable.ArrayTable {
		return pos.key
	}
	list := strings.Join(pos.key, ".")
	x.items[list]++
	return x.addTable(pos.item(x.items[list]-1, unstable.Table))
}

func (x *indexer) addValue(pos keyPosition, value *unstable.Node) {
	pos.kind = value.Kind
	x.found = append(x.found, pos)
	for i, children := 0, value.Children(); children.Next() && len(x.found) < maxKeys; i++ {
		if child := children.Node(); pos.kind == unstable.InlineTable {
			x.addValue(x.positionOf(pos.key, child), child.Value())
		} else {
			x.addValue(pos.item(i, child.Kind), child)
		}
	}
}

func (pos keyPosition) item(i int, kind unstable.Kind) keyPosition {
	return keyPosition{append(slices.Clone(pos.key), strconv.Itoa(i)), pos.line, kind}
}

// maxKeys bounds the index, whose cost grows with the square of the file's length.
const maxKeys = 10_000

// check follows the key through the document's type. It returns what is wrong with the key, or "".
func (pos keyPosition) check() string {
	shape := reflect.TypeFor[document]()
	for depth, part := range pos.key {
		switch shape.Kind() {
		case reflect.Map, reflect.Slice:
			shape = shape.Elem()
		case reflect.Interface: // an item of a oneOrMore
			if _, err := strconv.Atoi(part); err != nil {
				return strings.Join(pos.key[:depth], ".") + " is not a table"
			}
			shape = reflect.TypeFor[string]()
		case reflect.Struct:
			i := slices.Index(keysOf(shape), part)
			if i < 0 {
				return unknownKey(pos.key[:depth+1], keysOf(shape))
			}
			shape = shape.Field(i).Type
			if shape.Kind() == reflect.Pointer {
				shape = shape.Elem()
			}
		default:
			return strings.Join(pos.key[:depth], ".") + " is not a table"
		}
	}
	if kinds, wanted := expectation(shape); !slices.Contains(kinds, pos.kind) {
		return strings.Join(pos.key, ".") + " must be " + wanted
	}
	return ""
}

// expectation returns the kinds of TOML value that fit a Go type, and how to describe them in an error.
func expectation(shape reflect.Type) ([]unstable.Kind, string) {
	switch shape.Kind() {
	case reflect.String:
		if shape == reflect.TypeFor[id]() {
			return []unstable.Kind{unstable.String, unstable.Integer}, "an id: a number, or text in quotes"
		}
		return []unstable.Kind{unstable.String}, "text in quotes"
	case reflect.Interface:
		return []unstable.Kind{unstable.String, unstable.Array}, `text in quotes, or a list such as ["one", "two"]`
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
	name := key[len(key)-1]
	full := strings.Join(key, ".")
	inJob := slices.Contains(key[:len(key)-1], "jobs") && len(key) > 3
	if !inJob {
		switch {
		case slices.Contains(keysOf(reflect.TypeFor[document]()), name):
			return fmt.Sprintf("unknown key %s: %s belongs at the top of the file, before any [table]", full, name)
		case slices.Contains(keysOf(reflect.TypeFor[section]()), name):
			return fmt.Sprintf("unknown key %s: %s belongs under [defaults] or [personas.NAME]", full, name)
		case slices.Contains(keysOf(reflect.TypeFor[toolsSection]()), name):
			return fmt.Sprintf("unknown key %s: %s belongs under [personas.NAME.tools]", full, name)
		case slices.Contains(keysOf(reflect.TypeFor[chatSection]()), name):
			return fmt.Sprintf("unknown key %s: %s belongs under [slack] or [telegram]", full, name)
		}
	}
	return fmt.Sprintf("unknown key %s: the nearest valid key is %q", full, nearest(name, valid))
}

func nearest(word string, valid []string) string {
	word = strings.ToLower(word[:min(len(word), 64)])
	return slices.MinFunc(valid, func(a, b string) int {
		return levenshtein.ComputeDistance(word, strings.ToLower(a)) - levenshtein.ComputeDistance(word, strings.ToLower(b))
	})
}
