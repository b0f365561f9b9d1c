package command

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"pantheon/internal/control"
	"pantheon/internal/cron"
	"pantheon/internal/message"
)

const (
	// excerptWidth is about one line on a phone.
	excerptWidth = 48
	jobTime      = "Mon Jan 2 15:04"
)

// jobView writes jobs for the place in which a command was given.
type jobView struct {
	source Source
	zone   *time.Location
}

func (v jobView) list(list control.JobList) string {
	var paragraphs []string
	for _, job := range list.Jobs {
		paragraphs = append(paragraphs, v.entry(job))
	}
	if err := list.Err(); err != nil {
		paragraphs = append(paragraphs, err.Error()+".")
	}
	if len(list.Jobs) > 0 {
		paragraphs = append(paragraphs, "To manage one: "+jobsUsage+".")
	}
	if len(paragraphs) == 0 {
		return "There is no job."
	}
	return strings.Join(paragraphs, "\n\n")
}

// hides reports whether a job's prompt must be left out, because it is private to another place. Direct messages show
// every prompt, since only an owner may give !jobs.
func (v jobView) hides(job control.Job) bool {
	isItsPlace := job.Source == string(cron.Added) && job.ReportTo == v.source.Place.WithoutThread().String()
	return job.Private && v.source.DirectTo == "" && !isItsPlace
}

func (v jobView) visible(job control.Job) control.Job {
	if v.hides(job) {
		return job.WithoutPrompt()
	}
	return job
}

// entry has three short lines: which job and when, its prompt, and its next and last run.
func (v jobView) entry(job control.Job) string {
	job = v.visible(job)
	prompt := excerpt(job.Prompt)
	switch {
	case v.hides(job):
		prompt = "Its prompt shows only in direct messages"
	case job.PromptFile != "":
		prompt = "From " + excerpt(filepath.Base(job.PromptFile))
	}
	return fmt.Sprintf("`%s` (%s): %s\n%s\n%s", job.Name, job.Persona, v.schedule(job), prompt, v.runs(job))
}

func (v jobView) schedule(job control.Job) string {
	words := job.InWords
	if strings.ContainsAny(words, "*?@") {
		words = "`" + words + "`"
	}
	if job.Timezone != "" && job.Timezone != v.zone.String() && job.Schedule != "once" && !strings.Contains(job.Schedule, "TZ=") {
		words += " " + job.Timezone
	}
	return strings.Join(append([]string{words}, job.Traits()...), ", ")
}

func (v jobView) runs(job control.Job) string {
	var sentences []string
	switch {
	case !job.PausedUntil.IsZero():
		sentences = append(sentences, "**Paused** until "+job.PausedUntil.In(v.zone).Format(jobTime)+".")
	case job.Paused:
		sentences = append(sentences, "**Paused**.")
	}
	if !job.Next.IsZero() {
		sentences = append(sentences, "Next "+job.Next.In(v.zone).Format(jobTime)+".")
	} else if !job.Paused {
		sentences = append(sentences, "No next run.")
	}
	if job.Last.Outcome != "" {
		sentences = append(sentences, fmt.Sprintf("Last %s: %s.", job.Last.Due.In(v.zone).Format(jobTime), job.Last.Outcome))
	}
	if job.Last.Outcome == message.Failed && job.Last.Reason != "" {
		sentences = append(sentences, excerpt(job.Last.Reason))
	}
	return strings.Join(sentences, " ")
}

// excerpt returns the start of a text as a code span, in which nothing is markup, a link or a mention.
func excerpt(text string) string {
	line := strings.Join(strings.Fields(strings.ReplaceAll(ansi.Strip(text), "`", "'")), " ")
	return "`" + ansi.Truncate(line, excerptWidth, "…") + "`"
}
