package scripted

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
)

// anthropic is the Messages API. Request and Reply follow its structure, and the other dialects translate to it.
type anthropic struct{}

func (anthropic) read(r *http.Request, body []byte) (Request, error) {
	request := Request{Conversation: r.Header.Get("X-Claude-Code-Session-Id")}
	err := json.Unmarshal(body, &request)
	return request, err
}

func (anthropic) write(w http.ResponseWriter, request Request, reply Reply) {
	tokens := reply.Tokens()
	usage := fmt.Sprintf(`{"input_tokens":%d,"output_tokens":1,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,`+
		`"cache_creation":{"ephemeral_5m_input_tokens":%[3]d,"ephemeral_1h_input_tokens":0}}`, tokens.Input, tokens.CacheRead, tokens.CacheWrite)
	writeEvent(w, "message_start", `,"message":{"id":"msg_`+rand.Text()+`","type":"message","role":"assistant","model":`+
		quote(request.Model)+`,"content":[],"usage":`+usage+`}`)
	index := 0
	writeBlock := func(block, delta string) {
		writeEvent(w, "content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, index, block))
		writeEvent(w, "content_block_delta", fmt.Sprintf(`,"index":%d,"delta":%s`, index, delta))
		writeEvent(w, "content_block_stop", fmt.Sprintf(`,"index":%d`, index))
		index++
	}
	for _, text := range reply.texts() {
		writeBlock(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(text)+`}`)
	}
	stop := "end_turn"
	switch {
	case reply.Tool != "":
		writeBlock(`{"type":"tool_use","id":"toolu_`+rand.Text()+`","name":`+quote(reply.Tool)+`,"input":{}}`,
			`{"type":"input_json_delta","partial_json":`+quote(string(reply.Input))+`}`)
		stop = "tool_use"
	case reply.Truncated:
		stop = "max_tokens"
	}
	writeEvent(w, "message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, tokens.Output))
	writeEvent(w, "message_stop", "")
}

func (anthropic) failure(reply Reply) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%s,"message":%s}}`, quote(errorType(reply.Status)), quote(reply.Text))
}
