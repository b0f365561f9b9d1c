package agent

import (
	"time"

	"pantheon/internal/config"
)

// Basic is embedded by an agent that has no scheduler, tells nothing of its servers, and cannot be consulted.
type Basic struct{}

// OneShot is never called without the ability Routes.
func (Basic) OneShot(string) []string { return nil }

// RepairPrompt is never called without the ability SessionJobs.
func (Basic) RepairPrompt([]Cron, []string) string { return "" }

// DurableCrons finds none.
func (Basic) DurableCrons(string) []DurableCron { return nil }

// UsersServers knows of none.
func (Basic) UsersServers(string, config.Variables) []Configured { return nil }

// SignIn is never called without the ability Servers.
func (Basic) SignIn(Configured, string, bool) Command { return Command{} }

// Transcripts knows of no subagent's.
func (Basic) Transcripts(transcript string) []string { return []string{transcript} }

// WatchServers leaves each pending, until the server itself says otherwise.
func (Basic) WatchServers(expected []Configured) ServerWatch { return unwatched(expected) }

type unwatched []Configured

func (u unwatched) Servers(Session, time.Time) (servers []Server, more bool) {
	for _, server := range u {
		servers = append(servers, Server{Name: server.Name, Source: server.Source, State: Pending})
	}
	return servers, false
}
