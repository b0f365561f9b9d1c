package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/api"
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
		jobs, err := a.client().Jobs(command.Context())
		if err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(j control.Job) bool { return name != "" && j.Persona != name })
		if *asJSON {
			return printJSON(jobs)
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "PERSONA\tNAME\tSCHEDULE\tRUNS IN\tSOURCE\tNEXT\tLAST\tPROMPT")
		for _, j := range jobs {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", j.Persona, j.Name, stripControl(scheduleWithTraits(j)), j.RunsIn, j.Source,
				nextRunCell(j), cmp.Or(j.Last.Outcome, "-"), cmp.Or(j.PromptFile, tableCell(j.Prompt)))
		}
		return table.Flush()
	}
	return command
}

func nextRunCell(job control.Job) string {
	switch {
	case !job.Paused:
		return timeOrDash(job.Next, dueLayout)
	case job.Next.IsZero():
		return "paused"
	}
	return "paused, then " + job.Next.Format(dueLayout)
}

// optionalArg returns args[i], or "" if there are too few arguments.
func optionalArg(args []string, i int) string {
	if i >= len(args) {
		return ""
	}
	return args[i]
}

func timeOrDash(t time.Time, layout string) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(layout)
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
		fmt.Fprintln(os.Stderr, describeNextRun(added))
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
		var runs []store.Run
		db, err := store.OpenReadOnly(command.Context(), a.home.Database())
		if err == nil {
			defer db.Close()
			runs, err = db.Runs(command.Context(), persona, job, limit())
		}
		if api.Permit(caller(), api.ReadJobReplies) != nil {
			for i := range runs {
				runs[i].Reply = ""
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if *asJSON {
			return printJSON(append([]store.Run{}, runs...))
		}
		zone := time.Local
		if settings, err := a.config(); err == nil {
			zone = settings.Location
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "PERSONA\tNAME\tKIND\tDUE\tSTARTED\tENDED\tOUTCOME\tMESSAGE\tRESULT")
		for _, run := range runs {
			format := func(t time.Time) string { return timeOrDash(t.In(zone), "Jan 2 15:04:05") }
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", run.Persona, run.Name, run.Kind, format(run.Due), format(run.Started),
				format(run.Ended), run.Outcome, cmp.Or(run.Message, "-"), cmp.Or(stripControl(run.Reason), tableCell(run.Reply)))
		}
		return table.Flush()
	}
	return command
}
