package watchdog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/job"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
	"pantheon/internal/upkeep/versions"
)

// report is a loop's state as other goroutines may read it. It is never changed once published.
type report struct {
	control.Persona
	at, restingSince           time.Time
	agent                      proc.ID
	program                    versions.Use
	transcript                 string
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
	place *job.Place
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

func (l *loop) publish() {
	state := l.State.Report()
	l.warn(state)
	next := &report{turn: l.State.Turn.ID, tasks: slices.Clone(l.State.Tasks), servers: l.State.Servers(), Persona: control.Persona{
		State: state.Status, Conversation: l.State.Conversation, Queued: state.Queued, Restarts: l.runner.Restarts,
		Holds: state.Holds, Warnings: slices.Clone(l.warnings),
	}}
	next.at, next.program, next.transcript, next.kind = time.Now(), l.programUse(), l.State.Transcript, l.running()
	next.requests, next.always, next.limit = l.State.OpenRequests(), slices.Clone(l.State.Always), l.limitText()
	l.rest(state)
	next.restingSince = l.restingSince
	next.inThread = l.State.Thread != ""
	next.leaving, next.hasNote = l.State.Leaving(), l.State.Note.Text != "" && l.State.NoteToPass() == ""
	if l.State.Process.Live() {
		next.agent = l.runner.Agent
	}
	next.Billing = l.plan.login.Billing
	next.AgentVersion = l.agentVersion()
	next.AnsweredAt = l.State.AnsweredAt
	if next.checking = l.State.Checking(); l.plan.agent != nil && state.Status != persona.StatusStopped && !l.plan.removed {
		next.place = l.plan.place
	}
	l.published.Store(next)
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
