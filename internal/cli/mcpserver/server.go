// Package mcpserver is `pantheon mcp`: the tools that each persona has, as thin calls to the watchdog.
package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pantheon/internal/control"
)

// Tools holds the MCP tools of one persona. Client carries the persona's identity, so no tool takes it as an argument.
type Tools struct {
	Client  *control.Client
	Persona string
	// Await waits for a message to end, even across a restart of the watchdog.
	Await func(context.Context, control.Receipt) (control.Receipt, error)
	// Listed is called when the agent has asked for the tools.
	Listed func()
}

// Serve runs the MCP server on standard input and output until they close.
func (t Tools) Serve(ctx context.Context, version string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "pantheon", Version: version}, nil)
	addTool(server, "personas", "List the personas, with what each is for and its state.", t.personas)
	addTool(server, "send", "Send another persona a message, and go on. Its answer comes later, as a message.", t.send)
	addTool(server, "ask", "Consult another persona, and wait for its answer, which only you get.", t.ask)
	addTool(server, "delegate", "Hand the present request to another persona, who answers the person and takes over the thread.", t.delegate)
	addTool(server, "post", "Post text or a file in a chat, under your own bot. Your reply needs no tool.", t.post)
	addTool(server, "reply", "Answer the present message now. The final text of this turn is then not sent.", t.reply)
	addTool(server, "read_thread", "Read a chat thread.", t.readThread)
	addTool(server, "schedule", "Have a prompt come to you later, once or repeatedly. It never expires. Give one of in, at and schedule.", t.schedule)
	addTool(server, "cancel_job", "End one of your jobs. Without a name, it lists them. `pantheon jobs` also has pause, resume and edit.", t.cancelJob)
	addTool(server, "recall", "Search your own earlier turns, also those of other conversations.", t.recall)
	addTool(server, "note", "Read or replace your short note for the present channel. It comes back to you there when a conversation lacks it.", t.note)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				defer t.Listed()
			}
			return next(ctx, method, request)
		}
	})
	return server.Run(ctx, &mcp.StdioTransport{})
}

func addTool[Input any](server *mcp.Server, name, description string, call func(context.Context, Input) (string, error)) {
	mcp.AddTool(server, &mcp.Tool{Name: name, Description: description},
		func(ctx context.Context, _ *mcp.CallToolRequest, input Input) (*mcp.CallToolResult, any, error) {
			text, err := call(ctx, input)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
}
