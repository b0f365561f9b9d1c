package cron

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// lateAfter is how long after its time a run counts as missed.
	lateAfter = 2 * time.Minute
	// maxMissed is the most missed runs that are recorded one by one after a long absence.
	maxMissed = 400
)

var (
	jobName      = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}\p{M}_.-]*$`)
	modelName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:/@\[\]-]*$`)
	slashCommand = regexp.MustCompile(`^\s*/[\p{L}\p{N}\p{M}_:-]+(\s|$)`)
)

// Job is a prompt with its time. It is stored, so fields are only added.
type Job struct {
	Name string `json:"name"`
	// Aliases are the automatic names of a job that has been given a readable one.
	Aliases []string `json:"aliases,omitempty"`
	// A job has a Schedule, or else runs once, At a time.
	Schedule string    `json:"schedule,omitempty"`
	At       time.Time `json:"at,omitzero"`
	Timezone string    `json:"timezone,omitempty"`
	// Missed marks one run of the recurring job of this name, which a session lost.
	Missed bool `json:"owed,omitempty"`

	Prompt      string        `json:"prompt,omitempty"`
	PromptFile  string        `json:"prompt_file,omitempty"`
	When        []string      `json:"when,omitempty"`
	WhenTimeout time.Duration `json:"when_timeout,omitempty"`
	WhenOutput  bool          `json:"when_output,omitempty"`
	SkipMissed  bool          `json:"skip_missed,omitempty"`
	ReportTo    string        `json:"report_to,omitempty"`
	// Private marks a job that was asked for in a private place. ReportTo is then that place.
	Private bool `json:"private,omitempty"`

	// Fresh is true if each run has a conversation of its own. Model is empty for the persona's model.
	Fresh bool   `json:"fresh,omitempty"`
	Model string `json:"model,omitempty"`
	// Urgent is true if the job runs even while the subscription's reserve holds others back.
	Urgent bool `json:"urgent,omitempty"`

	Pause Pause `json:"pause,omitzero"`
	// Given is the job as its source gave it. It is nil until a command changes the job.
	Given   *Job        `json:"given,omitempty"`
	Harness HarnessMark `json:"harness,omitzero"`
}

// CheckName returns an error if name is not a valid name for a job.
func CheckName(name string) error {
	// A count in the pattern would take milliseconds to compile, in each hook.
	if !jobName.MatchString(name) || utf8.RuneCountInString(name) > 64 {
		return fmt.Errorf("%q cannot name a job: use up to 64 letters, digits, dots, - and _", name)
	}
	return nil
}

// ParseMissed reads the value of missed, and reports whether it is "skip".
func ParseMissed(value string) (bool, error) {
	if value != "" && value != "run" && value != "skip" {
		return false, fmt.Errorf(`missed %q is unknown: use "run" or "skip"`, value)
	}
	return value == "skip", nil
}

// ParseContext reads the value of context, and reports whether it is "fresh".
func ParseContext(value string) (bool, error) {
	value = strings.ToLower(value)
	if value != "" && value != "shared" && value != "fresh" {
		return false, fmt.Errorf(`context %q is unknown: use "shared" or "fresh"`, value)
	}
	return value == "fresh", nil
}

// OwnModel reads the value of model. It returns "" for "default", which stands for the persona's model.
// A phone may capitalise an alias such as "haiku", but a full id is left as it is.
func OwnModel(value string) string {
	if !strings.ContainsAny(value, ".:/-") {
		value = strings.ToLower(value)
	}
	if value == "default" {
		return ""
	}
	return value
}

// MessageText returns the text to send for a job's prompt. The agent expands no slash command inside an envelope, so a
// prompt that starts with one gets an instruction to carry it out.
func MessageText(prompt string) string {
	if slashCommand.MatchString(prompt) {
		return "Carry out this command or skill of yours, as if it had been typed at the prompt:\n" + prompt
	}
	return prompt
}

// Once reports whether the job runs only once.
func (j Job) Once() bool { return j.Schedule == "" }

// Next returns a job's next due time, for one that is new at now.
func (j Job) Next(now time.Time) (time.Time, error) {
	if j.Once() {
		return j.At, nil
	}
	s, err := Parse(j.Schedule, j.Timezone)
	if err != nil {
		return time.Time{}, err
	}
	return s.Next(now), nil
}

// Round lists the due times of a job that have passed.
type Round struct {
	// Due is the latest due time, which alone may run. Missed are the earlier
	// ones; More says that there were too many to list.
	Due    time.Time
	Late   bool
	Missed []time.Time
	More   bool
	Next   time.Time // zero when the job is over
}

// Round works out what is due at now, given the first due time that has not been dealt with.
func (j Job) Round(due, now time.Time) (Round, error) {
	round := Round{Due: due}
	if !j.Once() {
		s, err := Parse(j.Schedule, j.Timezone)
		if err != nil {
			return round, err
		}
		for round.Next = s.Next(due); !round.Next.After(now); round.Next = s.Next(round.Due) {
			round.More = len(round.Missed) == maxMissed
			if round.More {
				round.Due = s.latest(round.Next, now)
			} else {
				round.Missed = append(round.Missed, round.Due)
				round.Due = round.Next
			}
		}
	}
	round.Late = now.Sub(round.Due) > lateAfter
	return round, nil
}

// latest returns the last due time up to now, without visiting each one since due.
func (s Schedule) latest(due, now time.Time) time.Time {
	if s.spec == nil {
		return due.Add(now.Sub(due) / s.every * s.every)
	}
	for back := time.Minute; back < now.Sub(due); back *= 2 {
		if near := s.Next(now.Add(-back)); !near.After(now) {
			due = near
			break
		}
	}
	for next := s.Next(due); !next.After(now); next = s.Next(due) {
		due = next
	}
	return due
}

// Reschedule returns the next due time of a job whose definition was old before an edit. next and
// last are the coming and the latest due time under the old definition. Moving a daily job's time
// neither doubles nor drops that day's run, and an edit forgives no missed run.
func (j Job) Reschedule(old Job, next, last, now time.Time) (time.Time, error) {
	if j.SameTimes(old) {
		return next, nil
	}
	s, err := Parse(j.Schedule, j.Timezone)
	before, oldErr := Parse(old.Schedule, old.Timezone)
	if err != nil || oldErr != nil {
		return j.Next(now)
	}
	date := func(t time.Time) string { return t.In(s.location).Format(time.DateOnly) }
	switch {
	case !s.onceADay() || !before.onceADay():
		if next.Before(now) && s.spec != nil {
			now = next.Add(-time.Second)
		}
		return s.Next(now), nil
	case date(next) <= date(now):
		now = next.Add(-2 * day)
		for date(s.Next(now)) < date(next) {
			now = s.Next(now)
		}
	}
	due := s.Next(now)
	if !last.IsZero() && date(due) == date(last) {
		due = s.Next(due)
	}
	return due, nil
}
