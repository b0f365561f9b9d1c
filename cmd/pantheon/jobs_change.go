package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/control"
)

func (a *app) pauseJobCommand() *cobra.Command {
	command := &cobra.Command{Use: "pause PERSONA NAME", Short: "Skip a job's runs until it is resumed, or until a date", Args: cobra.ExactArgs(2)}
	var pause control.JobPause
	command.Flags().StringVar(&pause.Until, "until", "", `resume by itself, on "2030-03-04", at "2030-03-04 09:00" or after 3d`)
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		job, err := a.client().PauseJob(command.Context(), args[0], args[1], pause)
		if err != nil {
			return err
		}
		return a.printChangedJob(job, *asJSON)
	}
	return command
}

func (a *app) resumeJobCommand() *cobra.Command {
	command := &cobra.Command{Use: "resume PERSONA NAME", Short: "End a job's pause, without making up for its runs", Args: cobra.ExactArgs(2)}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		job, err := a.client().ResumeJob(command.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		return a.printChangedJob(job, *asJSON)
	}
	return command
}

func (a *app) editJobCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "edit PERSONA NAME [PROMPT|-]",
		Short: "Change a job's time, prompt or other settings",
		Args:  cobra.MinimumNArgs(2),
	}
	var edit control.JobEdit
	flags := command.Flags()
	flags.StringVar(&edit.Schedule, "schedule", "", `recur, as in a crontab: "0 7 * * mon-fri", @daily, "@every 90m"`)
	flags.StringVar(&edit.At, "at", "", `move it to "08:00" on the same days, or a job that runs once to "2030-03-04 09:00"`)
	flags.StringVar(&edit.In, "in", "", "move a job that runs once to 90m, 2d or 3w from now")
	flags.StringVar(&edit.Timezone, "timezone", "", "its time zone")
	flags.StringVar(&edit.Prompt, "prompt", "", "its prompt, in place of PROMPT")
	flags.StringVar(&edit.PromptFile, "prompt-file", "", "read the prompt from this file of the workspace at each run")
	flags.StringVar(&edit.Missed, "missed", "", "run or skip a run that was missed")
	flags.StringVar(&edit.ReportTo, "report-to", "", "where its answer belongs")
	flags.StringVar(&edit.Context, "context", "", "shared, or fresh for a clean conversation at each run")
	flags.BoolVar(&edit.Reset, "reset", false, "undo the earlier edits")
	model := flags.String("model", "", "its own model, or default for the persona's")
	urgent := flags.Bool("urgent", false, "run even when usage_reserve holds jobs back; --urgent=false ends that")
	whenOutput := flags.Bool("when-output", false, "add what its when command prints to the prompt; --when-output=false ends that")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		edit.Prompt = unmark(edit.Prompt)
		if len(args) > 2 {
			if edit.Prompt != "" {
				return control.UsageError(errors.New("give the prompt once: as PROMPT or with --prompt"))
			}
			edit.Prompt, err = messageText(args[2:])
			if err != nil {
				return err
			}
		}
		if flags.Changed("model") {
			edit.Model = model
		}
		if flags.Changed("urgent") {
			edit.Urgent = urgent
		}
		if flags.Changed("when-output") {
			edit.WhenOutput = whenOutput
		}
		job, err := a.client().EditJob(command.Context(), args[0], args[1], edit)
		if err != nil {
			return err
		}
		if note := job.EditNote(); note != "" {
			fmt.Fprintln(os.Stderr, note)
		}
		return a.printChangedJob(job, *asJSON)
	}
	return command
}

func (a *app) printChangedJob(job control.Job, asJSON bool) error {
	if asJSON {
		return printJSON(job)
	}
	fmt.Printf("%s: %s. %s\n", job.Name, scheduleWithTraits(job), describeNextRun(job, a.zone()))
	return nil
}

func scheduleWithTraits(job control.Job) string {
	// InWords is empty if the running watchdog is of an older release.
	return strings.Join(append([]string{cmp.Or(job.InWords, job.Schedule)}, job.Traits()...), ", ")
}

func describeNextRun(job control.Job, zone *time.Location) string {
	next := "It runs next on " + job.Next.In(zone).Format(dueLayout) + "."
	if job.Next.IsZero() {
		next = "It has no next run."
	}
	switch {
	case !job.Paused:
		return next
	case job.PausedUntil.IsZero():
		return fmt.Sprintf("It is paused until `pantheon jobs resume %s %s`.", job.Persona, job.Name)
	}
	return "It is paused until " + job.PausedUntil.In(zone).Format(dueLayout) + ". " + next
}
