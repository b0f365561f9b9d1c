package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/message/place"
)

// Source says where a job comes from.
type Source string

// The sources.
const (
	FromConfig Source = "config"
	Added      Source = "added"
	// FromSession is a job that the session made.
	FromSession Source = "session"
	// Durable is a job that the agent keeps in the workspace.
	Durable Source = "durable"
	// OneShotDone is a job that has had its one run. It is listed only if that run failed.
	OneShotDone Source = "failed"
)

// Entry is one of a persona's jobs, with where it comes from and when it runs.
type Entry struct {
	Job
	Persona string
	Source  Source
	// InSession is true if the agent's own scheduler runs it, which drops it at Expires.
	InSession    bool
	Expires      time.Time
	Due, LastDue time.Time
}

// Mistake is something wrong with a job, under the key that pantheon.toml has for it.
type Mistake struct {
	Key string
	Err error
}

// Validate returns what is wrong with a job, whether it comes from the configuration or from a command.
func (j Job) Validate() []Mistake {
	var mistakes []Mistake
	check := func(key string, err error) {
		if err != nil {
			mistakes = append(mistakes, Mistake{Key: key, Err: err})
		}
	}
	check("name", CheckName(j.Name))
	check("report_to", place.CheckReportTo(j.ReportTo))
	_, err := Zone(j.Timezone)
	check("timezone", err)
	if j.At.IsZero() {
		_, err = Parse(j.Schedule, j.Timezone)
		check("schedule", err)
	}
	if (strings.TrimSpace(j.Prompt) == "") == (j.PromptFile == "") {
		check("prompt", errors.New("give either a prompt or a prompt file"))
	}
	return mistakes
}

// Changes turn a persona's stored jobs into the wanted ones. They apply in the order of the fields.
type Changes struct {
	Remove []string
	Rename []Renaming
	Put    []Entry
}

// Renaming moves a job out of the way of another with its name.
type Renaming struct{ From, To string }

// Reconcile returns the changes that make wanted the only jobs that a persona has from one source.
// A job that stays keeps its due time, unless its schedule has changed.
func Reconcile(stored []Entry, persona string, source Source, wanted []Job, now time.Time) Changes {
	// A missed run and a one-shot job that is done both end by themselves.
	stored = slices.DeleteFunc(slices.Clone(stored), func(entry Entry) bool { return entry.Missed || entry.Source == OneShotDone })
	var changes Changes
	taken := map[string]bool{}
	for _, job := range wanted {
		taken[job.Name] = true
	}
	for _, entry := range stored {
		taken[entry.Name] = true
		isWanted := slices.ContainsFunc(wanted, func(job Job) bool { return job.Name == entry.Name && !job.Missed })
		aboutToRun := entry.Once() && !entry.Due.After(now)
		if entry.Source == source && !isWanted && !aboutToRun {
			changes.Remove = append(changes.Remove, entry.Name)
		}
	}
	for _, job := range wanted {
		due, err := job.Next(now)
		i := slices.IndexFunc(stored, func(entry Entry) bool { return entry.Name == job.Name && !job.Missed })
		if i >= 0 && stored[i].Source == Added {
			// An added job exists nowhere else, so it must not be overwritten.
			name := freeName(job.Name, taken)
			taken[name] = true
			changes.Rename = append(changes.Rename, Renaming{From: job.Name, To: name})
		} else if i >= 0 {
			due, err = job.Reschedule(stored[i].Job, stored[i].Due, stored[i].LastDue, now)
		}
		if err == nil { // only a session can bring a schedule that was never checked
			changes.Put = append(changes.Put, Entry{Job: job, Persona: persona, Source: source, Due: due})
		}
	}
	return changes
}

// freeName returns NAME-added, or NAME-added2 and so on.
func freeName(name string, taken map[string]bool) string {
	const longestStem = 55 // with the suffix, the name still fits the limit of 64 characters
	stem := fmt.Sprintf("%.*s-added", longestStem, name)
	free := stem
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(stem, n)
	}
	return free
}
