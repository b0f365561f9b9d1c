// Package history writes a persona's history as a conversation.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

// indent sets texts off from the headings, so that no line of a text can pass for another speaker's heading.
const indent = "       "

var occasions = map[persona.Opener]string{
	persona.OpenedAtPane:         "typed at the pane",
	persona.OpenedByTask:         "a background task has finished",
	persona.OpenedByAgent:        "the agent goes on by itself",
	persona.OpenedByInstructions: "Pantheon gives it its instructions",
	persona.OpenedForHandOver:    "Pantheon asks for a hand-over note",
	persona.OpenedByCheck:        "Pantheon checks the session",
}

// Text returns the conversation of the persona name, with times in zone.
func Text(name string, entries []store.HistoryEntry, zone *time.Location) string {
	w := writer{zone: zone}
	for _, entry := range entries {
		w.lines = append(w.lines, "")
		w.say(entry.At, headingOf(entry), entry.Text)
		for _, joined := range entry.Joined {
			w.say(joined.At, speaker(joined), joined.Text)
		}
		w.answer(name, entry)
	}
	return strings.TrimSpace(strings.Join(w.lines, "\n"))
}

type writer struct {
	zone  *time.Location
	day   string // of the last heading
	lines []string
}

// say adds a heading with its text. The date comes first whenever it has changed.
func (w *writer) say(at time.Time, heading, text string) {
	at = at.In(w.zone)
	if day := at.Format("Monday, 2 January 2006"); day != w.day {
		w.day = day
		w.lines = append(w.lines, "── "+day+" ──")
	}
	w.lines = append(w.lines, at.Format("15:04")+"  "+strings.Join(strings.Fields(heading), " "))
	w.addText(text)
}

func (w *writer) addText(text string) {
	for line := range strings.Lines(ansi.Strip(text)) {
		w.lines = append(w.lines, strings.TrimRight(indent+line, " \r\n"))
	}
}

func (w *writer) answer(name string, entry store.HistoryEntry) {
	if entry.State == message.Queued {
		w.addText("[waiting]")
		return
	}
	if entry.State == message.Started {
		w.addText("[" + name + " is working on it]")
		return
	}
	heading := name
	if len(entry.Tools) > 0 {
		heading += " · used " + listTools(entry.Tools)
	}
	w.say(cmp.Or(entry.EndedAt, entry.At), heading, entry.Answer)
	if entry.State != message.Answered {
		w.addText(fmt.Sprintf("[%s: %s]", entry.State, entry.Reason))
	} else if entry.Answer == "" {
		w.addText("[" + cmp.Or(entry.Reason, "no text") + "]")
	}
}

func headingOf(entry store.HistoryEntry) string {
	heading := occasions[entry.Opener]
	if entry.Opener == persona.OpenedByMessage {
		heading = speaker(entry.Prompt)
	}
	if entry.Serves != "" {
		heading += " · for " + string(entry.Serves)
	}
	return heading
}

func speaker(prompt store.Prompt) string {
	return fmt.Sprintf("%s (%s) · %s", prompt.From, prompt.Role, prompt.ID)
}

// listTools lists the tools with their counts, the most used first.
func listTools(tools persona.ToolCounts) string {
	names := slices.SortedFunc(maps.Keys(tools), func(a, b string) int { return cmp.Or(tools[b]-tools[a], strings.Compare(a, b)) })
	for i, name := range names {
		if tools[name] > 1 {
			names[i] = fmt.Sprintf("%s ×%d", name, tools[name])
		}
	}
	return strings.Join(names, ", ")
}
