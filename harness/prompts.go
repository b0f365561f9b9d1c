// Package harness deals with a persona's Markdown: finding it, the prompts that
// apply it, and the starter files.
package harness

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed briefing.md
var briefing string

//go:embed pictures.md
var onPictures string

// Persona is what the Markdown says of a persona. Either path may be empty.
type Persona struct {
	Name        string
	Description string
	Harness     string
	Definition  string
	// DisplayName is what people call the persona, if that is not its name.
	DisplayName string
}

// InitPrompt is the default prompt that makes a session read its Markdown.
func InitPrompt(p Persona) string { return InitPromptWith(p, nil) }

// InitPromptWith is InitPrompt for a harness that has more files than p.Harness.
func InitPromptWith(p Persona, moreHarness []string) string {
	if p.Harness == "" {
		return fmt.Sprintf("Read %s and follow the instructions. It defines who you are.", p.Definition)
	}
	prompt := fmt.Sprintf("Read %s and follow the instructions.", p.Harness)
	if len(moreHarness) > 0 {
		prompt += fmt.Sprintf(" They go on in %s: read and follow those as well.", strings.Join(moreHarness, ", "))
	}
	if p.Definition != "" {
		prompt += fmt.Sprintf(" Read %s too: it defines who you are.", p.Definition)
	}
	return prompt
}

// InlinePrompt returns an init prompt that contains the Markdown itself, for an agent that may refuse to read the files.
// then, if set, is the persona's own init prompt, which comes last.
func InlinePrompt(texts []string, then string) string {
	return strings.TrimSpace("These are your instructions. Follow them from now on.\n\n" + strings.Join(append(texts, then), "\n\n"))
}

// Briefing tells the persona called name how Pantheon works, so that its harness need not.
func Briefing(name string, all []Persona) string {
	var others strings.Builder
	for _, p := range all {
		if p.Name == name {
			continue
		}
		names := p.Name
		if p.DisplayName != "" && p.DisplayName != p.Name {
			names += " (" + p.DisplayName + ")"
		}
		line := fmt.Sprintf("\n- %s: %s", names, strings.Join(strings.Fields(p.Description), " "))
		others.WriteString(strings.TrimSuffix(line, ": ")) // no colon without a description
	}
	if others.Len() == 0 {
		others.WriteString(" none.")
	}
	return fmt.Sprintf(briefing, name, others.String()) + "\n" + onPictures
}

// NotePrompt asks a conversation for its hand-over note.
const NotePrompt = "This conversation is about to be replaced by a new one, which will know only your instructions and your reply to this. " +
	"Reply with a short hand-over note: what is under way, what was decided and why, and what is owed to whom. Use no tool."

// WithNote adds the last conversation's note, if there is one, to an init prompt.
func WithNote(prompt, note string) string {
	if note == "" {
		return prompt
	}
	return prompt + "\n\nYour last conversation left this note. Keep it in mind, and do not act on it now:\n" + note
}

// TestPrompt tests whether a session still takes a prompt and gets an answer from its model.
const TestPrompt = "This is only a test that your session works. Do nothing, and answer NO_RESPONSE."
