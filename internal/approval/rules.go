package approval

import (
	"slices"
	"strings"
)

// ShellTool is the tool that runs a command.
const ShellTool = "Bash"

// prefixRuleStart marks a prefix rule, and can never be mistaken for the start of a rule for one exact command.
// Claude Code's own syntax is ambiguous: Bash(rm *) is both a prefix rule and the exact rule for the command "rm *".
const prefixRuleStart = ShellTool + ":prefix("

// PrefixRule returns the rule for the simple commands that begin with these words, or "" unless they are all plain words.
func PrefixRule(prefix string) string {
	words := strings.Fields(prefix)
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !isPlainWord(word) }) {
		return ""
	}
	return prefixRuleStart + strings.Join(words, " ") + ")"
}

// prefixOf returns the words of a prefix rule, and none for any other rule.
func prefixOf(rule string) []string {
	prefix, isPrefixRule := strings.CutPrefix(rule, prefixRuleStart)
	if !isPrefixRule {
		return nil
	}
	return strings.Fields(strings.TrimSuffix(prefix, ")"))
}

// IsAllowedBy reports whether a standing rule covers the request. It needs the input as it is before redaction.
func (r Request) IsAllowedBy(rule string) bool {
	switch {
	case rule == "" || r.IsPlan || r.IsQuestion() || r.Unconfined:
		return false
	case rule == r.Rule:
		return true
	case r.Tool != ShellTool:
		return rule == r.Tool
	}
	prefix := prefixOf(rule)
	if len(prefix) == 0 || r.Partial {
		return false
	}
	words := leadingWords(r.Input)
	return len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
}

// RuleSavedBy returns the rule that a decision adds to the standing ones, or "".
func (r Request) RuleSavedBy(decision Decision) string {
	switch {
	case decision.Verdict != Always:
		return ""
	case decision.Wider:
		return r.WiderRule
	}
	return r.Rule
}
