package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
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
	addFromSession := func(job heartbeat.Job, source cron.Source) {
		if i := indexOf(entries, job.Name); i >= 0 {
			entries[i].Source = source // the watchdog runs it in the session's place
			return
		}
		entry := cron.Entry{Job: job.Scheduled(s.Settings), Persona: s.Persona, Source: source, InSession: true, Expires: job.ExpiresAt()}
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
	return slices.IndexFunc(entries, func(entry cron.Entry) bool { return entry.Name == name })
}

// Find returns one of a persona's jobs by its name.
func Find(entries []cron.Entry, persona, name string) (cron.Entry, error) {
	i := indexOf(entries, name)
	if i < 0 {
		return cron.Entry{}, fmt.Errorf("%s has no job %q: `pantheon jobs` lists them", persona, name)
	}
	return entries[i], nil
}

// Report converts a job to the form that the control socket returns.
func Report(entry cron.Entry) control.Job {
	report := control.Job{
		Persona:    entry.Persona,
		Name:       entry.Name,
		Schedule:   cmp.Or(entry.Schedule, "once"),
		RunsIn:     "watchdog",
		Next:       entry.Due,
		Source:     string(entry.Source),
		Timezone:   entry.Timezone,
		Prompt:     entry.Prompt,
		PromptFile: entry.PromptFile,
		ReportTo:   entry.ReportTo,
		Expires:    entry.Expires,
	}
	if entry.InSession {
		report.RunsIn = "session"
	}
	if zone, err := cron.Zone(entry.Timezone); err == nil {
		report.Next = report.Next.In(zone)
	}
	return report
}

// ReportAll lists the jobs of all personas, the next one first, without the prompts that the caller may not read.
// caller is a persona's name, or empty for a person. scope is the privacy scope of the caller's turn.
func ReportAll(entries []cron.Entry, caller string, scope message.Scope) []control.Job {
	reports := []control.Job{}
	for _, entry := range entries {
		if !mayReadPrompt(entry, caller, scope) {
			entry.Prompt = ""
		}
		// Personas that share a workspace share its durable jobs.
		listed := slices.ContainsFunc(reports, func(report control.Job) bool { return report.Name == entry.Name })
		if entry.Source != cron.Durable || !listed {
			reports = append(reports, Report(entry))
		}
	}
	slices.SortStableFunc(reports, func(a, b control.Job) int { return a.Next.Compare(b.Next) })
	return reports
}

// mayReadPrompt lets a person read every prompt, and a persona only those of its own jobs.
// A persona reads a private job's prompt only in a turn from the same private place.
func mayReadPrompt(entry cron.Entry, caller string, scope message.Scope) bool {
	if caller == "" {
		return true
	}
	return caller == entry.Persona && (!entry.Private || entry.ReportTo == scope.Place())
}
