package supervisor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/job"
	"pantheon/internal/message"
	"pantheon/internal/persona"
	"pantheon/internal/proc"
	"pantheon/internal/upkeep/versions"
	"pantheon/internal/warning"
)

// report is a loop's state as other goroutines may read it, without waiting for the loop. It never changes once it is published.
type report struct {
	control.Persona
	at        time.Time
	idleSince time.Time
	wait      persona.Wait

	process     proc.ID // the agent's, while it runs
	kind        agent.Agent
	programUse  versions.Use
	transcript  string
	contextSize agent.ContextSize
	servers     []persona.Server
	account     string
	windows     agent.WindowReading

	activity persona.Activity
	spec     home.Spec // it has the secrets to mask in what is shown of the activity

	turn         string
	tasks        []persona.Task
	requests     []persona.Request
	rules        []string // what an owner has allowed for good
	inThread     bool
	writingNote  bool // for the next conversation
	hasNote      bool
	checkingJobs bool
	// jobShell is nil while no job may run.
	jobShell *job.Shell
}

// canAnswer reports whether a prompt would get an answer soon.
func (r *report) canAnswer() bool {
	isUp := r.State == persona.StatusIdle || r.State == persona.StatusBusy
	return isUp && !r.wait.Long && r.process.Alive() && !r.process.Stopped()
}

// publish brings the warnings up to date, and replaces the report.
func (l *loop) publish() {
	state := l.State.Report()
	around := l.surroundings()
	for _, next := range slices.Concat(l.State.Warnings(state, around), l.versionWarnings()) {
		l.warn(next)
	}
	l.trackIdleness(state)
	next := &report{
		Persona: control.Persona{
			State:        state.Status,
			Conversation: l.State.Conversation,
			Queued:       state.Queued,
			Restarts:     l.runner.Restarts,
			Billing:      l.desired.login.Billing,
			AgentVersion: l.agentVersion(),
			Model:        l.desired.persona.Model,
			AnsweredAt:   l.State.AnsweredAt,
			Holds:        state.Holds,
			Warnings:     slices.Clone(l.warnings),
		},
		at:           l.now(),
		idleSince:    l.idleSince,
		wait:         l.State.WhyWaiting(state, around),
		kind:         l.runningAgent(),
		programUse:   l.programUse(),
		transcript:   l.State.Transcript,
		contextSize:  l.State.ContextSize,
		account:      l.desired.login.Account,
		windows:      l.State.Windows,
		servers:      l.State.Servers(),
		activity:     l.State.Activity(l.published.Load().activity),
		spec:         l.desired.spec,
		turn:         l.State.Turn.ID,
		tasks:        slices.Clone(l.State.Tasks),
		requests:     l.State.OpenRequests(),
		rules:        slices.Clone(l.State.Always),
		inThread:     l.State.Thread != "",
		writingNote:  l.State.WritingNote(),
		hasNote:      l.State.HandOverNote.Text != "" && l.State.NoteToPass() == "",
		checkingJobs: l.State.Checking(),
	}
	next.Delivery, next.WhyKeys = l.way()
	if l.State.Process.Live() {
		next.process = l.runner.Agent
	}
	if state.Status != persona.StatusStopped && !l.desired.removed {
		next.jobShell = l.desired.jobShell
	}
	l.published.Store(next)
}

func (l *loop) surroundings() persona.Surroundings {
	around := persona.Surroundings{
		Name:             l.name,
		ConfigFile:       l.supervisor.Home.Config(),
		Zone:             l.zone(),
		HowToLogIn:       l.runningAgent().Traits().HowToLogIn(l.name),
		Stopped:          l.runnerPhase == persona.RunnerRemoved,
		LostConversation: l.runner.Abandoned,
		MemoryUsed:       l.memory.bytes,
		MemoryLimit:      l.desired.persona.Limits.Memory,
	}
	if exit := l.runner.Exit; exit != nil && exit.RetryAt.After(exit.At) {
		around.Exit = &persona.EarlyExit{How: exit.How, Output: exit.Output, RetryAt: exit.RetryAt}
	}
	return around
}

// Status returns a persona's status, without its chats and its usage. queued is the number of its messages that the store has waiting.
func (s *Supervisor) Status(p config.Persona, queued int) control.Persona {
	l := s.loopOf(p.Name)
	published := l.published.Load()
	status := published.Persona
	status.Name = p.Name
	status.DisplayName = p.DisplayName
	status.Description = p.Description
	status.Queued = queued
	status.Work = s.workOf(published.activity)
	// The copies are never nil, so that they are lists in JSON.
	status.Holds = append([]persona.Hold{}, status.Holds...)
	status.Warnings = append(warning.List{}, status.Warnings...)
	if refused := s.files.warning.Load(); refused != nil {
		status.Warnings = append(status.Warnings, *refused)
	}
	if unclaimed := s.files.unclaimed.Load(); unclaimed != nil {
		status.Warnings = append(status.Warnings, *unclaimed)
	}
	alive := published.process.Alive()
	if alive {
		status.PID = published.process.PID
	}
	status.State = persona.Report{Status: status.State, Holds: status.Holds}.Corrected(alive, queued)
	if status.Conversation == "" {
		recorded, _ := l.folder.Conversation().Read() // a damaged record names no conversation
		status.Conversation = recorded.ID
	}
	return status
}

// WhyWaiting says why a message to a persona would not start at once, and what state the persona was last in.
func (s *Supervisor) WhyWaiting(name string) (persona.Wait, persona.Status) {
	published := s.loopOf(name).published.Load()
	if published.at.IsZero() {
		return persona.Wait{Why: name + " is starting"}, persona.StatusStarting
	}
	return published.wait, published.State
}

// WorksInBackground reports whether a persona has a background task running for a message.
func (s *Supervisor) WorksInBackground(name string, id message.ID) bool {
	tasks := s.loopOf(name).published.Load().tasks
	return slices.ContainsFunc(tasks, func(task persona.Task) bool { return task.Running && task.Cause.Serves == id })
}

func (l *loop) updateStatusBar(ctx context.Context) {
	published := l.published.Load()
	name := l.name
	if display := l.desired.persona.DisplayName; display != name && display != "" {
		name = fmt.Sprintf("%s (%s)", display, name)
	}
	text := fmt.Sprintf("%s · %s · %d queued", name, published.State, published.Queued)
	if text == l.statusBar || l.State.Process == persona.Absent {
		return
	}
	if err := l.pane.SetStatusBar(ctx, l.runner, text); err == nil {
		l.statusBar = text
	}
}
