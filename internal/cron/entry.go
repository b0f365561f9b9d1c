package cron

import (
	"errors"
	"fmt"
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
	// MayBePrivate marks a job that the session made during a conversation, which may have been a private one.
	MayBePrivate bool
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
	if j.Model != "" && !modelName.MatchString(j.Model) {
		check("model", fmt.Errorf(`%q cannot name a model: write one such as "haiku"`, j.Model))
	}
	if j.WhenOutput && len(j.When) == 0 {
		check("when_output", errors.New("when_output needs a when command"))
	}
	return mistakes
}
