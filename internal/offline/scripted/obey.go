package scripted

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var directive = regexp.MustCompile(`(?m)^(SAY|WRITE|SLEEP|FAIL|RUN|TOOL) (.*)$`)

// Obey is a Script that the prompt itself programs, with one directive a line:
//
//	SLEEP 2s         delay the next reply
//	WRITE text       begin the next reply with this block of text
//	RUN command      call the Bash tool
//	TOOL name json   call any tool
//	FAIL 400         end with an HTTP error
//	SAY text         end with this text
//
// Without SAY or FAIL the turn ends with the last tool's result, or with "ok".
func Obey(_ context.Context, request Request) Reply {
	turn := request.Turn()
	var delay time.Duration
	var blocks []string
	calls := 0
	for _, match := range directive.FindAllStringSubmatch(turn.Prompt, -1) {
		verb, argument := match[1], match[2]
		switch verb {
		case "SLEEP":
			delay, _ = time.ParseDuration(argument)
		case "WRITE":
			blocks = append(blocks, argument)
		case "SAY":
			return Reply{Delay: delay, Blocks: blocks, Text: argument}
		case "FAIL":
			status, _ := strconv.Atoi(argument)
			return Reply{Delay: delay, Status: status, Text: "scripted failure"}
		default:
			calls++
			if calls <= len(turn.Results) {
				delay = 0
				blocks = nil
				continue
			}
			reply := Run(argument)
			if verb == "TOOL" {
				name, input, _ := strings.Cut(argument, " ")
				reply = Reply{Tool: name, Input: json.RawMessage(input)}
			}
			reply.Delay = delay
			reply.Blocks = blocks
			return reply
		}
	}
	if len(turn.Results) > 0 {
		return Reply{Delay: delay, Text: turn.Results[len(turn.Results)-1]}
	}
	return Reply{Delay: delay, Text: "ok"}
}

// Run is a reply that calls the Bash tool.
func Run(command string) Reply {
	return Reply{Tool: "Bash", Input: json.RawMessage(`{"command":` + quote(command) + `}`)}
}
