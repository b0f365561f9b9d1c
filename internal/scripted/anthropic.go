package scripted

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
)

// anthropic is the Messages API, in whose terms a Request and a Reply are.
type anthropic struct{}

func (anthropic) read(r *http.Request, body []byte) (Request, error) {
	request := Request{Conversation: r.Header.Get("X-Claude-Code-Session-Id")}
	err := json.Unmarshal(body, &request)
	return request, err
}

func (anthropic) write(w http.ResponseWriter, request Request, reply Reply) {
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":` + quote(reply.Text) + `}`
	stop := "end_turn"
	if reply.Tool != "" {
		block = `{"type":"tool_use","id":"toolu_` + rand.Text() + `","name":` + quote(reply.Tool) + `,"input":{}}`
		delta = `{"type":"input_json_delta","partial_json":` + quote(string(reply.Input)) + `}`
		stop = "tool_use"
	}
	writeEvent(w, "message_start", `,"message":{"id":"msg_`+rand.Text()+`","type":"message","role":"assistant","model":`+
		quote(request.Model)+`,"content":[],"usage":{"input_tokens":1000,"output_tokens":1}}`)
	writeEvent(w, "content_block_start", `,"index":0,"content_block":`+block)
	writeEvent(w, "content_block_delta", `,"index":0,"delta":`+delta)
	writeEvent(w, "content_block_stop", `,"index":0`)
	writeEvent(w, "message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":5}`)
	writeEvent(w, "message_stop", "")
}

func (anthropic) failure(reply Reply) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%s,"message":%s}}`, quote(errorType(reply.Status)), quote(reply.Text))
}
