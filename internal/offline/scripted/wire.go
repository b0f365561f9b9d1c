package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// dialect is one provider's API.
type dialect interface {
	read(r *http.Request, body []byte) (Request, error)
	write(http.ResponseWriter, Request, Reply)
	// failure is the body of an HTTP error.
	failure(Reply) string
}

func errorType(status int) string {
	return cmp.Or(map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusTooManyRequests: "rate_limit_error",
		529:                        "overloaded_error",
	}[status], "api_error")
}

func (r Reply) mcpTool() (server, tool string, ok bool) {
	rest, isMCP := strings.CutPrefix(r.Tool, "mcp__")
	server, tool, _ = strings.Cut(rest, "__")
	return server, tool, isMCP
}

func (r Reply) command() (string, bool) {
	var input struct{ Command string }
	err := json.Unmarshal(r.Input, &input)
	return input.Command, r.Tool == "Bash" && err == nil
}

func writeEvent(w http.ResponseWriter, kind, fields string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
