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

// Defuse marks file mentions and image paths so that they stay text.
func (Agent) Defuse(text string) string {
	if strings.Contains(text, "@") {
		text = mention.ReplaceAllString(text, `$1\@`)
	}
	return imagePath.ReplaceAllString(text, "$1 (path)$2")
}

// Type reconnects all servers, so that no name from a file is ever typed.
func (Agent) Type(order agent.Order, conversation string) string {
	if order == agent.Reconnect {
		return "/mcp reconnect all"
	}
	return strings.TrimSpace("/" + string(order) + " " + conversation)
}
