package claude

import (
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/agent"
)

// A dialog is known by its options, because its title changes from version to version.

// optionLine takes apart a line of a dialog: the mark of the selected option, its number, and its label.
// Two spaces set an option's description off from its label.
var optionLine = regexp.MustCompile(`^\s*(❯)?\s*(?:\d+\. )?(.*?)(?:  .*)?$`)

// consents are the start-up questions that the configuration can answer, each with the label of its "yes".
var consents = []struct {
	yes     string
	consent agent.StartupDialog
	// topic must be in the dialog, if the label alone could be the answer to another question.
	topic string
}{
	{yes: "Yes, I trust this folder", consent: agent.TrustWorkspace},
	{yes: "Use this MCP server", consent: agent.TrustWorkspace},
	{yes: "Enable selected", consent: agent.TrustWorkspace, topic: "MCP server"},
	{yes: "Yes, I accept", consent: agent.BypassPermissions, topic: "Bypass Permissions"},
}

// offers are the dialogs that Claude Code opens by itself, and that Esc closes without a choice.
// Each is known by how its options begin. Enter could drop the conversation, change a setting or spend money.
var offers = [][]string{
	{"Resume", "Start a new conversation"},
	{"Resume from summary", "Resume full session"},
	{"Yes, try it", "Not now"}, // the fullscreen renderer
	{"Yes, set auto mode as my default"},
	{"Yes, install", "No, and don't show plugin"},
	// The menu that follows a usage limit has other options from plan to plan.
	{"Stop and wait for limit to reset"},
	{"Upgrade your plan"},
	{"Switch to usage credits"},
	{"Continue with usage credits"},
	{"Add funds to continue"},
}

// dialog is the lines of a dialog, each read as if it were an option.
type dialog struct {
	labels   []string
	selected int // the index of the marked line, or -1
}

func parseDialog(lines []string) dialog {
	d := dialog{selected: -1}
	for i, line := range lines {
		match := optionLine.FindStringSubmatch(line)
		d.labels = append(d.labels, match[2])
		if match[1] != "" {
			d.selected = i
		}
	}
	return d
}

// consentStep returns the question that the dialog asks, and the key that takes one step towards its "yes".
func (d dialog) consentStep() (agent.StartupDialog, string) {
	text := strings.Join(d.labels, " ")
	for _, known := range consents {
		target := slices.Index(d.labels, known.yes)
		if d.selected < 0 || target < 0 || !strings.Contains(text, known.topic) {
			continue
		}
		switch {
		case d.selected < target:
			return known.consent, "Down"
		case d.selected > target:
			return known.consent, "Up"
		default:
			return known.consent, "Enter"
		}
	}
	return agent.NoStartupDialog, ""
}

// isOffer reports whether the dialog has all the options of one of the offers.
func (d dialog) isOffer() bool {
	lacks := func(option string) bool {
		return !slices.ContainsFunc(d.labels, func(label string) bool { return strings.HasPrefix(label, option) })
	}
	hasAll := func(options []string) bool { return !slices.ContainsFunc(options, lacks) }
	// A request for permission has a plain "Yes", and may quote any text.
	return d.selected >= 0 && !slices.Contains(d.labels, "Yes") && slices.ContainsFunc(offers, hasAll)
}
