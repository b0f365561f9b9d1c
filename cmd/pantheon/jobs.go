package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/api"
	"pantheon/internal/cli/table"
	"pantheon/internal/control"
	"pantheon/internal/store"
)

const dueLayout = "Mon 2006-01-02 15:04 MST"

func (a *app) jobsCommand() *cobra.Command {
	jobs := a.listJobsCommand("jobs", cobra.NoArgs)
	jobs.AddCommand(
		a.listJobsCommand("list [PERSONA]", cobra.MaximumNArgs(1)),
		a.addJobCommand(),
		a.pauseJobCommand(),
		a.resumeJobCommand(),
		a.editJobCommand(),
		a.removeJobCommand(),
		a.runJobCommand(),
		a.historyCommand(),
	)
	return jobs
}

func (a *app) listJobsCommand(use string, args cobra.PositionalArgs) *cobra.Command {
	command := &cobra.Command{Use: use, Short: "List the jobs of all kinds, with their next run and last result", Args: args}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		name := optionalArg(args, 0)
		if err := a.checkKnownPersona(name); err != nil {
			return err
		}
		list, err := a.client().ListJobs(command.Context())
		if err != nil {
			return err
		}
		list = list.Of(name)
		if *asJSON {
			return errors.Join(printJSON(list.Jobs), list.Err())
		}
		return errors.Join(printTable(jobTable(list.Jobs, a.zone())), list.Err())
	}
	return command
}

func jobTable(jobs []control.Job, zone *time.Location) *table.Table {
	rows := table.New("PERSONA", "NAME", "RUNS IN", "SOURCE", "NEXT", "LAST")
	for _, job := range jobs {
		next := shortTime(job.Next, zone)
		if job.Paused {
			next = strings.TrimSuffix("paused, then "+next, ", then ")
		}
		rows.Add(job.Persona, job.Name, job.RunsIn, job.Source, next, string(job.Last.Outcome))
		schedule := scheduleWithTraits(job)
		if job.Timezone != "" && job.Timezone != zone.String() {
			schedule += " (" + job.Timezone + ")"
		}
		rows.Note(schedule)
		rows.Note(table.Shorten(cmp.Or(job.PromptFile, job.Prompt), table.NoteWidth))
	}
	return rows
}

// optionalArg returns args[i], or "" if there are too few arguments.
func optionalArg(args []string, i int) string {
	if i >= len(args) {
		return ""
	}
	return args[i]
}

func (a *app) addJobCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add PERSONA [PROMPT|-]",
		Short: "Make a job that recurs or runs once, and print its name",
		Args:  cobra.MinimumNArgs(1),
	}
	var job control.NewJob
	flags := command.Flags()
	flags.StringVar(&job.Schedule, "schedule", "", `recur, as in a crontab: "0 7 * * mon-fri", @daily, "@every 90m"`)
	flags.StringVar(&job.At, "at", "", `run once, at "2030-03-04 09:00" or at the next "09:00"`)
	flags.StringVar(&job.In, "in", "", "run once, after 90m, 2d or 3w")
	flags.StringVar(&job.Name, "name", "", "its name (default: made from the job)")
	flags.StringVar(&job.Timezone, "timezone", "", "its time zone (default: the configuration's)")
	flags.StringVar(&job.PromptFile, "prompt-file", "", "read the prompt from this file of the workspace at each run")
	flags.StringVar(&job.Missed, "missed", "", "run or skip a run that was missed (default run)")
	flags.StringVar(&job.ReportTo, "report-to", "", "where its answer belongs (default: the persona's report_to)")
	flags.StringVar(&job.Context, "context", "", "shared, or fresh for a clean conversation at each run (default shared)")
	flags.StringVar(&job.Model, "model", "", "its own model (default: the persona's)")
	flags.BoolVar(&job.Urgent, "urgent", false, "run even when usage_reserve holds jobs back")
	flags.BoolVar(&job.Paused, "paused", false, "run only once it has been resumed")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		job.Persona = args[0]
		if len(args) > 1 {
			job.Prompt, err = messageText(args[1:])
			if err != nil {
				return err
			}
		}
		added, err := a.client().AddJob(command.Context(), job)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(added)
		}
		fmt.Println(added.Name)
		fmt.Fprintln(os.Stderr, describeNextRun(added, a.zone()))
		return nil
	}
	return command
}

func (a *app) removeJobCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rm PERSONA NAME",
		Short: "End a job that was added, or that the session made",
		Args:  cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return a.client().RemoveJob(command.Context(), args[0], args[1])
		},
	}
}

func (a *app) runJobCommand() *cobra.Command {
	command := &cobra.Command{Use: "run PERSONA NAME", Short: "Run a job now, besides its schedule", Args: cobra.ExactArgs(2)}
	wait := command.Flags().Bool("wait", false, "wait for the answer, and print it")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := api.Permit(caller(), api.AwaitJob); *wait && err != nil {
			return err
		}
		receipt, err := a.client().RunJob(command.Context(), args[0], args[1])
		if err != nil {
			return err
		}
		if *wait {
			return a.printAnswer(command.Context(), receipt, 0, *asJSON)
		}
		return printReceipt(receipt, *asJSON)
	}
	return command
}

func (a *app) historyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "history [PERSONA [NAME]]",
		Short: "Show what became of each due time",
		Args:  cobra.MaximumNArgs(2),
	}
	asJSON := jsonFlag(command)
	limit := limitFlag(command, asJSON)
	command.RunE = func(command *cobra.Command, args []string) error {
		persona := optionalArg(args, 0)
		job := optionalArg(args, 1)
		if err := a.checkKnownPersona(persona); err != nil {
			return err
		}
		runs, err := readStore(command.Context(), a.home, func(db *store.Store) ([]store.Run, error) {
			return db.Runs(command.Context(), persona, job, limit())
		})
		if err != nil {
			return err
		}
		if api.Permit(caller(), api.ReadJobReplies) != nil {
			for i := range runs {
				runs[i].Reply = ""
			}
		}
		if *asJSON {
			return printJSON(append([]store.Run{}, runs...))
		}
		return printTable(runTable(runs, a.zone()))
	}
	return command
}

func runTable(runs []store.Run, zone *time.Location) *table.Table {
	rows := table.New("PERSONA", "NAME", "KIND", "DUE", "OUTCOME", "MESSAGE")
	for _, run := range runs {
		rows.Add(run.Persona, run.Name, string(run.Kind), shortTime(run.Due, zone), string(run.Outcome), string(run.Message))
		if !run.Started.IsZero() {
			times := "started " + shortTime(run.Started, zone)
			if !run.Ended.IsZero() {
				times += ", and took " + control.Elapsed(run.Ended.Sub(run.Started))
			}
			rows.Note(times)
		}
		rows.Note(cmp.Or(run.Reason, table.Shorten(run.Reply, table.NoteWidth)))
	}
	return rows
}
