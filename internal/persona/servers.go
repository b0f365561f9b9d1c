package persona

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
)

const (
	// serversLimit is how long the init prompt waits for servers that are not required.
	serversLimit = 30 * time.Second
	// logLag is how long a server's failure takes to show.
	logLag = 2500 * time.Millisecond
	// Each reconnection leaves a few lines in the conversation, so they come further and further apart.
	minReconnectGap         = 5 * time.Second
	maxRequiredReconnectGap = 15 * time.Minute
	maxReconnectGap         = 6 * time.Hour
)

// NotInSession is the cause of a required server's failure if the session has none of that name.
const NotInSession = "not in this session"

// noLocalNetwork is the cause of a failure if a Mac cannot reach a server on the local network.
const noLocalNetwork = "not reachable on the local network"

// CauseOnLocalNetwork returns the cause to show for a server that a Mac reaches over the local network.
// A connection that macOS has denied looks to the agent like one to a machine that is off.
func CauseOnLocalNetwork(cause string) string {
	notOpened := []string{"EHOSTUNREACH", "ENETUNREACH", "ECONNREFUSED", "ENOTFOUND", "ConnectionRefused", "FailedToOpenSocket"}
	if slices.Contains(notOpened, cause) {
		return noLocalNetwork
	}
	return cause
}

// reconnectState tracks the servers that are to be connected again.
type reconnectState struct {
	failures string    // lists the failed servers and their states
	since    time.Time // when failures last changed
	triedAt  time.Time
	asked    bool      // somebody is waiting, so the next try need not be far off
	checked  string    // the SuspectReason that the last try has tested
	failedAt time.Time // of the last call that failed
	retryAt  time.Time // when a person last asked for a try
	server   string    // the server that the last try was for, if the agent takes only one at a time
}

// Server is one of the session's servers, or one that it lacks.
type Server struct {
	agent.Server
	Required bool
}

// sameServer compares names without case and punctuation, because a name may have been read from a file's name.
func sameServer(a, b string) bool {
	plain := strings.NewReplacer("-", "", "_", "", ".", "", ":", "", " ", "")
	return strings.EqualFold(plain.Replace(a), plain.Replace(b))
}

// Servers returns the session's servers as of the latest capture, and the required ones that it lacks.
func (s *State) Servers() (all []Server) {
	if s.OpenedAt.IsZero() || s.screen.At.Before(s.OpenedAt) {
		return nil
	}
	for _, server := range s.screen.Servers {
		if server.SuspectReason != "" && (server.SuspectReason != s.reconnects.checked || s.since(s.reconnects.triedAt) < logLag) {
			server.State = agent.Pending
		}
		required := slices.ContainsFunc(s.settings.Require, func(name string) bool { return sameServer(name, server.Name) })
		all = append(all, Server{Server: server, Required: required})
	}
	for _, name := range s.settings.Require {
		if !slices.ContainsFunc(all, func(server Server) bool { return sameServer(name, server.Name) }) {
			absent := agent.Server{Name: name, State: agent.Failed, Cause: NotInSession}
			if s.since(s.OpenedAt) < serversLimit/2 {
				absent.State = agent.Pending // an account's servers come late
			}
			all = append(all, Server{Server: absent, Required: true})
		}
	}
	return all
}

// unconnectedRequiredServers returns the required servers that are not connected.
func (s *State) unconnectedRequiredServers() []Server {
	return slices.DeleteFunc(s.Servers(), func(server Server) bool { return !server.Required || server.State == agent.Connected })
}

// missingServer reports whether a required server is not connected.
// It is also true just after a failed call, which may be about to show as a lost server.
func (s *State) missingServer() bool {
	return len(s.unconnectedRequiredServers()) > 0 || len(s.settings.Require) > 0 && s.since(s.reconnects.failedAt) < logLag
}

// connecting reports whether the first prompt should still wait for servers to connect.
func (s *State) connecting() bool {
	pending := func(server agent.Server) bool { return server.State == agent.Pending }
	return s.Process == Starting && s.since(s.OpenedAt) < serversLimit &&
		(s.screen.MoreServers || slices.ContainsFunc(s.screen.Servers, pending))
}

// trackServerFailures restarts the backoff when the set of failed servers changes.
func (s *State) trackServerFailures() {
	if s.screen.View.Reconnecting {
		s.reconnects.triedAt = s.now // the pause between tries counts from a try's end
	}
	failures := ""
	for _, server := range s.Servers() {
		if server.State == agent.Failed || server.State == agent.NeedsAuth {
			failures += fmt.Sprintln(server.Name, server.State, server.SignedIn)
		}
	}
	if failures != s.reconnects.failures {
		s.reconnects.failures = failures
		s.reconnects.since = s.now
	}
}

func (s *State) reconnectDue() bool {
	return s.since(s.reconnects.triedAt) >= minReconnectGap && slices.ContainsFunc(s.Servers(), s.wantsReconnect)
}

// wantsReconnect reports whether it is time to try a server again. The pause grows with the age of the failure.
func (s *State) wantsReconnect(server Server) bool {
	last := s.reconnects
	age := s.since(last.since)
	pause := min(s.since(last.triedAt), age)
	disconnected := server.State == agent.Failed || server.State == agent.NeedsAuth
	newlySignedIn := server.SignedIn && last.triedAt.Before(last.since)
	switch {
	case server.SuspectReason != "":
		return server.SuspectReason != last.checked
	case !disconnected || server.Cause == NotInSession:
		return false
	case last.asked || newlySignedIn:
		return true
	case server.State == agent.NeedsAuth:
		return pause >= maxReconnectGap || server.Required && pause >= maxRequiredReconnectGap // in case a sign-in went unseen
	case server.Required:
		return pause >= min(max(age/4, minReconnectGap), maxRequiredReconnectGap)
	}
	return pause >= min(max(age/2, 2*minReconnectGap), maxReconnectGap)
}

// ServerToReconnect names the server that the present reconnection is for, to an agent that takes only one at a time.
func (s *State) ServerToReconnect() string { return s.reconnects.server }

// nextServerToReconnect prefers a server that is newly suspected. Those that are not connected take turns.
func (s *State) nextServerToReconnect() string {
	var names []string
	for _, server := range s.screen.Servers {
		if server.SuspectReason != "" && server.SuspectReason != s.reconnects.checked {
			return server.Name
		}
		if server.State == agent.Failed || server.State == agent.NeedsAuth {
			names = append(names, server.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return names[(slices.Index(names, s.reconnects.server)+1)%len(names)]
}

func (s *State) reconnect() {
	s.reconnects.triedAt = s.now
	s.reconnects.asked = false
	s.reconnects.server = s.nextServerToReconnect()
	for _, server := range s.screen.Servers {
		if server.SuspectReason != "" {
			s.reconnects.checked = server.SuspectReason
		}
	}
	s.handOver(QueuedMessage{ID: s.ownID("mend"), Command: agent.Reconnect})
}

// recordToolCall records a call of an MCP tool, and what it was for.
func (s *State) recordToolCall(event agent.Event) {
	if event.Tool.Server == "" {
		return
	}
	switch {
	case event.Kind == agent.CallEnded && event.Failed:
		s.reconnects.failedAt = s.now
	case event.Kind == agent.CallBegan || event.Kind == agent.CallTaken:
		called := Called{Tool: event.Tool.String(), Denial: event.Text, Message: s.causeOf(event.Subagent).Serves}
		if s.task(event.Subagent) == nil && s.Turn.Message.ID != "" {
			called.Message = s.Turn.Message.ID
		}
		s.emit(called)
	}
}
