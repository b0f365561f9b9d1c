package signin

import (
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/control"
)

// accountWords are what people call an agent's own login.
var accountWords = []string{
	"claude", "claude code", "claude-code", "claudecode", "claude.ai", "anthropic", "클로드", "account", "subscription",
	"codex", "chatgpt", "openai", "gemini",
}

// connectorPrefix begins the name of a server that belongs to a Claude account.
const connectorPrefix = "claude.ai "

// choice is what the words after `!login` come to: a server to sign in to, or else an explanation.
type choice struct {
	server string
	// inSession is true if the running session has the server.
	inSession   bool
	explanation string
}

// choose decides what a persona is to sign in to. servers are those of its session, and howToLogIn is for the agent's own login.
func choose(persona, written string, servers []control.Tool, howToLogIn string) (choice, error) {
	written = strings.Trim(written, "`'\"“”‘’ ")
	ownLogin := fmt.Sprintf("Pantheon never relays the agent's own login through a chat. At the computer, or over SSH: %s. "+
		"Messages that wait are then answered.", howToLogIn)
	at := slices.IndexFunc(servers, func(tool control.Tool) bool { return tool.Server == written })
	if at < 0 {
		at = slices.IndexFunc(servers, func(tool control.Tool) bool { return strings.EqualFold(tool.Server, written) })
	}
	switch {
	case written == "":
		return choice{explanation: whatNeedsSignIn(persona, servers) + "\n\n" + ownLogin}, nil
	case at < 0 && slices.Contains(accountWords, strings.ToLower(written)):
		return choice{explanation: ownLogin}, nil
	case strings.HasPrefix(strings.ToLower(written), connectorPrefix):
		return choice{}, fmt.Errorf("%s: %w", written, errAccountsSignIn)
	case at < 0:
		return choice{server: written}, nil
	case servers[at].State == agent.Connected:
		// A sign-in that is begun and abandoned could cost the one that works.
		return choice{explanation: fmt.Sprintf("%s is connected to `%s`, and needs no sign-in.", persona, servers[at].Server)}, nil
	}
	return choice{server: servers[at].Server, inSession: true}, nil
}

func whatNeedsSignIn(persona string, servers []control.Tool) string {
	var commands []string
	for _, tool := range servers {
		if tool.State == agent.NeedsAuth {
			commands = append(commands, fmt.Sprintf("`!login %s %s`", persona, tool.Server))
		}
	}
	if len(commands) == 0 {
		return fmt.Sprintf("`!login SERVER` signs in to an MCP server. None of %s's is known to need that.", persona)
	}
	return "Say which MCP server: " + strings.Join(commands, ", ") + "."
}
