package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"pantheon/internal/control"
	"pantheon/internal/cron"
)

const (
	jobsUsage = "`!jobs pause`, `resume`, `edit`, `run` or `rm`, with a job's name"
	editUsage = "write `!jobs edit NAME 08:00`, or after the name one of `schedule 0 8 * * mon-fri`, `at 2030-03-04 09:00`, `in 2h`, `prompt WORDS`, " +
		"`timezone Asia/Seoul`, `missed skip`, `context fresh`, `model haiku`, `model default`, `urgent on`, `when_output on` and `reset`"
)

// JobControl is what !jobs works with. The caller is empty, because only a person gives a command.
type JobControl interface {
	ListJobs(ctx context.Context, caller string) (control.JobList, error)
	PauseJob(ctx context.Context, caller, persona, name string, pause control.JobPause) (control.Job, error)
	ResumeJob(ctx context.Context, caller, persona, name string) (control.Job, error)
	EditJob(ctx context.Context, caller, persona, name string, edit control.JobEdit) (control.Job, error)
	RunJob(ctx context.Context, caller, persona, name string) (control.Receipt, error)
	RemoveJob(ctx context.Context, caller, persona, name string) (control.Done, error)
}

// jobAction is the word after !jobs.
type jobAction string

const (
	pauseJob  jobAction = "pause"
	resumeJob jobAction = "resume"
	editJob   jobAction = "edit"
	runJob    jobAction = "run"
	removeJob jobAction = "rm"
)

func (c *Commands) jobs(ctx context.Context, command Command, zone *time.Location) (string, error) {
	list, err := c.Reports.ListJobs(ctx, "")
	if err != nil {
		return "", err
	}
	list = list.Of(command.Named)
	view := jobView{source: command.Source, zone: zone}
	word, rest := cutWord(command.Text)
	if word == "" || strings.EqualFold(command.Text, "list") {
		return view.list(list), nil
	}
	action := jobAction(strings.ToLower(word))
	if !slices.Contains([]jobAction{pauseJob, resumeJob, editJob, runJob, removeJob}, action) {
		return "", fmt.Errorf("there is no persona or action %q: write %s", word, jobsUsage)
	}
	job, details, err := pickJob(list, action, rest)
	if err != nil {
		return "", err
	}
	answer, err := c.actOnJob(ctx, action, job, details, view)
	if err != nil {
		// An error names the job. A private job's name may give away its prompt, so use the name that this place may see.
		return "", errors.New(strings.ReplaceAll(err.Error(), job.Name, view.visible(job).Name))
	}
	return answer, nil
}

// pickJob finds the job that text begins with, as NAME or as PERSONA NAME, and returns the rest of the text.
func pickJob(list control.JobList, action jobAction, text string) (control.Job, string, error) {
	jobs := list.Jobs
	name, rest := cutWord(text)
	if name == "" {
		return control.Job{}, "", fmt.Errorf("say which job, as in `!jobs %s NAME`", action)
	}
	found := jobsNamed(jobs, name)
	second, afterSecond := cutWord(rest)
	ofPersona := slices.DeleteFunc(jobsNamed(jobs, second), func(job control.Job) bool { return job.Persona != asName(name) })
	if len(ofPersona) > 0 {
		return ofPersona[0], afterSecond, nil
	}
	if err := list.Err(); err != nil {
		// A persona whose jobs are missing may have a job of that name too, so the name alone is not enough.
		return control.Job{}, "", fmt.Errorf("%w. For another persona's job, write `!jobs %s PERSONA NAME`", err, action)
	}
	switch len(found) {
	case 0:
		if second != "" && slices.ContainsFunc(jobs, func(job control.Job) bool { return job.Persona == asName(name) }) {
			name = second
		}
		return control.Job{}, "", fmt.Errorf("there is no job %q: `!jobs` lists them", name)
	case 1:
		return found[0], rest, nil
	}
	var personas []string
	for _, job := range found {
		personas = append(personas, job.Persona)
	}
	return control.Job{}, "", fmt.Errorf("%s each have a job %q: say whose, as in `!jobs %s %s %[2]s`", english.WordSeries(personas, "and"), name, action, personas[0])
}

// jobsNamed returns the jobs with this name or alias. It ignores backticks that were copied with the name. If nothing
// matches exactly it also ignores case, since a phone may capitalise the word.
func jobsNamed(jobs []control.Job, name string) []control.Job {
	name = strings.Trim(name, "`")
	matching := func(equal func(a, b string) bool) []control.Job {
		return slices.DeleteFunc(slices.Clone(jobs), func(job control.Job) bool {
			return !equal(job.Name, name) && !slices.ContainsFunc(job.Aliases, func(alias string) bool { return equal(alias, name) })
		})
	}
	if exact := matching(func(a, b string) bool { return a == b }); len(exact) > 0 {
		return exact
	}
	return matching(strings.EqualFold)
}

func (c *Commands) actOnJob(ctx context.Context, action jobAction, job control.Job, details string, view jobView) (string, error) {
	if details != "" && action != pauseJob && action != editJob {
		return "", fmt.Errorf("`!jobs %s` takes one job, and nothing after it such as %q", action, details)
	}
	name := view.visible(job).Name
	switch action {
	case pauseJob:
		if word, rest := cutWord(details); rest != "" && slices.Contains([]string{"until", "for"}, keyword(word)) {
			details = rest
		}
		paused, err := c.Reports.PauseJob(ctx, "", job.Persona, job.Name, control.JobPause{Until: unquoted(details)})
		return "Paused.\n\n" + view.entry(paused), err
	case resumeJob:
		if !job.Paused {
			return "It was not paused.\n\n" + view.entry(job), nil
		}
		resumed, err := c.Reports.ResumeJob(ctx, "", job.Persona, job.Name)
		return "Resumed.\n\n" + view.entry(resumed), err
	case editJob:
		edit, err := parseJobEdit(details)
		if err != nil {
			return "", err
		}
		edited, err := c.Reports.EditJob(ctx, "", job.Persona, job.Name, edit)
		return strings.TrimSpace("Edited. "+edited.EditNote()) + "\n\n" + view.entry(edited), err
	case runJob:
		_, err := c.Reports.RunJob(ctx, "", job.Persona, job.Name)
		return fmt.Sprintf("A run of `%s` is queued for %s. Its answer goes where the job reports.", name, job.Persona), err
	default:
		_, err := c.Reports.RemoveJob(ctx, "", job.Persona, job.Name)
		return fmt.Sprintf("Removed %s's job `%s`.", job.Persona, name), err
	}
}

// parseJobEdit reads one setting and its value. A time of day or a schedule may come without the setting's name.
func parseJobEdit(text string) (control.JobEdit, error) {
	var edit control.JobEdit
	if _, isTime := cron.Daily(text); isTime {
		return control.JobEdit{At: text}, nil
	}
	if _, err := cron.Parse(unquoted(text), "UTC"); err == nil {
		return control.JobEdit{Schedule: unquoted(text)}, nil
	}
	word, written := cutWord(text)
	key, value := keyword(word), unquoted(written)
	texts := map[string]*string{
		"schedule": &edit.Schedule, "at": &edit.At, "in": &edit.In, "timezone": &edit.Timezone, "missed": &edit.Missed, "context": &edit.Context,
	}
	isOn, isSwitch := map[string]bool{"on": true, "yes": true, "true": true, "off": false, "no": false, "false": false}[strings.ToLower(value)]
	switch {
	case key == "reset" && value == "":
		edit.Reset = true
	case value == "":
		return edit, errors.New(editUsage)
	case texts[key] != nil:
		*texts[key] = value
	case key == "prompt":
		edit.Prompt = written
	case key == "model":
		edit.Model = &value
	case key == "urgent" && isSwitch:
		edit.Urgent = &isOn
	case (key == "when_output" || key == "when-output") && isSwitch:
		edit.WhenOutput = &isOn
	default:
		return edit, errors.New(editUsage)
	}
	return edit, nil
}

// keyword returns a word in lower case and without leading dashes. People may write it as a flag, and a phone may turn
// the two hyphens into a dash.
func keyword(word string) string { return strings.ToLower(strings.TrimLeft(word, "-–—")) }

func unquoted(value string) string { return strings.Trim(value, "`\"'“”‘’") }
