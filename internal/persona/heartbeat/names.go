package heartbeat

import (
	"slices"

	"pantheon/internal/cron"
)

// isNamed reports whether a job in the ledger answers to the name.
func (l *Ledger) isNamed(name string) bool {
	return slices.ContainsFunc(l.Jobs, func(j Job) bool { return j.answersTo(name) })
}

func (j Job) answersTo(name string) bool { return j.Name == name || slices.Contains(j.Aliases, name) }

// nameJobs gives a readable name to each learned job that has only its automatic one,
// or whose name the configuration has since given to another job.
func (l *Ledger) nameJobs(settings Settings) {
	belongsToOther := func(name string) bool {
		return slices.Contains(settings.OtherNames, name) || slices.ContainsFunc(settings.Declared, func(j Job) bool { return j.Name == name })
	}
	for i := range l.Jobs {
		job := &l.Jobs[i]
		hasGoodName := len(job.Aliases) > 0 && !belongsToOther(job.Name)
		if job.Declared || hasGoodName {
			continue
		}
		if len(job.Aliases) == 0 {
			job.Aliases = []string{job.Name}
		}
		job.Name = cron.FreeName(cron.ReadableName(job.Cron.Prompt), func(name string) bool { return belongsToOther(name) || l.isNamed(name) })
	}
}
