// Package scripted is a stand-in for the model: a Messages API on loopback
// that the real Claude Code talks to, answered by a Script.
package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A Script decides the reply to one request. It may block until ctx ends.
type Script func(ctx context.Context, request Request) Reply

// Reply is text, a tool call or an error, given after Delay.
type Reply struct {
	Delay  time.Duration
	Text   string
	Tool   string
	Input  json.RawMessage
	Status int // when set, an HTTP error with Text as its message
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
	mux.HandleFunc("POST /v1/messages", model.answer)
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

func (m *Model) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := Request{At: time.Now(), Conversation: r.Header.Get("X-Claude-Code-Session-Id")}
	if err := json.Unmarshal(body, &request); err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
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
	if reply.Status != 0 {
		writeError(w, reply.Status, reply.Text)
		return
	}
	writeStream(w, request.Model, reply)
}
