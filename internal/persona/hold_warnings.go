package persona

import (
	"fmt"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/warning"
)

// The remedies that several holds share. NAME stands for the persona.
const (
	lookOrRestart       = "See `pantheon attach NAME`, or run `pantheon restart NAME`."
	lookOrRestartInChat = "See `!peek NAME`, or send `!restart NAME`."
	discardInChat       = "See it with `!peek NAME`. `!restart NAME` discards it, and lets the messages through."
)

// holdTexts has the warning for each hold that only a person can lift, with a remedy for a shell and one for a chat.
// NAME stands for the persona, and DETAIL for Report.Detail.
var holdTexts = []struct {
	hold                        Hold
	code                        warning.Code
	problem, remedy, chatRemedy string
}{
	{HoldDialog, warning.Dialog, `NAME shows a dialog ("DETAIL").`,
		"Answer it in `pantheon attach NAME`, or from a chat with `!peek NAME` and `!keys`.",
		"See it with `!peek NAME`, and then answer it with keys, as in `!keys NAME Down Enter`."},
	{HoldUnrecognised, warning.UnknownScreen, `NAME's screen is not its prompt ("DETAIL").`, lookOrRestart, lookOrRestartInChat},
	{HoldDraft, warning.Draft, "NAME has a draft that cannot be put aside.", "Send or clear it in `pantheon attach NAME`.", discardInChat},
	{HoldEdited, warning.EditedPaste, "A message in NAME's box may have been edited.",
		"Clear the box with Ctrl+C in `pantheon attach NAME`.",
		"See it with `!peek NAME`. `!restart NAME` clears the box."},
	{HoldMode, warning.Mode, "NAME's pane does not leave DETAIL.", "Leave it in `pantheon attach NAME`.", lookOrRestartInChat},
	{HoldBusy, warning.Busy, "NAME has long been busy outside any turn, and messages wait.", lookOrRestart, lookOrRestartInChat},
	{HoldSwitch, warning.Switch, "NAME does not change its conversation when told to.", lookOrRestart, lookOrRestartInChat},
	{HoldTask, warning.BackgroundTask, "NAME's other threads have long waited for a background task.",
		"End that in `pantheon attach NAME`, or run `pantheon restart NAME`.",
		"`!restart NAME` ends the task."},
	{HoldUnread, warning.NotResponding, "NAME does not react to keys.", "Run `pantheon restart NAME`.", "Send `!restart NAME`."},
	{HoldSmallPane, warning.SmallPane, "NAME's pane is too small to show its prompt, so messages wait.",
		"Make it larger, or detach from it.",
		"At the computer, make its window larger, or detach from it."},
	{HoldInputOff, warning.InputOff, "tmux drops what is typed into NAME's pane, so messages wait.",
		"Run `pantheon tmux select-pane -e -t NAME`.",
		"At the computer, run `pantheon tmux select-pane -e -t NAME`."},
	{HoldKeys, warning.KeyBindings, "NAME's messages wait for a key that Pantheon must press: DETAIL.",
		"Send or close what is open in `pantheon attach NAME`, or mend that file; a key that you give back needs `pantheon restart NAME`.",
		"`!restart NAME` discards what is open. To keep this from happening again, mend that file at the computer first."},
	{HoldInitFailed, warning.InitFailed, "NAME could not read its harness: DETAIL.",
		"Mend that; it tries again by itself, or at once with `pantheon up NAME`. If its conversation is at fault, run `pantheon restart NAME --fresh`.",
		"Mend that; it tries again by itself, or at once with `!restart NAME`. If its conversation is at fault, send `!fresh NAME`."},
	{HoldMod, warning.Mod, "NAME's messages wait, because DETAIL.",
		"It restarts by itself, to go on by keys, once its prompt is empty: send or clear what is there in `pantheon attach NAME`. Or run `pantheon restart NAME`.",
		"It restarts by itself once its prompt is empty. `!restart NAME` does so at once, and discards what is typed there."},
	{HoldNoHooks, warning.NoHooks, "NAME's agent runs no hooks, so no delivery could be confirmed.",
		"If the pantheon program was moved, run `pantheon down` and `pantheon up`; if a setting, a variable or an argument of the agent's " +
			"switches hooks off, as --bare does, undo that and run `pantheon restart NAME`.",
		"Try `!restart NAME`. If that does not help, `pantheon doctor` at the computer looks for the cause."},
}

// holdWarnings returns a warning for the hold that needs a person, and an absent one for each other hold.
func (s *State) holdWarnings(report Report, around Surroundings) []warning.Warning {
	var warnings []warning.Warning
	for _, text := range holdTexts {
		isRequest := text.hold == HoldDialog && len(s.Requests) > 0 // that has a warning of its own
		if text.hold != report.Stuck || isRequest {
			warnings = append(warnings, warning.Absent(text.code))
			continue
		}
		if text.hold == HoldNoHooks && report.Detail != "" {
			text.problem = "NAME's agent runs no hooks, because DETAIL."
			text.remedy = "No delivery could be confirmed, so messages wait until that is undone."
			text.chatRemedy = text.remedy
		}
		fill := strings.NewReplacer("NAME", around.Name, "DETAIL", report.Detail).Replace
		remedy := fill(text.remedy)
		if text.hold == HoldDialog && s.screen.View.StartupDialog == agent.TrustWorkspace && !s.settings.Trust {
			remedy += fmt.Sprintf(" Or trust the workspace and its MCP servers with trust_workspace = true in %s.", around.ConfigFile)
		}
		warnings = append(warnings, warning.New(text.code, fill(text.problem), remedy).WithChatRemedy(fill(text.chatRemedy)))
	}
	return warnings
}
