package telegram

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// node is a JSON value of any shape, with an object's fields in the order in which they came. Rich messages are read
// from it, since their kinds are open-ended, and typed decoders would read a nested value again at every level.
type node struct {
	name     string // its name in the object that holds it
	shape    shape
	value    string // a string, or a number or a truth value as it is written
	children []node
}

type shape int

const (
	absent shape = iota
	text
	literal
	array
	object
)

// parseTree reads a value that the standard decoder has already accepted, which bounds its depth.
func parseTree(raw json.RawMessage) node {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return readNode(decoder)
}

func readNode(decoder *json.Decoder) node {
	token, _ := decoder.Token() // at the end of the input it is nil, as for null
	switch token := token.(type) {
	case string:
		return node{shape: text, value: token}
	case json.Number:
		return node{shape: literal, value: token.String()}
	case bool:
		return node{shape: literal, value: strconv.FormatBool(token)}
	case json.Delim:
		parent := node{shape: array}
		if token == '{' {
			parent.shape = object
		}
		for decoder.More() {
			name := ""
			if parent.shape == object {
				name = readNode(decoder).value
			}
			child := readNode(decoder)
			child.name = name
			parent.children = append(parent.children, child)
		}
		_, _ = decoder.Token() // the closing bracket
		return parent
	}
	return node{}
}

// field returns an object's field, which is absent if there is none.
func (n node) field(name string) node {
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return node{}
}

// list returns an array's elements. Any other value counts as a list of one.
func (n node) list() []node {
	switch n.shape {
	case absent:
		return nil
	case array:
		return n.children
	default:
		return []node{n}
	}
}

func (n node) kind() string { return n.field("type").value }

func (n node) isTrue() bool { return n.value == "true" }

func (n node) number() int64 {
	number, _ := strconv.ParseInt(n.value, 10, 64)
	return number
}

// wordlessFields hold strings that are for a program, and that nobody wrote.
var wordlessFields = strings.Fields("type file_id file_unique_id mime_type align valign style custom_emoji_id callback_data date_time_format")

func (n node) isWordless() bool { return slices.Contains(wordlessFields, n.name) }

// words returns every string within n that a person may have written, with no formatting.
func (n node) words() string { return strings.Join(n.appendWords(nil), " ") }

func (n node) appendWords(words []string) []string {
	if n.isWordless() {
		return words
	}
	if n.shape == text && n.value != "" {
		words = append(words, n.value)
	}
	for _, child := range n.children {
		words = child.appendWords(words)
	}
	return words
}
