package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// google is the Gemini API.
type google struct{}

type googleContent struct {
	Role  string
	Parts []struct {
		Text             string
		InlineData       json.RawMessage
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

func (c googleContent) blocks() (content Content) {
	for _, part := range c.Parts {
		switch result := part.FunctionResponse; {
		case result != nil:
			content = append(content, Block{Type: "tool_result", Content: Content{{Text: result.Response.Output + result.Response.Error}}})
		case part.InlineData != nil:
			content = append(content, Block{Type: "image"})
		default:
			content = append(content, Block{Type: "text", Text: part.Text})
		}
	}
	return content
}

func (google) read(r *http.Request, body []byte) (Request, error) {
	var call struct {
		SystemInstruction googleContent
		Contents          []googleContent
		Tools             []struct{ FunctionDeclarations []Tool }
	}
	err := json.Unmarshal(body, &call)
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	request := Request{Model: model, System: call.SystemInstruction.blocks(), unstreamed: method == "generateContent"}
	request.internal = request.unstreamed
	for _, tools := range call.Tools {
		request.Tools = append(request.Tools, tools.FunctionDeclarations...)
	}
	for _, content := range call.Contents {
		entry := Entry{Role: content.Role}
		hookContext := Entry{Role: "system"}
		for _, block := range content.blocks() {
			if strings.HasPrefix(block.Text, "<hook_context>") {
				hookContext.Content = append(hookContext.Content, block)
			} else {
				entry.Content = append(entry.Content, block)
			}
		}
		request.Messages = append(request.Messages, entry, hookContext)
	}
	return request, err
}

func (google) write(w http.ResponseWriter, request Request, reply Reply) {
	var parts []string
	for _, text := range reply.texts() {
		parts = append(parts, `{"text":`+quote(text)+`}`)
	}
	if name := reply.Tool; name != "" {
		if server, tool, ok := reply.mcpTool(); ok {
			name = "mcp_" + server + "_" + tool
		} else if _, ok := reply.command(); ok {
			name = "run_shell_command"
		}
		parts = append(parts, `{"functionCall":{"name":`+quote(name)+`,"args":`+string(reply.Input)+`}}`)
	}
	tokens := reply.Tokens()
	input := tokens.Input + tokens.CacheRead
	usage := fmt.Sprintf(`{"promptTokenCount":%d,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}`,
		input, tokens.CacheRead, tokens.Output, input+tokens.Output)
	response := `{"candidates":[{"content":{"role":"model","parts":[` + strings.Join(parts, ",") + `]},"finishReason":"STOP"}],` +
		`"usageMetadata":` + usage + `}`
	if request.unstreamed {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, response)
		return
	}
	fmt.Fprintf(w, "data: %s\n\n", response)
}

func (google) failure(reply Reply) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":%s}}`, reply.Status, quote(reply.Text))
}
