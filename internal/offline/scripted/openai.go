package scripted

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// openAI is the Responses API, which Codex speaks.
type openAI struct{}

func (openAI) read(r *http.Request, body []byte) (Request, error) {
	var call struct {
		Model, Instructions string
		Tools               []Tool
		Input               []struct {
			Type, Role      string
			Content, Output Content
		}
	}
	err := json.Unmarshal(body, &call)
	request := Request{Conversation: r.Header.Get("Session-Id"), Model: call.Model, System: Content{{Text: call.Instructions}}, Tools: call.Tools}
	for _, item := range call.Input {
		entry := Entry{Role: item.Role, Content: item.Content}
		if item.Role == "developer" {
			entry.Role = "system"
		} else if item.Type == "function_call_output" {
			entry = Entry{Role: "user", Content: Content{{Type: "tool_result", Content: item.Output}}}
		}
		for i, block := range entry.Content {
			entry.Content[i].Type = strings.TrimPrefix(block.Type, "input_")
		}
		request.Messages = append(request.Messages, entry)
	}
	request.internal = strings.Contains(request.Text(), "Generate a concise, single-line task title")
	return request, err
}

func (openAI) write(w http.ResponseWriter, _ Request, reply Reply) {
	var items []string
	for _, text := range reply.texts() {
		items = append(items, `{"type":"message","role":"assistant","content":[{"type":"output_text","text":`+quote(text)+`}]}`)
	}
	if reply.Tool != "" {
		name := `"name":` + quote(reply.Tool)
		input := string(reply.Input)
		if server, tool, ok := reply.mcpTool(); ok {
			name = `"namespace":` + quote("mcp__"+server) + `,"name":` + quote(tool)
		} else if command, ok := reply.command(); ok {
			// Codex asks for permission, as the other agents do, only if the command asks to leave the sandbox.
			name = `"name":"exec_command"`
			input = `{"cmd":` + quote(command) + `,"sandbox_permissions":"require_escalated","justification":"It was asked for."}`
		}
		items = append(items, `{"type":"function_call","call_id":"call_`+rand.Text()+`",`+name+`,"arguments":`+quote(input)+`}`)
	}
	id := `"id":"resp_` + rand.Text() + `"`
	writeEvent(w, "response.created", `,"response":{`+id+`}`)
	for _, item := range items {
		writeEvent(w, "response.output_item.done", `,"item":`+item)
	}
	tokens := reply.Tokens()
	input := tokens.Input + tokens.CacheRead
	usage := fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d,"total_tokens":%d}`,
		input, tokens.CacheRead, tokens.Output, input+tokens.Output)
	writeEvent(w, "response.completed", `,"response":{`+id+`,"usage":`+usage+`}`)
}

func (openAI) failure(reply Reply) string {
	return fmt.Sprintf(`{"error":{"type":%s,"message":%s}}`, quote(errorType(reply.Status)), quote(reply.Text))
}
