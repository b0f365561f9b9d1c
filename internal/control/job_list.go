package control

import (
	"errors"
	"fmt"
	"slices"
)

// JobList has the jobs of all personas that could be asked for them, the next one first.
type JobList struct {
	Jobs     []Job          `json:"jobs"`
	Unlisted []UnlistedJobs `json:"unlisted,omitempty"`
}

// UnlistedJobs says why one persona's jobs are missing from a list.
type UnlistedJobs struct {
	Persona string `json:"persona"`
	Cause   string `json:"cause"`
}

// Of returns one persona's part of the list, or the whole list for an empty name.
func (l JobList) Of(persona string) JobList {
	if persona == "" {
		return l
	}
	return JobList{
		Jobs:     slices.DeleteFunc(slices.Clone(l.Jobs), func(job Job) bool { return job.Persona != persona }),
		Unlisted: slices.DeleteFunc(slices.Clone(l.Unlisted), func(unlisted UnlistedJobs) bool { return unlisted.Persona != persona }),
	}
}

// Err says whose jobs are missing, and why. It is nil for a complete list.
func (l JobList) Err() error {
	var errs []error
	for _, unlisted := range l.Unlisted {
		errs = append(errs, fmt.Errorf("%s's jobs cannot be listed: %s", unlisted.Persona, unlisted.Cause))
	}
	return errors.Join(errs...)
}
