package slack

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
)

// maxDepth bounds the nesting of a value, and so the recursion of all that reads one. A table in a forward needs 20.
const maxDepth = 48

// value is a piece of JSON. Messages are read through it, and not into structs, because apps put any type into any
// field, and because a block of a kind that is not known yet must still give up its text.
// Asking a value for something that it does not have gives the zero value.
type value struct {
	kind valueKind
	// key is the name of the field that holds it, or that holds its array.
	key string
	// text is a string, or a number or a boolean as it was written.
	text string
	// children are an array's items or an object's fields, in their order.
	children []value
}

type valueKind int

const (
	absent valueKind = iota
	scalar
	array
	object
	tooDeep // an array or an object whose content was skipped
)

func parseValue(data []byte) (value, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return readValue(decoder, "", 0)
}

func readValue(decoder *json.Decoder, key string, depth int) (value, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case string:
		return value{kind: scalar, key: key, text: token}, nil
	case json.Number:
		return value{kind: scalar, key: key, text: token.String()}, nil
	case bool:
		return value{kind: scalar, key: key, text: strconv.FormatBool(token)}, nil
	case json.Delim:
		if depth == maxDepth {
			return value{kind: tooDeep, key: key}, skipRest(decoder)
		}
		if token == '[' {
			return readChildren(decoder, value{kind: array, key: key}, depth)
		}
		return readChildren(decoder, value{kind: object, key: key}, depth)
	}
	return value{key: key}, err
}

// readChildren fills an array or an object whose opening bracket has been read.
func readChildren(decoder *json.Decoder, parent value, depth int) (value, error) {
	for decoder.More() {
		key := parent.key
		if parent.kind == object {
			name, err := decoder.Token()
			if err != nil {
				return value{}, err
			}
			key, _ = name.(string) // the decoder allows no other token here
		}
		child, err := readValue(decoder, key, depth+1)
		if err != nil {
			return value{}, err
		}
		parent.children = append(parent.children, child)
	}
	_, err := decoder.Token()
	return parent, err
}

// skipRest reads to the end of an array or an object whose opening bracket has been read.
func skipRest(decoder *json.Decoder) error {
	for open := 1; open > 0; {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			open++
		case json.Delim(']'), json.Delim('}'):
			open--
		}
	}
	return nil
}

// get returns a field of an object.
func (v value) get(key string) value {
	at := slices.IndexFunc(v.children, func(child value) bool { return child.key == key })
	if v.kind != object || at < 0 {
		return value{}
	}
	return v.children[at]
}

// str returns the text of a field.
func (v value) str(key string) string { return v.get(key).text }

// is reports whether a field is true.
func (v value) is(key string) bool { return v.str(key) == "true" }

// items returns the items of an array. Anything else that stands in an array's place counts as its only item.
func (v value) items() []value {
	switch v.kind {
	case absent:
		return nil
	case array:
		return v.children
	default:
		return []value{v}
	}
}

// list returns the items of a field.
func (v value) list(key string) []value { return v.get(key).items() }

// isCut reports whether any part of the value was too deep to be read.
func (v value) isCut() bool { return v.kind == tooDeep || slices.ContainsFunc(v.children, value.isCut) }
