package claude

import (
	"regexp"
	"strings"

	"pantheon/internal/agent"
)

var (
	// Claude Code attaches the file that follows an @ after a space or CJK punctuation.
	mention = regexp.MustCompile(`(^|[\s\p{Z}\x{3000}-\x{303f}\x{ff00}-\x{ffef}])@`)
	// It cuts a paste at each line and before each absolute path, and attaches a piece that names an image.
	imagePath = regexp.MustCompile(`(?im)(\.(?:png|jpe?g|gif|webp)["']?)([\t \p{Z}]*$|[\t \p{Z}]+(?:/|[a-z]:\\))`)
)

// Escape marks file mentions and image paths so that they stay text.
func (Agent) Escape(text string) string {
	if strings.Contains(text, "@") {
		text = mention.ReplaceAllString(text, `$1\@`)
	}
	return imagePath.ReplaceAllString(text, "$1 (path)$2")
}

// plainName matches a server's name that is safe to type after a command.
var plainName = regexp.MustCompile(`^[\p{L}\p{N}_.: -]+$`)

// Type returns the text of a slash command. Reconnect applies to all servers, unless its argument is the plain name of one.
func (Agent) Type(command agent.SlashCommand, argument string) string {
	if command != agent.Reconnect {
		return strings.TrimSpace("/" + string(command) + " " + argument)
	}
	if plainName.MatchString(argument) {
		return "/mcp reconnect " + argument
	}
	return "/mcp reconnect all"
}
