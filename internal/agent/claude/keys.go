package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pantheon/internal/agent"
)

// reloadLag is how long Claude Code may go on using the bindings that it had before an edit. It polls every 2 s.
const reloadLag = 5 * time.Second

var (
	// A key for the prompt must also be harmless in a dialog, which may open under it.
	atPrompt = []string{"Chat", "Autocomplete", "Task", "Scroll", "Confirmation", "Select"}
	inDialog = []string{"Select", "Confirmation"}
	inPanel  = []string{"Help", "Settings", "Tabs", "HistorySearch", "Confirmation", "Select"}

	submit = purpose{
		contexts: atPrompt,
		actions:  []string{"chat:submit", "chat:queueSubmit", "chat:sendNow"},
		defaults: []string{"enter", "ctrl+x enter", "ctrl+x ctrl+s"},
	}
	stash = purpose{contexts: atPrompt, actions: []string{"chat:stash"}, defaults: []string{"ctrl+s"}}
	// Ctrl+C cannot be rebound. It stops a turn, closes a dialog, and empties a box that has text.
	stopTurn    = purpose{contexts: atPrompt, actions: []string{"chat:cancel"}, defaults: []string{"escape", "ctrl+c"}}
	closeDialog = purpose{contexts: inDialog, actions: []string{"select:cancel", "confirm:no"}, defaults: []string{"escape"}}
	moveCursor  = purpose{contexts: atPrompt, defaults: []string{"left", "home"}}
	toLineEnd   = purpose{contexts: atPrompt, defaults: []string{"ctrl+e", "end"}}
	eraseLine   = purpose{contexts: atPrompt, defaults: []string{"ctrl+u"}}
)

// stepPurpose returns the purpose of View.Key, which leaves a mode or takes a step in a dialog.
func stepPurpose(view agent.View) purpose {
	switch view.Key {
	case "Up":
		return purpose{contexts: inDialog, actions: []string{"select:previous", "confirm:previous"}, defaults: []string{"up"}}
	case "Down":
		return purpose{contexts: inDialog, actions: []string{"select:next", "confirm:next"}, defaults: []string{"down"}}
	case "Enter":
		return purpose{contexts: inDialog, actions: []string{"select:accept", "confirm:yes"}, defaults: []string{"enter"}}
	case "C-o":
		return purpose{contexts: []string{"Transcript"}, actions: []string{"transcript:exit", "app:toggleTranscript"}, defaults: []string{"ctrl+o", "escape"}}
	case "BSpace":
		return purpose{contexts: atPrompt, defaults: []string{"backspace"}}
	}
	return purpose{contexts: inPanel, actions: []string{"help:dismiss", "select:cancel", "confirm:no", "historySearch:accept"}, defaults: []string{"escape"}}
}

// keymaps are all the bindings that a process may be using. Claude Code reloads keybindings.json only if the file was
// there at its launch, and gives no sign of a reload. So a key must mean the same under each keymap.
type keymaps []keymap

// choose returns the tmux keys for a purpose, or nil if no chord serves it under every keymap.
func (all keymaps) choose(wanted purpose, excluded ...string) []string {
	for _, chord := range all[len(all)-1].chords(wanted) {
		lacksIt := func(k keymap) bool { return !slices.Contains(k.chords(wanted), chord) }
		if !slices.Contains(excluded, chord) && !slices.ContainsFunc(all, lacksIt) {
			return tmuxKeys(chord)
		}
	}
	return nil
}

// keys returns the keys for each action in a view. An action that has none is nil.
func (all keymaps) keys(view agent.View) map[agent.Action][]string {
	keys := map[agent.Action][]string{
		agent.Submit:       all.choose(submit),
		agent.SubmitSafely: all.choose(submit, "enter", "ctrl+x enter"),
		agent.Stash:        all.choose(stash),
		agent.Probe:        all.choose(moveCursor),
		agent.Erase:        all.erase(),
		agent.Interrupt:    all.choose(stopTurn),
		agent.Leave:        all.choose(stepPurpose(view)),
		agent.Agree:        all.choose(stepPurpose(view)),
	}
	if view.Screen == agent.Dialog {
		keys[agent.Interrupt] = all.choose(closeDialog)
		keys[agent.Leave] = all.choose(closeDialog)
	}
	return keys
}

// erase returns the keys that empty the input box. It prefers Ctrl+U, because a second Ctrl+C would quit the agent.
func (all keymaps) erase() []string {
	end, line := all.choose(toLineEnd), all.choose(eraseLine)
	if end == nil || line == nil {
		return []string{"C-c"}
	}
	// Ctrl+U takes one row, or one line break, at a time. A paste that is shown
	// in full has at most 800 characters, and a much longer burst of keys is ignored.
	return append(end, slices.Repeat(line, 55)...)
}

// bindingsOf works out which keys do what in a session's present view.
func bindingsOf(session agent.Session, view agent.View, now time.Time) agent.Bindings {
	path := filepath.Join(settingsDir(session.Env), "keybindings.json")
	current, err := readKeymap(path)
	if err != nil {
		return agent.Bindings{Unknown: true, Problem: fmt.Sprintf("%s cannot be read (%v), so it is not known what a key would do", path, err)}
	}
	earlier := session.Keymaps
	if info, err := os.Stat(path); err == nil && info.ModTime().After(session.LaunchedAt) && !info.ModTime().After(now) {
		if now.Sub(info.ModTime()) < reloadLag {
			return agent.Bindings{Unknown: true, Problem: path + " keeps changing, so it is not known what a key would do"}
		}
		if len(earlier) == 0 {
			earlier = []string{noBindings} // the file may not have been there at the launch
		}
	}
	seen := append(slices.DeleteFunc(slices.Clone(earlier), func(compact string) bool { return compact == current }), current)
	var all keymaps
	for _, compact := range seen {
		all = append(all, parseKeymap(compact))
	}
	bindings := agent.Bindings{Keymaps: seen, Keys: all.keys(view), Problem: path + " leaves no key that is sure to do that, as a free Ctrl key with a letter would be"}
	for action, keys := range all[len(all)-1:].keys(view) {
		if keys != nil && !bindings.Has(action) {
			bindings.RestartHelps = true
		}
	}
	return bindings
}

// Keys returns the keys for an action under the user's key bindings, which ReadScreen has put in the view.
func (Agent) Keys(action agent.Action, view agent.View) []string { return view.Bindings.Keys[action] }
