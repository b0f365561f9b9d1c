package agent

import (
	"time"

	"pantheon/internal/config"
)

// Basic is embedded by an agent that has no scheduler, no mod and no one-shot mode, and reports nothing of its MCP servers.
type Basic struct{}

// OneShot is never called without the ability Routes.
func (Basic) OneShot(string) []string { return nil }

// RepairPrompt is never called without the ability SessionJobs.
func (Basic) RepairPrompt([]Cron, []string) string { return "" }

// DurableCrons returns no jobs.
func (Basic) DurableCrons(string) []DurableCron { return nil }

// UsersServers returns no servers.
func (Basic) UsersServers(string, config.Variables) []Configured { return nil }

// SignIn is never called without the ability Servers.
func (Basic) SignIn(Configured, string, bool) Command { return Command{} }

// IsReadyForMod is never called without the ability Mod.
func (Basic) IsReadyForMod(Session) bool { return false }

// RejectsMod is false, since no launch has a mod.
func (Basic) RejectsMod(string) bool { return false }

// Transcripts returns only the main thread's transcript.
func (Basic) Transcripts(transcript string) []string { return []string{transcript} }

// WatchServers returns a watch that always reports each expected server as pending.
func (Basic) WatchServers(expected []Configured) ServerWatch { return unwatched(expected) }

type unwatched []Configured

func (u unwatched) Servers(Session, time.Time) (servers []Server, more bool) {
	for _, server := range u {
		servers = append(servers, Server{Name: server.Name, Source: server.Source, State: Pending})
	}
	return servers, false
}
