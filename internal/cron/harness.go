package cron

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// HarnessMark records that a harness has added a job. The zero value is for any other job.
type HarnessMark struct {
	// Turn is the id of the last turn in which the persona read its harness and added the job.
	Turn string `json:"turn"`
	// New is true until the end of the turn that first added the job.
	New bool `json:"new,omitempty"`
}

// Reading is what one reading of a harness has shown of its jobs.
type Reading struct {
	// Text is the harness's Markdown.
	Text string
	// Listed is true if the model has looked at its jobs, and so had no reason to register those that exist.
	Listed bool
	// Left are the jobs of earlier readings that were not registered again, and Repeated those that were.
	Left, Repeated []Job
	// New are the jobs that were registered for the first time.
	New []Job
}

// Move says that the harness has given a job another time, under which it was registered as a new job.
type Move struct{ Old, New string }

// Moves returns the jobs whose time the harness has changed. A harness may also want one prompt at two times,
// and a lost job is worse than a doubled one. So a job has moved only if nothing shows that it is still wanted.
func (r Reading) Moves() []Move {
	var moves []Move
	candidates := slices.Clone(r.New)
	for _, old := range r.Left {
		i := slices.IndexFunc(candidates, func(job Job) bool { return r.hasMoved(old, job) })
		if i >= 0 {
			moves = append(moves, Move{Old: old.Name, New: candidates[i].Name})
			candidates = slices.Delete(candidates, i, i+1)
		}
	}
	return moves
}

func (r Reading) hasMoved(old, job Job) bool {
	if old.Once() || job.Once() || !samePrompt(old, job) {
		return false
	}
	// The harness may mention the old time because another job has it, perhaps on other days.
	sharesTime := func(other Job) bool { return other.Name != old.Name && other.clockTime() == old.clockTime() }
	timeIsAmbiguous := slices.ContainsFunc(slices.Concat(r.Left, r.Repeated, r.New), sharesTime)
	if r.Listed {
		return !r.mentionsTimeOf(old) && r.mentionsTimeOf(job)
	}
	return timeIsAmbiguous || !r.mentionsTimeOf(old)
}

func samePrompt(a, b Job) bool {
	return a.PromptFile == b.PromptFile && slices.Equal(strings.Fields(a.Prompt), strings.Fields(b.Prompt))
}

// mentionsTimeOf reports whether the harness has the job's expression, or its time as in 07:00, 7am or 7시.
func (r Reading) mentionsTimeOf(job Job) bool {
	forms := []string{regexp.QuoteMeta(job.Schedule)}
	if s, err := Parse(job.Schedule, "UTC"); err == nil && s.onceADay() {
		hour, minute := values(s.spec.Hour)[0], values(s.spec.Minute)[0]
		onDial := (hour+11)%12 + 1
		half := "a"
		if hour >= 12 {
			half = "p"
		}
		forms = append(forms, fmt.Sprintf(`0?%d:%02d`, hour, minute), fmt.Sprintf(`%d(:%02d)? ?%s\.?m`, onDial, minute, half), fmt.Sprintf(`(%d|%d)시`, hour, onDial))
	}
	named, _ := regexp.MatchString(`(?i)(^|[^\d:])(`+strings.Join(forms, "|")+`)`, r.Text) // only bytes that are not text can fail
	return named
}

// clockTime returns the minute and hour fields of the schedule.
func (j Job) clockTime() string {
	s, _ := Parse(j.Schedule, "UTC") // an unreadable schedule has no fields
	if s.spec == nil {
		return j.Schedule
	}
	return formatField(s.spec.Minute) + " " + formatField(s.spec.Hour)
}
