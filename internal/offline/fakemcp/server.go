// Package fakemcp is an MCP server on loopback, which can be slow, down, or behind a sign-in.
package fakemcp

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Options configure a server. Each tool answers with "ran" and its name.
type Options struct {
	Tools []string
	// Delay passes before a connection is accepted.
	Delay  time.Duration
	SignIn bool
	Down   bool
}

// Server is a running MCP server.
type Server struct {
	URL     string
	origin  string
	options Options
	http    *http.Server

	mu          sync.Mutex // guards the rest
	handler     http.Handler
	cutOff      context.CancelFunc
	up          context.Context // ends when the server goes down
	calls       []string
	header      http.Header
	connections int
	grants      grants
}

// Start serves on a free port.
func Start(options Options) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{origin: "http://" + listener.Addr().String(), options: options, cutOff: func() {}}
	s.URL = s.origin + "/mcp"
	s.SetDown(options.Down)
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", s.serve)
	if options.SignIn {
		s.addSignIn(mux)
	}
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close stops the server.
func (s *Server) Close() { _ = s.http.Close() }

// SetDown ends every session. While it is down, the server drops each connection; it keeps its port.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cutOff()
	s.up, s.cutOff = context.WithCancel(context.Background())
	if down {
		s.cutOff()
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "fake", Version: "1"}, nil)
	for _, name := range s.options.Tools {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, s.call)
	}
	server.AddReceivingMiddleware(s.onConnect)
	s.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	handler, up := s.handler, s.up
	s.header = r.Header
	s.mu.Unlock()
	if up.Err() == nil && s.admit(w, r) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(up, cancel)()
		handler.ServeHTTP(w, r.WithContext(ctx))
	}
	if up.Err() != nil {
		panic(http.ErrAbortHandler)
	}
}

func (s *Server) onConnect(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "initialize" {
			time.Sleep(s.options.Delay)
			s.mu.Lock()
			s.connections++
			s.mu.Unlock()
		}
		return next(ctx, method, request)
	}
}

func (s *Server) call(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, request.Params.Name)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran " + request.Params.Name}}}, nil
}

// Calls returns the tools that have been called, oldest first.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Connections counts the sessions that have been opened.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connections
}

// Header returns a header of the last request.
func (s *Server) Header(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.header.Get(name)
}
