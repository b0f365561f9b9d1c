package cron

import (
	"fmt"
	"slices"
	"time"
)

// Changes turn a persona's stored jobs into the wanted ones. They apply in the order of the fields.
type Changes struct {
	Remove []string
	Rename []Renaming
	Put    []Entry
}

// Renaming gives a stored job another name.
type Renaming struct{ From, To string }

// Reconcile returns the changes that make wanted the only jobs that a persona has from one source.
// A job that stays keeps its edits and its pause, and its due time unless its schedule has changed.
func Reconcile(stored []Entry, persona string, source Source, wanted []Job, now time.Time) Changes {
	var changes Changes
	var kept []Entry
	taken := map[string]bool{}
	for _, job := range wanted {
		taken[job.Name] = true
	}
	for _, entry := range stored {
		if entry.Missed || entry.Source == OneShotDone {
			continue // both are deleted after their run, and not by their source
		}
		taken[entry.Name] = true
		aboutToRun := entry.Once() && !entry.Due.After(now)
		if entry.Source == source && !slices.ContainsFunc(wanted, entry.is) && !aboutToRun {
			changes.Remove = append(changes.Remove, entry.Name)
		} else {
			kept = append(kept, entry)
		}
	}
	rename := func(entry *Entry, name string) {
		changes.Rename = append(changes.Rename, Renaming{From: entry.Name, To: name})
		entry.Name = name
		taken[name] = true
	}
	for _, job := range wanted {
		// Another job with this name may exist nowhere else, so it must not be overwritten.
		isInTheWay := func(entry Entry) bool { return entry.Name == job.Name && !job.Missed && !entry.is(job) }
		if i := slices.IndexFunc(kept, isInTheWay); i >= 0 {
			rename(&kept[i], nameAside(job.Name, taken))
		}
		entry := Entry{Job: job, Persona: persona}
		var err error
		if i := slices.IndexFunc(kept, func(entry Entry) bool { return entry.is(job) }); i >= 0 {
			if kept[i].Name != job.Name {
				rename(&kept[i], job.Name)
			}
			entry, err = kept[i].WithJob(kept[i].MergeFromSource(job, source, now), now)
		} else {
			entry.Due, err = job.Next(now)
		}
		entry.Source = source
		if err == nil { // only a session can bring a schedule that was never checked
			changes.Put = append(changes.Put, entry)
		}
	}
	return changes
}

// is reports whether the entry stores a job that the configuration or the session gives.
func (e Entry) is(job Job) bool {
	return e.Source != Added && !job.Missed && e.FirstName() == job.FirstName()
}

// nameAside returns NAME-added, or NAME-added2 and so on.
func nameAside(name string, taken map[string]bool) string {
	const longestStem = 55 // with the suffix, the name still fits the limit of 64 characters
	stem := fmt.Sprintf("%.*s-added", longestStem, name)
	free := stem
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(stem, n)
	}
	return free
}
