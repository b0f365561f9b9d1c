package config

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// entry is a table's header or a key with its value, and where it is written.
type entry struct {
	key []string // from the top of the document
	// parts are the last parts of the key, which the entry itself writes.
	parts    []span
	whole    span
	isHeader bool
	isInline bool   // within { }
	value    quoted // if that is a string
}

// quoted is a TOML string: its span, which includes the quotes, and its decoded text.
type quoted struct {
	span
	text string
}

// outline lists the entries and the strings of pantheon.toml in the order in which they are written.
type outline struct {
	entries []entry
	strings []quoted
}

func (d *Draft) outline() outline {
	var o outline
	var parser unstable.Parser
	var table []string
	parser.Reset([]byte(d.parsable()))
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			o.add(table, node, false)
		} else {
			table = o.add(nil, node, false)
		}
	}
	return o
}

func spanOf(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

// add records a table's header, or a key with its value, and returns the entry's full key.
func (o *outline) add(table []string, node *unstable.Node, isInline bool) []string {
	e := entry{key: slices.Clone(table), whole: spanOf(node), isHeader: node.Kind != unstable.KeyValue, isInline: isInline}
	for parts := node.Key(); parts.Next(); {
		e.key = append(e.key, string(parts.Node().Data))
		e.parts = append(e.parts, spanOf(parts.Node()))
	}
	if e.isHeader {
		e.whole = span{e.parts[0].start, e.parts[len(e.parts)-1].end}
		o.entries = append(o.entries, e)
		return e.key
	}
	if value := node.Value(); value.Kind == unstable.String {
		e.value = quoted{spanOf(value), string(value.Data)}
	}
	o.entries = append(o.entries, e)
	o.addValue(e.key, node.Value())
	return e.key
}

func (o *outline) addValue(key []string, value *unstable.Node) {
	if value.Kind == unstable.String {
		o.strings = append(o.strings, quoted{spanOf(value), string(value.Data)})
	}
	for children := value.Children(); children.Next(); {
		if value.Kind == unstable.InlineTable {
			o.add(key, children.Node(), true)
		} else {
			o.addValue(key, children.Node())
		}
	}
}

func (e entry) belongsTo(persona string) bool {
	return len(e.key) >= 2 && e.key[0] == "personas" && e.key[1] == persona
}

func (e entry) makesDefault(persona string) bool {
	return len(e.key) == 2 && e.key[1] == "default_persona" && e.value.text == persona
}

// HasPersona reports whether pantheon.toml has a table for the persona.
func (d Drafts) HasPersona(name string) bool {
	return slices.ContainsFunc(d.Settings.outline().entries, func(e entry) bool { return e.belongsTo(name) })
}

// RenamePersona changes the name in each key of a persona's table, and in default_persona.
func (d Drafts) RenamePersona(from, to string) {
	var edits []edit
	for _, e := range d.Settings.outline().entries {
		switch inherited := len(e.key) - len(e.parts); {
		case e.belongsTo(from) && inherited <= 1:
			edits = append(edits, d.Settings.respell(e.parts[1-inherited], to))
		case e.makesDefault(from):
			edits = append(edits, d.Settings.respell(e.value.span, to))
		}
	}
	d.Settings.apply(edits)
}

// respell replaces a name, and keeps any quotes around it.
func (d *Draft) respell(at span, name string) edit {
	written := d.text[at.start:at.end]
	quotes := written[:len(written)-len(strings.TrimLeft(written, `"'`))]
	return edit{at, quotes + name + quotes}
}

// RemovePersona deletes a persona's tables with the comments between their keys, and any default_persona that names it.
func (d Drafts) RemovePersona(name string) {
	text := d.Settings.parsable()
	var edits []edit
	tableStart := -1 // of the persona's table that the entries are in, if they are in one
	for _, e := range d.Settings.outline().entries {
		isOwn := e.belongsTo(name)
		if e.isHeader {
			tableStart = -1
		}
		if e.isHeader && isOwn {
			tableStart = e.whole.start
		}
		switch {
		case !isOwn && !e.makesDefault(name):
			continue
		case tableStart >= 0:
			edits = append(edits, edit{span: wholeLines(text, span{tableStart, e.whole.end})})
		case e.isInline:
			edits = append(edits, edit{span: withComma(text, e.whole)})
		default:
			edits = append(edits, edit{span: wholeLines(text, e.whole)})
		}
	}
	d.Settings.apply(edits)
}

func wholeLines(text string, part span) span {
	lines := span{strings.LastIndexByte(text[:part.start], '\n') + 1, len(text)}
	if rest := strings.IndexByte(text[part.end:], '\n'); rest >= 0 {
		lines.end = part.end + rest + 1
	}
	return lines
}

var nextComma = regexp.MustCompile(`^(\s|#.*\n)*,[ \t]*`)

// withComma adds the comma that follows an entry of an inline table. The last entry leaves the comma before it, which TOML allows.
func withComma(text string, part span) span {
	return span{part.start, part.end + len(nextComma.FindString(text[part.end:]))}
}

// RewriteStrings passes each string of pantheon.toml through rewrite. Comments and keys stay as they are.
func (d Drafts) RewriteStrings(rewrite func(string) string) {
	var edits []edit
	for _, value := range d.Settings.outline().strings {
		wanted := rewrite(value.text)
		if wanted == value.text {
			continue
		}
		// The string keeps its kind of quotes, unless the new text needs escapes.
		written := rewrite(d.Settings.text[value.start:value.end])
		var check struct{ Value string }
		if err := toml.Unmarshal([]byte("Value = "+written), &check); err != nil || check.Value != wanted {
			escaped, _ := json.Marshal(wanted) // a string always encodes, and TOML has all of these escapes
			written = string(escaped)
		}
		edits = append(edits, edit{value.span, written})
	}
	d.Settings.apply(edits)
}
