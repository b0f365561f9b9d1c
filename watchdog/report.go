package watchdog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
	"pantheon/internal/scheduler"
)

// report is a loop's state as other goroutines may read it. It is never changed once published.
type report struct {
	control.Persona
	at, restingSince           time.Time
	agent                      proc.ID
	program, transcript        string
	kind                       agent.Agent
	requests                   []persona.Request
	always                     []string
	limit                      string // why the model does not answer
	leaving, hasNote, inThread bool
	turn                       string
	tasks                      []persona.Task
	servers                    []persona.Server
	// checking is true until a heartbeat is over.
	checking bool
	// place is nil while no job may run.
	place *scheduler.Place
}

// lacking names the required servers that are not connected.
func (r *report) lacking() string {
	var names []string
	for _, server := range r.servers {
		if server.Required && server.State != agent.Connected {
			names = append(names, fmt.Sprintf("%s (%s)", server.Name, server.State))
		}
	}
	return strings.Join(names, ", ")
}

func (r *report) stillServes(id message.ID) bool {
	return slices.ContainsFunc(r.tasks, func(task persona.Task) bool { return task.Running && task.Cause.Serves == id })
}

// remedies word each hold that needs a person. The arguments are the persona and the detail.
var remedies = map[persona.Hold]string{
	persona.HoldDialog:       "%[1]s shows a dialog (%[2]q). Answer it in `pantheon attach %[1]s`, or from a chat with `!peek %[1]s` and `!keys`.",
	persona.HoldUnrecognised: "%[1]s's screen is not its prompt (%[2]q). See `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldDraft:        "%[1]s has a draft that cannot be put aside. Send or clear it in `pantheon attach %[1]s`.",
	persona.HoldEdited:       "A message in %[1]s's box may have been edited. Clear the box with Ctrl+C in `pantheon attach %[1]s`.",
	persona.HoldMode:         "%[1]s's pane does not leave %[2]s. Leave it in `pantheon attach %[1]s`.",
	persona.HoldBusy:         "%[1]s has long been busy outside any turn, and messages wait. See `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldSwitch:       "%[1]s does not change its conversation when told to. See `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldTask:         "%[1]s's other threads have long waited for a background task. End that in `pantheon attach %[1]s`, or run `pantheon restart %[1]s`.",
	persona.HoldUnread:       "%[1]s does not react to keys. Run `pantheon restart %[1]s`.",
	persona.HoldInitFailed: "%[1]s could not read its harness: %[2]s. Mend that; " +
		"it tries again by itself, or at once with `pantheon up %[1]s`.",
	persona.HoldNoHooks: "%[1]s's agent runs no hooks, so no delivery could be confirmed. " +
		"If the pantheon program was moved, run `pantheon down` and `pantheon up`; if the agent's settings switch hooks off, as disableAllHooks does, " +
		"undo that and run `pantheon restart %[1]s`.",
}

func (l *loop) publish() {
	state := l.State.Report()
	for hold, remedy := range remedies {
		text := ""
		if hold == state.Stuck && (hold != persona.HoldDialog || len(l.State.Requests) == 0) {
			text = fmt.Sprintf(remedy, l.name, state.Detail)
			if hold == persona.HoldDialog {
				text += l.consentHint()
			}
		}
		l.warnings.Set(l.log, string(hold), text)
	}
	l.warnOfLaunch()
	l.warnOfHeartbeat()
	l.warnOfRequests()
	l.warnOfHealth()
	l.warnings.Set(l.log, "agent_version", l.unfitness())
	l.warnOfServers(state.Stuck == persona.HoldRequired)

	next := &report{turn: l.State.Turn.ID, tasks: slices.Clone(l.State.Tasks), servers: l.State.Servers(), Persona: control.Persona{
		State: state.Status, Conversation: l.State.Conversation, Queued: state.Queued, Restarts: l.runner.Restarts,
		Holds: state.Holds, Warnings: slices.Clone(l.warnings),
	}}
	next.at, next.program, next.transcript, next.kind = time.Now(), l.plan.spec.Program, l.State.Transcript, l.running()
	next.requests, next.always, next.limit = l.State.OpenRequests(), slices.Clone(l.State.Always), l.limitText()
	l.rest(state)
	next.restingSince = l.restingSince
	next.inThread = l.State.Thread != ""
	next.leaving, next.hasNote = l.State.Leaving(), l.State.Note.Text != "" && l.State.NoteToPass() == ""
	if l.State.Process.Live() {
		next.agent = l.runner.Agent
	}
	next.Billing = l.plan.login.Billing
	if next.checking = l.State.Checking(); l.plan.agent != nil && state.Status != persona.StatusStopped && !l.plan.removed {
		next.place = l.plan.place
	}
	l.published.Store(next)
}

func (l *loop) consentHint() string {
	if l.view.Consent == agent.TrustWorkspace && !l.plan.persona.TrustWorkspace {
		return fmt.Sprintf(" Or trust the workspace and its MCP servers with trust_workspace = true in %s.", l.daemon.home.Config())
	}
	return ""
}

func (l *loop) warnOfLaunch() {
	// The warning lasts through the next tries, until one of them starts.
	if exit := l.runner.Exit; l.State.Process == persona.Backoff && exit != nil && exit.RetryAt.After(exit.At) {
		l.warnings.Set(l.log, "agent_exits", fmt.Sprintf("%s's agent %s. Mend the cause; it tries again at %s, or at once with "+
			"`pantheon up %[1]s` (`pantheon restart %[1]s --fresh` if the conversation is at fault). Its last output:\n%[4]s", l.name, exit.How, exit.RetryAt.Format(time.TimeOnly), cmp.Or(exit.Output, "(none)")))
	} else if !l.State.OpenedAt.IsZero() || l.keeper.stopped {
		l.warnings.Set(l.log, "agent_exits", "")
	}

	lost := ""
	if l.runner.Abandoned != "" && !l.State.OpenedAt.IsZero() {
		lost = fmt.Sprintf("%s's conversation %s failed to resume twice, so it has a new one and does not remember earlier turns. "+
			"Tell it what it needs to know; `pantheon restart %[1]s` clears this warning.", l.name, l.runner.Abandoned)
	}
	l.warnings.Set(l.log, "conversation_lost", lost)

	pending := ""
	if l.outdated() && l.State.Process.Live() {
		pending = fmt.Sprintf("%s's settings have changed. It restarts once it has no turn, draft or background task, "+
			"or at once with `pantheon restart %[1]s`.", l.name)
	}
	l.warnings.Set(l.log, "restart_pending", pending)
}

// status corrects the published report by what may have happened since: an arrival or a death.
func (l *loop) status(queued int) control.Persona {
	published := l.published.Load()
	status := published.Persona
	status.Name, status.Queued = l.name, queued
	status.Holds = append([]persona.Hold{}, status.Holds...)
	status.Warnings = append([]control.Warning{}, status.Warnings...)
	if published.agent.Alive() {
		status.PID = published.agent.PID
	} else if status.State == "" || status.State == persona.StatusIdle || status.State == persona.StatusBusy {
		status.State = persona.StatusStarting
	}
	if status.State == persona.StatusIdle && queued > 0 && len(status.Holds) == 0 {
		status.State = persona.StatusBusy
	}
	if status.Conversation == "" {
		recorded, _ := l.folder.Conversation().Read()
		status.Conversation = recorded.ID
	}
	return status
}

func (l *loop) showStatus(ctx context.Context) {
	published := l.published.Load()
	name := l.name
	if display := l.plan.persona.DisplayName; display != name && display != "" {
		name = fmt.Sprintf("%s (%s)", display, name)
	}
	text := fmt.Sprintf("%s · %s · %d queued", name, published.State, published.Queued)
	if text != l.statusBar && l.State.Process != persona.Absent && l.daemon.tmux.SetStatus(ctx, l.runner.Pane, text) == nil {
		l.statusBar = text
	}
}
