package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
	"pantheon/internal/store"
)

// Sources are the places in which one persona's jobs are kept.
type Sources struct {
	Persona string
	// Stored are the jobs that the watchdog runs, of any persona.
	Stored []cron.Entry
	// Session are the jobs in the agent's own scheduler, and Settings is how those jobs are configured.
	Session  []heartbeat.Job
	Settings heartbeat.Settings
	Durable  []agent.DurableCron
	// Failed are the jobs whose one run has failed.
	Failed []cron.Entry
}

// List returns each of the persona's jobs once.
func (s Sources) List(now time.Time) []cron.Entry {
	entries := slices.DeleteFunc(slices.Clone(s.Stored), func(entry cron.Entry) bool { return entry.Persona != s.Persona })
	// An entry that only makes up for a run that the session missed is not listed as a job.
	entries = slices.DeleteFunc(entries, func(entry cron.Entry) bool { return entry.Missed })
	for i, entry := range entries {
		// An added job with a cron-… alias was made in the session, so it is not known whether a private chat asked for it.
		entries[i].MayBePrivate = entry.Source == cron.Added && len(entry.Aliases) > 0 && agent.IsCronName(entry.FirstName())
	}
	addFromSession := func(job heartbeat.Job, source cron.Source) {
		mayBePrivate := !job.Declared && job.InitTurn == ""
		if i := indexOf(entries, job.Name); i >= 0 {
			entries[i].Source = source // the watchdog runs it in the session's place
			entries[i].MayBePrivate = mayBePrivate
			return
		}
		entry := cron.Entry{
			Job:          job.Scheduled(s.Settings),
			Persona:      s.Persona,
			Source:       source,
			InSession:    true,
			Expires:      job.ExpiresAt(),
			MayBePrivate: mayBePrivate,
		}
		entry.Due, _ = entry.Next(now) // a schedule that only the agent can read has no due time
		entries = append(entries, entry)
	}
	for _, job := range s.Session {
		if job.Declared {
			addFromSession(job, cron.FromConfig)
		} else {
			addFromSession(job, cron.FromSession)
		}
	}
	for _, durable := range s.Durable {
		job := heartbeat.Job{Name: durable.ID, Cron: durable.Cron, Copies: []heartbeat.Copy{{MadeAt: durable.MadeAt, Present: true}}}
		// Here too, a schedule that only the agent can read has no due time.
		job.At, _ = cron.Job{Schedule: durable.Schedule, Timezone: s.Settings.Timezone}.Next(durable.MadeAt)
		addFromSession(job, cron.Durable)
	}
	for _, failed := range s.Failed {
		if indexOf(entries, failed.Name) < 0 {
			entries = append(entries, failed)
		}
	}
	return entries
}

func indexOf(entries []cron.Entry, name string) int {
	return slices.IndexFunc(entries, func(entry cron.Entry) bool { return entry.AnswersTo(name) })
}

// NamesOutsideSession returns the names that a job which the session makes cannot have.
func NamesOutsideSession(entries []cron.Entry) []string {
	var names []string
	for _, entry := range entries {
		if entry.Source == cron.FromConfig || entry.Source == cron.Added {
			names = append(names, entry.Names()...)
		}
	}
	return names
}

// Find returns one of a persona's jobs by any of its names.
func Find(entries []cron.Entry, persona, name string) (cron.Entry, error) {
	i := indexOf(entries, name)
	if i < 0 {
		return cron.Entry{}, fmt.Errorf("%s has no job %q: `pantheon jobs` lists them", persona, name)
	}
	return entries[i], nil
}

// Report converts a job to the form that the control socket returns.
func Report(entry cron.Entry, now time.Time) control.Job {
	report := control.Job{
		Persona:    entry.Persona,
		Name:       entry.Name,
		Aliases:    entry.Aliases,
		Schedule:   cmp.Or(entry.Schedule, "once"),
		RunsIn:     "watchdog",
		Next:       entry.NextRun(),
		Source:     string(entry.Source),
		Timezone:   entry.Timezone,
		Prompt:     entry.Prompt,
		PromptFile: entry.PromptFile,
		ReportTo:   entry.ReportTo,
		Expires:    entry.Expires,
		Private:    entry.Private || entry.MayBePrivate,
		Paused:     entry.Pause.Covers(now),
		Edited:     entry.Edited(),
		Context:    "shared",
		Model:      entry.Model,
		Urgent:     entry.Urgent,
		WhenOutput: entry.WhenOutput,
	}
	report.InWords = cron.InWords(report.Schedule)
	if entry.InSession {
		report.RunsIn = "session"
	}
	if entry.Fresh {
		report.Context = "fresh"
	}
	if report.Paused {
		report.PausedUntil = entry.Pause.Until
	}
	if zone, err := cron.Zone(entry.Timezone); err == nil {
		report.Next = inZone(report.Next, zone)
		report.PausedUntil = inZone(report.PausedUntil, zone)
	}
	return report
}

// inZone leaves a zero time as it is, since a zone's oldest offset may not fit into JSON.
func inZone(t time.Time, zone *time.Location) time.Time {
	if t.IsZero() {
		return t
	}
	return t.In(zone)
}

// ReportAll lists the jobs of all personas with their last results, the next one first, without the prompts that the caller may not read.
// caller is a persona's name, or empty for a person. scope is the privacy scope of the caller's turn.
func ReportAll(ctx context.Context, db *store.Store, entries []cron.Entry, caller string, scope message.Scope, now time.Time) ([]control.Job, error) {
	reports := []control.Job{}
	for _, entry := range entries {
		// Personas that share a workspace share its durable jobs.
		listed := slices.ContainsFunc(reports, func(report control.Job) bool { return report.Name == entry.Name })
		if entry.Source == cron.Durable && listed {
			continue
		}
		last, err := db.LastResult(ctx, entry.Persona, entry.Job)
		if err != nil {
			return nil, err
		}
		report := Report(entry, now)
		report.Last = control.JobResult{Due: last.Due, Outcome: last.Outcome, Reason: last.Reason, Message: last.Message}
		if !mayReadPrompt(entry, caller, scope) {
			report = report.WithoutPrompt()
		}
		reports = append(reports, report)
	}
	slices.SortStableFunc(reports, byNextRun)
	return reports, nil
}

// byNextRun puts the jobs that have no next run last.
func byNextRun(a, b control.Job) int {
	if a.Next.IsZero() || b.Next.IsZero() {
		return b.Next.Compare(a.Next)
	}
	return a.Next.Compare(b.Next)
}

// mayReadPrompt lets a person read every prompt, and a persona only those of its own jobs.
// A persona reads a private job's prompt only in a turn from the same private place.
func mayReadPrompt(entry cron.Entry, caller string, scope message.Scope) bool {
	if caller == "" {
		return true
	}
	return caller == entry.Persona && (!entry.Private || entry.ReportTo == scope.Place())
}

// NeedsAdoption reports whether the watchdog is to run the session's jobs. It must if any job runs in a fresh
// conversation: the session's jobs would fire in that conversation, and not all of them would survive the switch back.
func NeedsAdoption(p config.Persona, entries []cron.Entry) bool {
	return p.AdoptJobs || slices.ContainsFunc(entries, func(entry cron.Entry) bool { return entry.Fresh })
}
