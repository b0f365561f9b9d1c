package claude

import (
	"slices"

	"pantheon/internal/agent"
	"pantheon/internal/agent/transcript"
)

// syntheticModel marks an entry that Claude Code wrote in the model's place, such as an error.
const syntheticModel = "<synthetic>"

// turnEntry is a line of the transcript. Each block of a response has a line of its own, with the response's id.
// Only prompts and tool results carry the turn's id.
type turnEntry struct {
	Type    string `json:"type"`
	UUID    string `json:"uuid"`
	Turn    string `json:"promptId"`
	Message struct {
		ID         string `json:"id"`
		Model      string `json:"model"`
		StopReason string `json:"stop_reason"`
		Content    []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	} `json:"message"`
}

// ReadTurn goes back through the transcript until it meets a prompt or a result of another turn.
func (Agent) ReadTurn(turn agent.Turn) agent.TurnText {
	var responses []transcript.Response
	ofThisTurn := 0 // how many of the responses are known to follow a prompt of this turn
	responseID := ""
	finished, failed := false, false
	seen := map[string]bool{} // a compaction may write the entries that it keeps a second time
	for entry := range transcript.Backward[turnEntry](turn.Transcript) {
		isMessage := entry.Type == "user" || entry.Type == "assistant"
		if !isMessage || seen[entry.UUID] {
			continue
		}
		if len(seen) == 0 {
			finished = entry.Message.StopReason == "end_turn"
			failed = entry.Message.Model == syntheticModel
		}
		seen[entry.UUID] = true
		if entry.Turn != "" && entry.Turn != turn.ID {
			break
		}
		if entry.Turn != "" {
			ofThisTurn = len(responses)
		}
		if entry.Type == "user" || entry.Message.Model == syntheticModel {
			continue
		}
		if len(responses) == 0 || entry.Message.ID != responseID {
			responseID = entry.Message.ID
			responses = append(responses, transcript.Response{})
		}
		entry.addTo(&responses[len(responses)-1])
	}
	if ofThisTurn == 0 {
		if reason, isBlocked := readBlock(turn); isBlocked {
			return agent.TurnText{IsBlocked: true, BlockReason: reason}
		}
	}
	return agent.TurnText{
		Written:     transcript.Passages(responses[:ofThisTurn]),
		ModelEnded:  finished && ofThisTurn > 0,
		EndsInError: failed,
	}
}

func (e turnEntry) addTo(response *transcript.Response) {
	if e.Message.StopReason == "max_tokens" {
		response.Truncated = true
	}
	for _, block := range slices.Backward(e.Message.Content) {
		switch block.Type {
		case "text":
			response.Blocks = append(response.Blocks, block.Text)
		case "tool_use":
			response.CallsTool = true
		}
	}
}
