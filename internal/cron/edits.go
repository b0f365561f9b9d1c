package cron

import (
	"reflect"
	"time"
)

// A job's source, such as the configuration or a harness, gives the job again at each start. So a job that a command has
// changed remembers what its source gave, and can tell a repeat of that from a change at the source.

// WithoutOverrides returns the job without the edits and pauses of commands.
func (j Job) WithoutOverrides() Job {
	if j.Given == nil {
		return j
	}
	given := *j.Given
	given.Name = j.Name
	given.Aliases = j.Aliases
	given.Harness = j.Harness
	return given
}

// WithGivenSaved returns the job with its source's definition saved in Given. Call it before a command changes the job.
func (j Job) WithGivenSaved() Job {
	given := j.WithoutOverrides()
	j.Given = &given
	return j
}

// Unedited returns the job without the edits of commands. A pause stays.
func (j Job) Unedited() Job {
	unedited := j.WithoutOverrides().WithGivenSaved()
	unedited.Pause = j.Pause
	return unedited
}

// Edited reports whether a command has changed anything but the pause.
func (j Job) Edited() bool {
	unedited := j.Unedited()
	if !j.SameTimes(unedited) {
		return true
	}
	unedited.At = j.At // equal times may differ in form
	unedited.Given = j.Given
	return !reflect.DeepEqual(j, unedited)
}

// Adjusted reports whether an edit, a pause or a resume makes the job differ from what its source gives.
func (j Job) Adjusted(now time.Time) bool {
	return j.Edited() || j.Pause.Covers(now) != j.WithoutOverrides().Pause.Covers(now)
}

// SameTimes reports whether both jobs have the same schedule as written.
func (j Job) SameTimes(other Job) bool {
	return j.Schedule == other.Schedule && j.Timezone == other.Timezone && j.At.Equal(other.At)
}

// MergeFromSource returns the job after its source has given it again. Each setting keeps its present value,
// unless the source has changed that setting.
func (j Job) MergeFromSource(given Job, source Source, now time.Time) Job {
	before := j.WithoutOverrides()
	merged := given
	if given.Schedule == before.Schedule && given.At.Equal(before.At) {
		merged.Schedule = j.Schedule
		merged.At = j.At
	}
	promptIsRepeated := given.Prompt == before.Prompt && given.PromptFile == before.PromptFile
	promptIsEdited := j.Prompt != before.Prompt || j.PromptFile != before.PromptFile
	// A model may reword a prompt each time it registers the job, and that must not undo an edit.
	if promptIsRepeated || promptIsEdited && source != FromConfig {
		merged.Prompt = j.Prompt
		merged.PromptFile = j.PromptFile
	}
	merged.Timezone = latest(before.Timezone, j.Timezone, given.Timezone)
	merged.SkipMissed = latest(before.SkipMissed, j.SkipMissed, given.SkipMissed)
	merged.ReportTo = latest(before.ReportTo, j.ReportTo, given.ReportTo)
	merged.Fresh = latest(before.Fresh, j.Fresh, given.Fresh)
	merged.Model = latest(before.Model, j.Model, given.Model)
	merged.Urgent = latest(before.Urgent, j.Urgent, given.Urgent)
	merged.WhenOutput = latest(before.WhenOutput, j.WhenOutput, given.WhenOutput) && len(given.When) > 0
	isPauseChanged := given.Pause.By != before.Pause.By
	if !isPauseChanged {
		merged.Pause = j.Pause
	} else if given.Pause.By == "" {
		merged.Pause = j.Pause.EndedAt(now)
	}
	if j.Given != nil || merged.Pause != given.Pause {
		merged.Given = &given
	}
	return merged
}

// latest returns a setting's given value if the source has changed it, and otherwise its present value.
func latest[T comparable](givenBefore, present, given T) T {
	if given != givenBefore {
		return given
	}
	return present
}

// WithJob returns the entry with another definition of its job, and the due time that follows from that.
func (e Entry) WithJob(job Job, now time.Time) (Entry, error) {
	due, err := job.Reschedule(e.Job, e.Due, e.LastDue, now)
	e.Job = job
	e.Due = due
	return e, err
}
