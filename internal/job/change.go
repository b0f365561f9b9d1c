package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/message"
)

// Asker is who asks for something to be done with a job. The zero value is a person.
type Asker struct {
	IsPersona bool
	// Scope is the privacy scope of the persona's turn.
	Scope message.Scope
	// HarnessTurn is the id of that turn, if the persona is reading its harness.
	HarnessTurn string
}

func (a Asker) pauser() cron.Pauser {
	if a.IsPersona {
		return cron.ByPersona
	}
	return cron.ByPerson
}

// A Change is a pause, a resume or an edit of one of a persona's jobs.
type Change interface {
	apply(entry cron.Entry, by Asker, p config.Persona, now time.Time) (cron.Job, error)
}

// Apply returns a job after a change, or the reason why the change is refused.
func Apply(change Change, entry cron.Entry, by Asker, p config.Persona, now time.Time) (cron.Entry, error) {
	switch {
	case entry.Source == cron.Durable:
		return entry, fmt.Errorf("%s is the agent's own durable job: make it again with `pantheon jobs add`, and ask a persona to delete it", entry.Name)
	case entry.Source == cron.OneShotDone:
		return entry, fmt.Errorf("%s has had its one due time: run it again, or remove it", entry.Name)
	case by.IsPersona && entry.Private && entry.ReportTo != by.Scope.Place():
		return entry, fmt.Errorf("%s was added in a private place, and a persona changes it only there", entry.Name)
	}
	entry.Job = entry.WithGivenSaved()
	job, err := change.apply(entry, by, p, now)
	if err != nil {
		return entry, err
	}
	if mistakes := append(job.Validate(), p.CheckJob(job)...); len(mistakes) > 0 {
		return entry, mistakes[0].Err
	}
	return entry.WithJob(job, now)
}

// ApplyToStored applies change to the stored copy of a listed job, and returns the changes to store.
// The job must be in stored already. ranInSession is when the session last fired the job, so that a
// new time does not double that day's run.
func ApplyToStored(stored []cron.Entry, listed cron.Entry, ranInSession time.Time, change func(cron.Entry) (cron.Entry, error)) (cron.Changes, error) {
	i := slices.IndexFunc(stored, func(entry cron.Entry) bool {
		return entry.Name == listed.Name && !entry.Missed && entry.Source != cron.OneShotDone
	})
	if i < 0 {
		return cron.Changes{}, fmt.Errorf("%s has just had its one due time", listed.Name)
	}
	current := stored[i]
	current.Source = listed.Source
	if ranInSession.After(current.LastDue) {
		current.LastDue = ranInSession
	}
	changed, err := change(current)
	if err != nil {
		return cron.Changes{}, err
	}
	if LeavesSession(changed) {
		changed.Source = cron.Added
	} else {
		changed.Source = stored[i].Source
	}
	changes := cron.Changes{Put: []cron.Entry{changed}}
	for _, lost := range stored {
		if lost.Missed && lost.Name == listed.Name {
			lost.Pause = changed.Pause
			changes.Put = append(changes.Put, lost)
		}
	}
	return changes, nil
}

// LeavesSession reports whether an edit turns a job that the session made into an added job. The heartbeat forgets a
// one-shot job at its original time, so it cannot keep one whose time has been changed.
func LeavesSession(changed cron.Entry) bool {
	given := changed.WithoutOverrides()
	return changed.Source == cron.FromSession && given.Once() && (!changed.Once() || !changed.At.Equal(given.At))
}

// CheckPause returns an error if the asker is a persona and a person has paused the job.
func (a Asker) CheckPause(job cron.Job, now time.Time) error {
	if a.IsPersona && job.Pause.By == cron.ByPerson && job.Pause.Covers(now) {
		return fmt.Errorf("a person has paused %s, so only a person can resume, run or remove it, as with `!jobs resume %[1]s`", job.Name)
	}
	return nil
}

// Pause pauses a job.
type Pause control.JobPause

func (c Pause) apply(entry cron.Entry, by Asker, _ config.Persona, now time.Time) (cron.Job, error) {
	job := entry.Job
	if err := by.CheckPause(job, now); err != nil {
		return job, err
	}
	job.Pause = cron.Pause{By: by.pauser()}
	var err error
	if c.Until != "" {
		job.Pause.Until, err = cron.ParseUntil(c.Until, job.Timezone, now)
	}
	return job, err
}

// Resume ends a job's pause, if it has one.
type Resume struct{}

func (Resume) apply(entry cron.Entry, by Asker, _ config.Persona, now time.Time) (cron.Job, error) {
	job := entry.Job
	job.Pause = job.Pause.EndedAt(now)
	return job, by.CheckPause(entry.Job, now)
}

// Edit changes a job's settings.
type Edit control.JobEdit

func (c Edit) apply(entry cron.Entry, by Asker, p config.Persona, now time.Time) (cron.Job, error) {
	if err := c.check(entry, by); err != nil {
		return entry.Job, err
	}
	job := entry.Job
	if c.Reset {
		job = job.Unedited()
	}
	if job.Once() && !job.At.Equal(entry.At) && !job.At.After(now) {
		return job, fmt.Errorf("the first time of %s has passed, so its edits cannot be undone", job.Name)
	}
	c.setValues(&job, p)
	err := cmp.Or(c.setChoices(&job), c.setTime(&job, now))
	if err == nil && (c.Prompt != "" || c.PromptFile != "") {
		err = checkPrompt(job)
	}
	return job, err
}

// check refuses an edit that is empty, or that the asker may not make.
func (c Edit) check(entry cron.Entry, by Asker) error {
	switch {
	case c == Edit{}:
		return errors.New("say what to change")
	case c.ReportTo != "" && entry.Private:
		return fmt.Errorf("%s was added in a private place, and reports only there", entry.Name)
	case !by.IsPersona:
		return nil
	case entry.Source == cron.FromConfig:
		return fmt.Errorf("%s is declared in the configuration, so only a person can edit it", entry.Name)
	case entry.Urgent || c.Reset && entry.WithoutOverrides().Urgent:
		return fmt.Errorf("%s is urgent, so only a person can edit it", entry.Name)
	case c.Prompt != "" && by.Scope == message.UnknownScope:
		return fmt.Errorf("%s keeps its prompt, because %w", entry.Name, message.ErrUnknownScope)
	case c.Prompt != "" && !entry.Private && by.Scope.Place() != "":
		return fmt.Errorf("%s is not private, so a persona cannot give it a prompt from a private place: an owner can, with `!jobs edit`", entry.Name)
	}
	return nil
}

func (c Edit) setValues(job *cron.Job, p config.Persona) {
	if c.Prompt != "" || c.PromptFile != "" {
		job.Prompt = c.Prompt
		job.PromptFile = config.Resolve(p.Workspace, c.PromptFile)
	}
	job.Timezone = cmp.Or(c.Timezone, job.Timezone)
	job.ReportTo = cmp.Or(c.ReportTo, job.ReportTo)
	if c.Model != nil {
		job.Model = cron.OwnModel(*c.Model)
	}
	if c.Urgent != nil {
		job.Urgent = *c.Urgent
	}
	if c.WhenOutput != nil {
		job.WhenOutput = *c.WhenOutput
	}
}

func (c Edit) setChoices(job *cron.Job) error {
	var missedErr, contextErr error
	if c.Missed != "" {
		job.SkipMissed, missedErr = cron.ParseMissed(c.Missed)
	}
	if c.Context != "" {
		job.Fresh, contextErr = cron.ParseContext(c.Context)
	}
	return cmp.Or(missedErr, contextErr)
}

// setTime applies the edit's schedule or time. It never turns a recurring job into one that runs once, which would end it.
func (c Edit) setTime(job *cron.Job, now time.Time) error {
	if c.Schedule == "" && c.At == "" && c.In == "" {
		return nil
	}
	var err error
	switch {
	case job.Once() || c.Schedule != "":
		job.Schedule = strings.Join(strings.Fields(c.Schedule), " ")
		job.At, err = timeOf(control.NewJob{Schedule: c.Schedule, At: c.At, In: c.In}, job.Timezone, now)
	case c.In != "":
		err = fmt.Errorf("%s recurs: give it a schedule, or a time of day", job.Name)
	default:
		job.Schedule, err = cron.AtTimeOfDay(job.Schedule, c.At)
	}
	return err
}
