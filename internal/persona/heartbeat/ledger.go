// Package heartbeat keeps track of the jobs that live inside a session, which
// expire and are lost with the conversation. It learns them from hooks, and
// works out what must be made again. It reads no clock.
package heartbeat

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
)

const (
	// Lifetime is how long the agent keeps a recurring job.
	Lifetime = 7 * 24 * time.Hour
	// renewWithin is how long before its expiry a job is renewed. It is long enough for two daily checks to try.
	renewWithin = 48 * time.Hour
	maxTries    = 2
	maxGone     = 200
)

// Ledger records the jobs that a persona's session should hold, and those that it does hold. It is
// stored, so fields are only added.
type Ledger struct {
	Jobs []Job `json:"jobs,omitempty"`
	// Unwanted are the ids of copies that are to be deleted.
	Unwanted []string `json:"unwanted,omitempty"`
	// Gone are the keys of jobs that ended on purpose, and that an older conversation must not bring back.
	Gone []string `json:"gone,omitempty"`

	// Known is true once the present conversation has listed its jobs.
	Known     bool      `json:"known,omitempty"`
	Due       bool      `json:"due,omitempty"`
	CheckedAt time.Time `json:"checked_at,omitzero"`
	Tries     int       `json:"tries,omitempty"`
	Failed    bool      `json:"failed,omitempty"`
	// ListedIn is the last turn in which the model asked for its jobs.
	ListedIn string `json:"listed_in,omitempty"`
	// Repeats are the creates that the hook refused in the turn RepeatedIn, each with the id of the job that existed.
	Repeats    []agent.Cron `json:"repeats,omitempty"`
	RepeatedIn string       `json:"repeated_in,omitempty"`
}

// Job is a job that should exist. Its Cron has no ID: the Copies have them.
type Job struct {
	Name string `json:"name"`
	// Aliases are the automatic names of a learned job.
	Aliases []string   `json:"aliases,omitempty"`
	Cron    agent.Cron `json:"cron"`
	At      time.Time  `json:"at,omitzero"` // of a job that runs once
	// Declared is set for a job in the configuration, and Adopted for one that the watchdog runs instead of the session.
	Declared bool   `json:"declared,omitempty"`
	Adopted  bool   `json:"adopted,omitempty"`
	ReportTo string `json:"report_to,omitempty"`
	// Urgent and Paused are as the configuration declares them.
	Urgent bool `json:"urgent,omitempty"`
	Paused bool `json:"paused,omitempty"`
	// Adjusted is true while a command's pause or edit applies. Only the watchdog stores pauses and edits, so it runs the job.
	// Cron keeps its unedited value, so that the job is recognised when the harness registers it again.
	Adjusted bool `json:"adjusted,omitempty"`
	// InitTurn is the last init prompt's turn that registered it. NewInHarness is true during the first such turn.
	InitTurn     string `json:"init_turn,omitempty"`
	NewInHarness bool   `json:"new_in_harness,omitempty"`
	Copies       []Copy `json:"copies,omitempty"`
	// Unserved is the first due time for which the session has not fired a recurring job. It is zero if that is not known.
	Unserved time.Time `json:"unserved,omitzero"`
}

// Copy is a job as one conversation holds it. One that is absent may return with its conversation.
type Copy struct {
	ID     string    `json:"id"`
	MadeAt time.Time `json:"made_at,omitzero"` // zero if it was not seen being made
	// Conversation is where it was made. Only resuming that one brings it back.
	Conversation string `json:"conversation"`
	Present      bool   `json:"present,omitempty"`
	// Digest is the digest of its prompt, which the model may have reworded.
	Digest string `json:"digest,omitempty"`
}

// Settings are what the configuration says about the session's jobs.
type Settings struct {
	Declared []Job
	Adopt    bool
	Timezone string
	ReportTo string
	// OtherNames are the names of the persona's jobs that are not in the ledger.
	OtherNames []string
	// Harness is the text of the persona's Markdown.
	Harness string
	// CheckAt is the first regular check after Ledger.CheckedAt.
	CheckAt time.Time
}

// Declare turns a job of the configuration into one for the session.
func Declare(job cron.Job) Job {
	parsed, _ := cron.Parse(job.Schedule, job.Timezone) // the configuration has checked it
	plain, _ := parsed.Plain()
	if job.PromptFile != "" {
		job.Prompt = "Read " + job.PromptFile + " and follow the instructions."
	}
	return Job{
		Name:     job.Name,
		Cron:     agent.Cron{Schedule: plain, Prompt: job.Prompt, Recurring: true},
		Declared: true,
		ReportTo: job.ReportTo,
		Urgent:   job.Urgent,
		Paused:   job.Pause.By != "",
	}
}

// current returns the newest copy that the session holds.
func (j Job) current() (Copy, bool) {
	var newest Copy
	for _, c := range j.Copies {
		if c.Present && (!newest.Present || !c.MadeAt.Before(newest.MadeAt)) {
			newest = c
		}
	}
	return newest, newest.Present
}

// Absent reports whether the session will not fire the job.
func (j Job) Absent(now time.Time) bool {
	c, present := j.current()
	return !present || j.Cron.Recurring && !c.MadeAt.IsZero() && now.Sub(c.MadeAt) >= Lifetime
}

// fresh reports whether the session holds a copy that needs no renewal yet. A recurring copy of unknown age is renewed to be sure.
func (j Job) fresh(now time.Time) bool {
	c, present := j.current()
	return present && (!j.Cron.Recurring || now.Sub(c.MadeAt) < Lifetime-renewWithin)
}

// ExpiresAt returns when the agent will drop a recurring job. It is zero if the session holds no copy of known age.
func (j Job) ExpiresAt() time.Time {
	if c, _ := j.current(); j.Cron.Recurring && !c.MadeAt.IsZero() {
		return c.MadeAt.Add(Lifetime)
	}
	return time.Time{}
}

// Scheduled returns the job as the watchdog would run it.
func (j Job) Scheduled(settings Settings) cron.Job {
	job := cron.Job{
		Name:     j.Name,
		Aliases:  j.Aliases,
		At:       j.At,
		Timezone: settings.Timezone,
		Prompt:   j.Cron.Prompt,
		ReportTo: j.ReportTo,
		Urgent:   j.Urgent,
	}
	if j.Paused {
		job.Pause.By = cron.ByPerson
	}
	if j.Cron.Recurring {
		job.Schedule = j.Cron.Schedule
	}
	if !j.Declared {
		job.ReportTo = settings.ReportTo
	}
	return job
}

func (l *Ledger) find(match func(Job) bool) *Job {
	if i := slices.IndexFunc(l.Jobs, match); i >= 0 {
		return &l.Jobs[i]
	}
	return nil
}

func (l *Ledger) byKey(key string) *Job {
	return l.find(func(j Job) bool { return j.Cron.Key() == key })
}

func (l *Ledger) byName(name string) *Job {
	return l.find(func(j Job) bool { return j.Name == name })
}

// drop forgets the jobs that match, and has their copies deleted.
func (l *Ledger) drop(match func(Job) bool) {
	l.Jobs = slices.DeleteFunc(l.Jobs, func(j Job) bool {
		if !match(j) {
			return false
		}
		l.discardCopies(&j)
		l.markGone(j.Cron.Key())
		return true
	})
}

func (l *Ledger) markGone(key string) {
	if len(l.Gone) > maxGone {
		l.Gone = l.Gone[len(l.Gone)-maxGone:]
	}
	l.Gone = append(l.Gone, key)
}

// discardCopies forgets a job's copies, and marks those that the session holds for deletion.
func (l *Ledger) discardCopies(j *Job) {
	for _, c := range j.Copies {
		if c.Present {
			l.Unwanted = append(l.Unwanted, c.ID)
			l.Due = true
		}
	}
	j.Copies = nil
}

// Remove ends the learned job of that name. If the name is empty, it ends every learned job that is not paused or edited.
func (l *Ledger) Remove(name string) {
	l.drop(func(j Job) bool { return !j.Declared && (name == "" && !j.Adjusted || j.Name == name) })
}

// SetAdjusted records whether a job is paused or edited. The watchdog takes such a job over.
// A declared one returns to the session afterwards, and a learned one stays.
func (l *Ledger) SetAdjusted(name string, adjusted bool) {
	job := l.byName(name)
	if job == nil {
		return
	}
	job.Adjusted = adjusted
	if adjusted {
		job.Adopted = true
	}
}

// Configure brings the ledger in line with the settings and the time.
func (l *Ledger) Configure(settings Settings, now time.Time) {
	before := slices.Clone(l.Jobs)
	l.drop(func(j Job) bool {
		return j.Declared && !slices.ContainsFunc(settings.Declared, func(d Job) bool { return d.Cron.Key() == j.Cron.Key() })
	})
	for _, declared := range settings.Declared {
		l.applyDeclared(declared, before, settings.Adopt)
	}
	for i := range l.Jobs {
		if settings.Adopt || l.Jobs[i].Adopted {
			l.Jobs[i].Adopted = true
			l.discardCopies(&l.Jobs[i])
		}
	}
	l.nameJobs(settings)
	regularCheckDue := !now.Before(settings.CheckAt) && l.CheckedAt.Before(settings.CheckAt)
	if l.CheckedAt.IsZero() || regularCheckDue {
		l.Due = true
	}
}

// applyDeclared adds or updates a job of the configuration. before holds the jobs as they were under the previous settings.
func (l *Ledger) applyDeclared(declared Job, before []Job, adopt bool) {
	job := l.byKey(declared.Cron.Key())
	if job == nil {
		// A job whose prompt was edited still owes the run that it owed before.
		sameJob := func(j Job) bool { return j.Name == declared.Name && j.Cron.SameTime(declared.Cron) }
		if i := slices.IndexFunc(before, sameJob); i >= 0 {
			declared.Unserved = before[i].Unserved
		}
		declared.Adjusted = slices.ContainsFunc(before, func(j Job) bool { return j.Declared && j.Name == declared.Name && j.Adjusted })
		l.Jobs = append(l.Jobs, declared)
		l.Due = true
		job = &l.Jobs[len(l.Jobs)-1]
	}
	adopt = adopt || job.Adjusted || declared.Paused // the session cannot record why a due time had no run
	if job.Adopted && !adopt {
		l.Due = true
	}
	job.Name = declared.Name
	job.Aliases = nil
	job.Declared = true
	job.Urgent = declared.Urgent
	job.Paused = declared.Paused
	job.ReportTo = declared.ReportTo
	job.Adopted = adopt
}

// Delegated returns the jobs that the watchdog must run: the adopted ones, and those that the session lacks.
// Two kinds are returned one last time and then forgotten: a one-shot job whose time has come,
// and a run that was missed because its copy was lost.
func (l *Ledger) Delegated(settings Settings, now time.Time) []cron.Job {
	var jobs []cron.Job
	over := func(j Job) bool { return !j.Cron.Recurring && !now.Before(j.At) && j.Absent(now) }
	for i, j := range l.Jobs {
		if j.Absent(now) { // an adopted job has no copy
			jobs = append(jobs, j.Scheduled(settings))
		}
		if l.Known {
			jobs = append(jobs, l.Jobs[i].takeMissedRun(settings, now)...)
		}
	}
	l.drop(over)
	return jobs
}

// Registered returns the jobs that need no further copy.
func (l *Ledger) Registered(now time.Time) []agent.Registered {
	var all []agent.Registered
	for _, j := range l.Jobs {
		if j.Adopted || j.fresh(now) {
			c, _ := j.current()
			j.Cron.ID = c.ID
			all = append(all, agent.Registered{Cron: j.Cron, Name: j.Name, Aliases: j.Aliases, Adopted: j.Adopted, Adjusted: j.Adjusted})
		}
	}
	return all
}
