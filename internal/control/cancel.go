package control

import (
	"context"
	"encoding/json"
	"net/http"

	"pantheon/internal/message"
)

// Cancel selects waiting messages. Each field that is set narrows the selection.
type Cancel struct {
	IDs     []message.ID `json:"ids,omitempty"`
	Persona string       `json:"persona,omitempty"`
	// By is the name of whoever cancels, and User their id in a chat. OnlyOwn keeps to the messages that User has sent.
	By      string `json:"-"`
	User    string `json:"-"`
	OnlyOwn bool   `json:"-"`
}

// Cancelled is the result of a Cancel.
type Cancelled struct {
	IDs []message.ID `json:"cancelled"`
	// TooLate are the selected messages that had started or ended.
	TooLate []message.ID `json:"too_late,omitempty"`
}

// Cancel ends waiting messages without a turn.
func (c *Client) Cancel(ctx context.Context, request Cancel) (Cancelled, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Cancelled{}, err
	}
	return callWithin[Cancelled](ctx, longTimeout, c, http.MethodPost, "cancellations", body)
}
