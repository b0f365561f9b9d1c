package scripted

import (
	"encoding/json"
	"strings"
	"time"
)

// Request is one call of the model.
type Request struct {
	At           time.Time `json:"-"`
	Conversation string    `json:"-"`
	Model        string    `json:"model"`
	System       Content   `json:"system"`
	Messages     []Entry   `json:"messages"`
	Tools        []Tool    `json:"tools"`

	unstreamed bool // the agent wants the reply in one piece
	internal   bool // the agent asks for its own purposes, such as a title
}

// Tool is a tool that the model is offered.
type Tool struct {
	Name string `json:"name"`
}

// Entry is one element of a conversation, in the role user, assistant or system.
type Entry struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
}

// Block is text, an image, a tool call or a tool's result.
type Block struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content Content `json:"content"`
}

// Content is a list of blocks. The API also allows a bare string.
type Content []Block

// UnmarshalJSON accepts both forms.
func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]Block)(c))
	}
	*c = Content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// String joins all text, that of tool results included.
func (c Content) String() string {
	parts := make([]string, len(c))
	for i, block := range c {
		parts[i] = block.Text + block.Content.String()
	}
	return strings.Join(parts, "\n")
}

// Turn is the end of a conversation: the newest prompt and what has followed it.
type Turn struct {
	Prompt  string
	Context string   // what the agent and its hooks added in the system role
	Results []string // of the tool calls so far
	Images  int
}

// Turn returns the turn that the request belongs to.
func (r Request) Turn() Turn {
	var turn Turn
	for _, entry := range r.Messages {
		switch entry.Role {
		case "system":
			turn.Context += entry.Content.String() + "\n"
		case "user":
			turn.add(entry.Content)
		}
	}
	return turn
}

func (t *Turn) add(content Content) {
	var prompt string
	var images int
	var results []string
	for _, block := range content {
		switch {
		case block.Type == "tool_result":
			results = append(results, block.Content.String())
		case block.Type == "image":
			images++
		case !strings.HasPrefix(block.Text, "<system-reminder>") || strings.Contains(block.Text, "<task-notification>"):
			prompt = block.Text
		}
	}
	if prompt != "" && (len(results) == 0 || content[len(content)-1].Type == "text") {
		*t = Turn{Prompt: prompt, Images: images}
		return
	}
	t.Results = append(t.Results, results...)
}

// Text is the whole conversation, without the system prompt.
func (r Request) Text() string {
	var text strings.Builder
	for _, entry := range r.Messages {
		text.WriteString(entry.Content.String() + "\n")
	}
	return text.String()
}
