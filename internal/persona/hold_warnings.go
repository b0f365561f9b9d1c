package persona

import (
	"fmt"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/warning"
)

// The remedies that several holds share. NAME stands for the persona.
const lookOrRestart = "See `pantheon attach NAME`, or run `pantheon restart NAME`."

// holdTexts word each hold that only a person can lift. NAME stands for the persona, and DETAIL for Report.Detail.
var holdTexts = []struct {
	hold            Hold
	code            warning.Code
	problem, remedy string
}{
	{HoldDialog, warning.Dialog, `NAME shows a dialog ("DETAIL").`,
		"Answer it in `pantheon attach NAME`, or from a chat with `!peek NAME` and `!keys`."},
	{HoldUnrecognised, warning.UnknownScreen, `NAME's screen is not its prompt ("DETAIL").`, lookOrRestart},
	{HoldDraft, warning.Draft, "NAME has a draft that cannot be put aside.", "Send or clear it in `pantheon attach NAME`."},
	{HoldEdited, warning.EditedPaste, "A message in NAME's box may have been edited.", "Clear the box with Ctrl+C in `pantheon attach NAME`."},
	{HoldMode, warning.Mode, "NAME's pane does not leave DETAIL.", "Leave it in `pantheon attach NAME`."},
	{HoldBusy, warning.Busy, "NAME has long been busy outside any turn, and messages wait.", lookOrRestart},
	{HoldSwitch, warning.Switch, "NAME does not change its conversation when told to.", lookOrRestart},
	{HoldTask, warning.BackgroundTask, "NAME's other threads have long waited for a background task.",
		"End that in `pantheon attach NAME`, or run `pantheon restart NAME`."},
	{HoldUnread, warning.NotResponding, "NAME does not react to keys.", "Run `pantheon restart NAME`."},
	{HoldSmallPane, warning.SmallPane, "NAME's pane is too small to show its prompt, so messages wait.", "Make it larger, or detach from it."},
	{HoldInputOff, warning.InputOff, "tmux drops what is typed into NAME's pane, so messages wait.", "Run `pantheon tmux select-pane -e -t NAME`."},
	{HoldKeys, warning.KeyBindings, "NAME's messages wait for a key that Pantheon must press: DETAIL.",
		"Send or close what is open in `pantheon attach NAME`, or mend that file; a key that you give back needs `pantheon restart NAME`."},
	{HoldInitFailed, warning.InitFailed, "NAME could not read its harness: DETAIL.",
		"Mend that; it tries again by itself, or at once with `pantheon up NAME`. If its conversation is at fault, run `pantheon restart NAME --fresh`."},
	{HoldMod, warning.Mod, "NAME's messages wait, because DETAIL.",
		"It restarts by itself, to go on by keys, once its prompt is empty: send or clear what is there in `pantheon attach NAME`. Or run `pantheon restart NAME`."},
	{HoldNoHooks, warning.NoHooks, "NAME's agent runs no hooks, so no delivery could be confirmed.",
		"If the pantheon program was moved, run `pantheon down` and `pantheon up`; if a setting, a variable or an argument of the agent's " +
			"switches hooks off, as --bare does, undo that and run `pantheon restart NAME`."},
}

// holdWarnings returns a warning for the hold that needs a person, and an absent one for each other hold.
func (s *State) holdWarnings(report Report, around Surroundings) []warning.Warning {
	var warnings []warning.Warning
	for _, text := range holdTexts {
		problem, remedy := text.problem, text.remedy
		isRequest := text.hold == HoldDialog && len(s.Requests) > 0 // that has a warning of its own
		if text.hold != report.Stuck || isRequest {
			warnings = append(warnings, warning.Absent(text.code))
			continue
		}
		if text.hold == HoldNoHooks && report.Detail != "" {
			problem = "NAME's agent runs no hooks, because DETAIL."
			remedy = "No delivery could be confirmed, so messages wait until that is undone."
		}
		fill := strings.NewReplacer("NAME", around.Name, "DETAIL", report.Detail)
		problem = fill.Replace(problem)
		remedy = fill.Replace(remedy)
		if text.hold == HoldDialog && s.screen.View.StartupDialog == agent.TrustWorkspace && !s.settings.Trust {
			remedy += fmt.Sprintf(" Or trust the workspace and its MCP servers with trust_workspace = true in %s.", around.ConfigFile)
		}
		warnings = append(warnings, warning.New(text.code, problem, remedy))
	}
	return warnings
}
