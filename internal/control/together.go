package control

import (
	"context"
	"net/http"
	"time"

	"pantheon/internal/memory"
)

// Together is the part of the Service with which personas work together and remember.
// Where a request names a persona, one that calls may name only itself, or leave that out.
type Together interface {
	Delegate(ctx context.Context, caller string, request Delegation) (Receipt, error)
	Reply(ctx context.Context, caller string, reply Reply) (Done, error)
	Thread(ctx context.Context, caller string, request ThreadRequest) (Text, error)
	Recall(ctx context.Context, caller string, request Recall) ([]memory.Episode, error)
	Forget(ctx context.Context, caller string, request Forget) (Done, error)
	Note(ctx context.Context, caller string, request Note) (Text, error)
	Trail(ctx context.Context, caller string, item Text) ([]Mention, error)
}

// Text is a request or a result that is only text.
type Text struct {
	Text string `json:"text"`
}

// Delegation hands the caller's present message to another persona.
type Delegation struct {
	To      string `json:"to"`
	Task    string `json:"task"`
	Context string `json:"context"`
}

// Reply answers the caller's present message before its turn ends.
type Reply struct {
	Text string `json:"text"`
}

// ThreadRequest asks for a thread. Without a place it is the caller's present one.
type ThreadRequest struct {
	Persona string `json:"persona,omitempty"`
	Place   string `json:"place,omitempty"`
}

// Recall searches a persona's episodes.
type Recall struct {
	Persona string `json:"persona,omitempty"`
	Query   string `json:"query"`
}

// Forget erases episodes, or without ids the whole memory.
type Forget struct {
	Persona string  `json:"persona"`
	IDs     []int64 `json:"ids,omitempty"`
}

// Note reads a channel's note, or with a text replaces it. A persona's channel is always its present one.
type Note struct {
	Persona string  `json:"persona,omitempty"`
	Channel string  `json:"channel,omitempty"`
	Text    *string `json:"text,omitempty"`
}

// Mention is a thread that names a work item.
type Mention struct {
	Place   string    `json:"place"`
	Link    string    `json:"link"`
	Private bool      `json:"private"`
	At      time.Time `json:"at"`
}

func routeTogether(mux *http.ServeMux, service Together) {
	accept(mux, "POST /v1/delegations", service.Delegate)
	accept(mux, "POST /v1/replies", service.Reply)
	accept(mux, "POST /v1/thread", service.Thread)
	accept(mux, "POST /v1/memory/search", service.Recall)
	accept(mux, "POST /v1/memory/forget", service.Forget)
	accept(mux, "POST /v1/memory/note", service.Note)
	accept(mux, "POST /v1/trail", service.Trail)
}

// Delegate hands the present message over.
func (c *Client) Delegate(ctx context.Context, request Delegation) (Receipt, error) {
	return submit[Receipt](ctx, c, "delegations", request)
}

// Reply answers the present message.
func (c *Client) Reply(ctx context.Context, text string) (Done, error) {
	return submit[Done](ctx, c, "replies", Reply{text})
}

// Thread reads a thread.
func (c *Client) Thread(ctx context.Context, request ThreadRequest) (Text, error) {
	return submit[Text](ctx, c, "thread", request)
}

// Recall returns the best episodes first.
func (c *Client) Recall(ctx context.Context, request Recall) ([]memory.Episode, error) {
	return submit[[]memory.Episode](ctx, c, "memory/search", request)
}

// Forget erases episodes.
func (c *Client) Forget(ctx context.Context, request Forget) (Done, error) {
	return submit[Done](ctx, c, "memory/forget", request)
}

// Note returns a channel's note as it then is.
func (c *Client) Note(ctx context.Context, request Note) (Text, error) {
	return submit[Text](ctx, c, "memory/note", request)
}

// Trail returns the threads that name an item, the latest first.
func (c *Client) Trail(ctx context.Context, item string) ([]Mention, error) {
	return submit[[]Mention](ctx, c, "trail", Text{item})
}
