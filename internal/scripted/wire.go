package scripted

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
)

var errorTypes = map[int]string{
	http.StatusBadRequest:      "invalid_request_error",
	http.StatusUnauthorized:    "authentication_error",
	http.StatusTooManyRequests: "rate_limit_error",
	529:                        "overloaded_error",
}

func writeError(w http.ResponseWriter, status int, text string) {
	kind, known := errorTypes[status]
	if !known {
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"message":%s}}`, quote(kind), quote(text))
}

func writeStream(w http.ResponseWriter, model string, reply Reply) {
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":` + quote(reply.Text) + `}`
	stop := "end_turn"
	if reply.Tool != "" {
		block = `{"type":"tool_use","id":"toolu_` + rand.Text() + `","name":` + quote(reply.Tool) + `,"input":{}}`
		delta = `{"type":"input_json_delta","partial_json":` + quote(string(reply.Input)) + `}`
		stop = "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(kind, fields string) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
	}
	event("message_start", `,"message":{"id":"msg_`+rand.Text()+`","type":"message","role":"assistant","model":`+
		quote(model)+`,"content":[],"usage":{"input_tokens":1000,"output_tokens":1}}`)
	event("content_block_start", `,"index":0,"content_block":`+block)
	event("content_block_delta", `,"index":0,"delta":`+delta)
	event("content_block_stop", `,"index":0`)
	event("message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":5}`)
	event("message_stop", "")
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
