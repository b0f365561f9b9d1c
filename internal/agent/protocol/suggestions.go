package protocol

import (
	"encoding/json"
	"strings"

	"pantheon/internal/approval"
)

// suggestion is a change of its permissions that Claude Code would offer in its own dialog.
type suggestion struct {
	Type     string          `json:"type"`
	Behavior string          `json:"behavior"`
	Rules    []suggestedRule `json:"rules"`
}

type suggestedRule struct {
	Tool    string `json:"toolName"`
	Content string `json:"ruleContent"`
}

// RequestWithSuggestions is like Request, and also offers the first rule that the hook's input suggests and that covers the call.
func (p Call) RequestWithSuggestions(hookInput []byte) *approval.Request {
	var input struct {
		Suggestions []suggestion `json:"permission_suggestions"`
	}
	request := p.Request()
	// A suggestion that is read only in part could seem wider than it is.
	if json.Unmarshal(hookInput, &input) != nil {
		return request
	}
	for _, suggestion := range input.Suggestions {
		if suggestion.Type != "addRules" || suggestion.Behavior != "allow" {
			continue
		}
		for _, suggested := range suggestion.Rules {
			rule := suggested.translate(p.Command())
			if rule != request.Rule && canBeShown(rule) && request.IsAllowedBy(rule) {
				request.WiderRule = rule
				return request
			}
		}
	}
	return request
}

// translate returns Pantheon's rule for a whole tool or for a prefix of a command, and "" for any other suggestion.
func (r suggestedRule) translate(command string) string {
	if r.Content == "" {
		return r.Tool
	}
	// A command that ends in a star may be suggested as it is, and is then no prefix.
	if r.Tool != approval.ShellTool || r.Content == command {
		return ""
	}
	for _, wildcard := range []string{":*", " *"} {
		if prefix, isPrefix := strings.CutSuffix(r.Content, wildcard); isPrefix {
			return approval.PrefixRule(prefix)
		}
	}
	return ""
}
