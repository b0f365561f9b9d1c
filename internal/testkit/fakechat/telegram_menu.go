package fakechat

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	maxMenuCommands    = 100
	maxMenuDescription = 256
)

var menuCommandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

// setMyCommands only checks the menu, since nothing that a bot can see depends on it. Calls has what was sent.
func (t *Telegram) setMyCommands(r telegramRequest) telegramReply {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(r.Args.Get("commands")), &commands) != nil {
		return t.rejectLocked(r.Call, "can't parse commands JSON object")
	}
	if len(commands) > maxMenuCommands {
		return t.rejectLocked(r.Call, "BOT_COMMANDS_TOO_MUCH")
	}
	for _, command := range commands {
		switch {
		case !menuCommandName.MatchString(command.Command):
			return t.rejectLocked(r.Call, "BOT_COMMAND_INVALID")
		case strings.TrimSpace(command.Description) == "" || utf8.RuneCountInString(command.Description) > maxMenuDescription:
			return t.rejectLocked(r.Call, "BOT_COMMAND_DESCRIPTION_INVALID")
		}
	}
	return telegramReply{Result: encode(true)}
}
