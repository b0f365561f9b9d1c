// Package scripted is a stand-in for the model: each provider's API on
// loopback, which the real agents talk to, answered by a Script.
package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"pantheon/internal/agent"
)

// A Script decides the reply to one request. It may block until ctx ends.
type Script func(ctx context.Context, request Request) Reply

// Reply is text, a tool call or an error, given after Delay. Bash and mcp__SERVER__TOOL become each agent's names for them.
type Reply struct {
	Delay time.Duration
	// Blocks are blocks of text that come ahead of Text.
	Blocks []string
	Text   string
	Tool   string
	Input  json.RawMessage
	Status int // when set, an HTTP error with Text as its message
	Header http.Header
	// InputTokens and OutputTokens are what the reply says that it has used. Zero stands for 1000 and 5.
	InputTokens, OutputTokens int
	// CacheReadTokens is how many tokens it says that it has read from the prompt cache, besides InputTokens.
	CacheReadTokens int

	// The fields below apply only to the Messages API.

	// Truncated ends the reply as the limit on output tokens does.
	Truncated bool
	// CachedTokens is how many tokens the reply says that it has written to the prompt cache.
	CachedTokens int
}

// Tokens returns what the reply says that it has used.
func (r Reply) Tokens() agent.Tokens {
	return agent.Tokens{Input: cmp.Or(r.InputTokens, 1000), Output: cmp.Or(r.OutputTokens, 5), CacheWrite: r.CachedTokens, CacheRead: r.CacheReadTokens}
}

// texts returns the reply's blocks of text, in order.
func (r Reply) texts() []string {
	if r.Text == "" {
		return r.Blocks
	}
	return append(slices.Clone(r.Blocks), r.Text)
}

// Model is a running endpoint.
type Model struct {
	URL    string
	script Script
	server *http.Server

	mu       sync.Mutex // guards requests
	requests []Request
}

// Start serves script on a free loopback port.
func Start(script Script) (*Model, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	model := &Model{URL: "http://" + listener.Addr().String(), script: script}
	mux := http.NewServeMux()
	for route, api := range map[string]dialect{"/v1/messages": anthropic{}, "/v1/responses": openAI{}, "/v1beta/models/{call}": google{}} {
		mux.HandleFunc("POST "+route, func(w http.ResponseWriter, r *http.Request) { model.answer(api, w, r) })
	}
	model.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = model.server.Serve(listener) }()
	return model, nil
}

// Close stops the endpoint and cuts off replies that are still delayed.
func (m *Model) Close() { _ = m.server.Close() }

// Requests returns what the endpoint has received, oldest first.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Forget drops the requests so far, which would fill the memory in a long run.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = nil
}

func (m *Model) answer(api dialect, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := api.read(r, body)
	request.At = time.Now()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if request.internal {
		api.write(w, request, Reply{Text: "{}"})
		return
	}
	m.mu.Lock()
	m.requests = append(m.requests, request)
	m.mu.Unlock()

	reply := m.script(r.Context(), request)
	select {
	case <-time.After(reply.Delay):
	case <-r.Context().Done():
		return
	}
	maps.Copy(w.Header(), reply.Header)
	if reply.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Status)
		fmt.Fprint(w, api.failure(reply))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	api.write(w, request, reply)
}
