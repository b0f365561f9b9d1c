package protocol

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"pantheon/internal/approval"
)

// fields are the parts of a tool's input that have not been displayed yet.
type fields map[string]json.RawMessage

// take removes a field and returns its value. A field of another type stays, so that it is displayed as it is.
func take[T any](from fields, name string) (T, bool) {
	var value T
	if json.Unmarshal(from[name], &value) != nil {
		return value, false
	}
	delete(from, name)
	return value, true
}

// displays has a function for each tool that has a display of its own. It reports false for an input of an unknown form.
var displays = map[string]func(fields) (approval.Display, bool){
	approval.ShellTool: displayCommand,
	"Edit":             displayEdit,
	"MultiEdit":        displayEdits,
	"Write":            displayWrite,
	"WebFetch":         displayFetch,
	"WebSearch":        displaySearch,
}

// display returns the call as a person reads it, or nil if its raw input has to do. Fields that it does not know come last, as JSON.
func (p Call) display() *approval.Display {
	var input fields
	displayOf, isKnown := displays[p.Tool]
	if !isKnown || json.Unmarshal(p.Input, &input) != nil {
		return nil
	}
	display, fits := displayOf(input)
	if !fits {
		return nil
	}
	if len(input) > 0 {
		display.Blocks = append(display.Blocks, approval.Block{Caption: "With these settings:", Text: input.String()})
	}
	return &display
}

// String returns the fields as JSON. It does not escape for HTML, because an escaped secret would not be recognised and masked.
func (f fields) String() string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(f) // it was read as JSON
	return strings.TrimSpace(text.String())
}

func displayCommand(input fields) (approval.Display, bool) {
	command, hasCommand := take[string](input, "command")
	description, _ := take[string](input, "description")
	display := approval.Display{Action: "run a command", Claim: description, Blocks: []approval.Block{{Text: command}}}
	if unconfined, _ := take[bool](input, "dangerouslyDisableSandbox"); unconfined {
		display.Action = "run a command outside its sandbox"
	}
	return display, hasCommand
}

func displayEdit(input fields) (approval.Display, bool) {
	path, hasPath := take[string](input, "file_path")
	change, hasChange := takeChange(input)
	return approval.Display{Action: "edit", Target: path, Blocks: []approval.Block{change}}, hasPath && hasChange
}

func displayEdits(input fields) (approval.Display, bool) {
	path, hasPath := take[string](input, "file_path")
	edits, _ := take[[]fields](input, "edits")
	display := approval.Display{Action: "edit", Target: path}
	for _, edit := range edits {
		change, hasChange := takeChange(edit)
		if !hasChange || len(edit) > 0 {
			return display, false
		}
		display.Blocks = append(display.Blocks, change)
	}
	return display, hasPath && len(edits) > 0
}

func takeChange(edit fields) (approval.Block, bool) {
	before, hasBefore := take[string](edit, "old_string")
	after, hasAfter := take[string](edit, "new_string")
	change := approval.Block{Text: diff(before, after), IsDiff: true}
	if everywhere, _ := take[bool](edit, "replace_all"); everywhere {
		change.Caption = "Everywhere in the file:"
	}
	return change, hasBefore && hasAfter && change.Text != ""
}

// displayWrite does not read the file, since what it holds now may not be meant for the chat.
func displayWrite(input fields) (approval.Display, bool) {
	path, hasPath := take[string](input, "file_path")
	content, _ := take[string](input, "content")
	added := diff("", strings.TrimSuffix(content, "\n"))
	block := approval.Block{Caption: "This replaces all that the file holds, if it exists:", Text: added, IsDiff: true}
	return approval.Display{Action: "write", Target: path, Blocks: []approval.Block{block}}, hasPath && added != ""
}

func displayFetch(input fields) (approval.Display, bool) {
	address, hasAddress := take[string](input, "url")
	display := approval.Display{Action: "fetch a web page", Blocks: []approval.Block{{Text: address}}}
	if prompt, _ := take[string](input, "prompt"); prompt != "" {
		display.Blocks = append(display.Blocks, approval.Block{Caption: "To find out:", Text: prompt})
	}
	return display, hasAddress
}

func displaySearch(input fields) (approval.Display, bool) {
	query, hasQuery := take[string](input, "query")
	return approval.Display{Action: "search the web", Blocks: []approval.Block{{Text: query}}}, hasQuery
}

// diff returns every line of two texts, each marked as removed, added or kept, or "" if the texts are equal.
// It has no line numbers, because the texts are pieces from anywhere in a file.
func diff(before, after string) string {
	before = terminated(before)
	after = terminated(after)
	allLines := strings.Count(before, "\n")
	unified, err := udiff.ToUnified("", "", before, udiff.Lines(before, after), allLines)
	if err != nil {
		return ""
	}
	// With all lines as context there is one hunk, whose header ends the first "@@" line.
	_, lines, _ := strings.Cut(unified, " @@\n")
	return strings.TrimSuffix(lines, "\n")
}

// terminated ends a text's last line. A newline that the text already ends with then shows as an empty line.
func terminated(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}
