package persona

import (
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/agent"
)

// Wait says why a message that is queued now does not start at once.
type Wait struct {
	// Why finishes the sentence "This is waiting because". Guests read it too, so it names no path and quotes no screen.
	Why string
	// Long is true if the model does not answer, which is known to take a while.
	Long bool
	// ForServer is true if a required MCP server is not connected.
	ForServer bool
}

// WhyWaiting explains the report to a sender.
func (s *State) WhyWaiting(report Report, around Surroundings) Wait {
	wait := Wait{Why: s.usualReason(report, around.Name), ForServer: len(s.unconnectedRequiredServers()) > 0}
	if s.Limit.Fault != "" && report.Status != StatusStopped {
		wait.Why = s.Limit.describe(around)
		wait.Long = true
	}
	return wait
}

func (s *State) usualReason(report Report, name string) string {
	held := func(holds ...Hold) bool {
		return slices.ContainsFunc(report.Holds, func(hold Hold) bool { return slices.Contains(holds, hold) })
	}
	var missing []string
	remedy := ""
	for _, server := range s.unconnectedRequiredServers() {
		missing = append(missing, fmt.Sprintf("%s (%s)", server.Name, server.State))
		if server.State == agent.NeedsAuth {
			remedy = ", until an owner signs in with `!login`"
		}
	}
	switch {
	case report.Status == StatusStopped:
		return name + " is stopped, until an owner sends `!restart " + name + "`"
	case report.Status == StatusBackoff:
		return name + "'s agent keeps ending, and is being started again"
	case len(missing) > 0:
		return name + " needs an MCP server that is not connected: " + strings.Join(missing, ", ") + remedy
	case held(HoldTask):
		return name + " is waiting for a background task in another thread"
	case slices.ContainsFunc(s.OpenRequests(), Request.IsQuestion):
		return name + " has asked a question, and waits for an owner's answer"
	case len(s.OpenRequests()) > 0:
		return name + " waits for an owner's approval"
	case held(HoldPoisoned):
		return "the model refuses " + name + "'s conversation, which an owner must replace"
	case held(HoldDialog):
		return name + " has a question open at its terminal, which an owner must answer"
	case report.Status == StatusBlocked:
		return name + " needs an owner's help (`!status` says with what)"
	case report.Status == StatusStarting:
		return name + " is starting"
	case held(HoldMod):
		return name + "'s session does not answer just now"
	case held(HoldTyping):
		return "somebody is typing at " + name + "'s terminal"
	case held(HoldDraft, HoldMode):
		return name + "'s terminal has a draft or a panel open"
	}
	return name + " is busy with earlier work"
}

// Corrected returns the report's status, adjusted for what may have happened since: the agent has died, or a message has arrived.
func (r Report) Corrected(agentAlive bool, queued int) Status {
	seemsToRun := r.Status == StatusIdle || r.Status == StatusBusy
	switch {
	case r.Status == "", seemsToRun && !agentAlive:
		return StatusStarting
	case r.Status == StatusIdle && queued > 0 && len(r.Holds) == 0:
		return StatusBusy
	}
	return r.Status
}

// StatusWithoutWatchdog is a persona's status while no watchdog runs. A session that is still up then gets no messages.
func StatusWithoutWatchdog(runnerAlive bool) Status {
	if runnerAlive {
		return StatusBlocked
	}
	return StatusStopped
}
