package agent

import (
	"time"

	"pantheon/internal/agent/mcpconfig"
	"pantheon/internal/config"
)

// Servers is the part of an agent that has to do with MCP servers.
type Servers interface {
	// UsersServers lists the servers that the user's own session in a folder would get.
	UsersServers(dir string, env config.Variables) []Configured
	// WatchServers follows a session's servers. expected are the servers that the session was launched with.
	WatchServers(expected []Configured) ServerWatch
	// SignIn returns the run that signs in to a server, in an empty folder that is to get its files.
	SignIn(server Configured, folder string, browser bool) Command
}

// ServerWatch follows the MCP servers of one session. Only one goroutine may use it.
type ServerWatch interface {
	// Servers returns the servers, sorted by name. more is true while others may yet appear.
	Servers(session Session, now time.Time) (servers []Server, more bool)
}

// Source is where a server is configured.
type Source string

// The sources.
const (
	FromUser    Source = "user"
	FromProject Source = "project"
	FromPlugin  Source = "plugin"
	FromPersona Source = "persona"
)

// Configured is a server in a configuration. Only a server of the user's account has no definition.
type Configured struct {
	Name       string
	Source     Source
	Definition mcpconfig.Definition
	// NeedsSignIn is true if the last session that tried the server was not signed in.
	NeedsSignIn bool
}

// ServerState is the state of a session's connection to a server.
type ServerState string

// The states.
const (
	Connected ServerState = "connected"
	Pending   ServerState = "pending"
	NeedsAuth ServerState = "needs_auth"
	Failed    ServerState = "failed"
)

// Server is one of a session's servers.
type Server struct {
	Name   string
	Source Source
	State  ServerState
	// Cause is a code for a failure. It is not the agent's own text, which may hold a secret.
	Cause string
	// SignedIn is true if the server needs a sign-in, and one has since been made elsewhere.
	SignedIn bool
	// SuspectReason is set if the server counts as connected but may have died. It changes with each new sign of that.
	SuspectReason string
}
