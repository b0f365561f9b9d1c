package usage

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize/english"

	"pantheon/internal/control"
)

const (
	terminalWidth = 80
	// maxJobsInChat keeps the answer to one screen of a phone.
	maxJobsInChat = 10

	cacheLegend   = "CACHE W and CACHE R are input written to the prompt cache, and read from it."
	uncountedNote = "Compactions and side questions are not in the transcripts, so their use is unknown and left out."
	unsplitNote   = "%s of these tokens were counted by an earlier release, as daily totals. Their split by kind and by job is unknown."
)

// Text is the report for a terminal.
func (r Report) Text() string {
	var sections []string
	for _, group := range Groups(r.configured, r.period.Now) {
		sections = append(sections, wrap(group.Title())+"\n  "+strings.Join(group.Lines, "\n  "))
	}
	contexts := []string{"Context"}
	for _, p := range r.configured {
		contexts = append(contexts, wrap("  "+p.Name+": "+contextOf(p.Usage)))
	}
	sections = append(sections, strings.Join(contexts, "\n"), r.heading(), r.tables(terminalLayout, len(r.Jobs)))
	if r.Total.Unsplit > 0 {
		sections = append(sections, wrap("* "+fmt.Sprintf(unsplitNote, control.Count(r.Total.Unsplit))))
	}
	return strings.Join(append(sections, wrap(cacheLegend), wrap(r.gaps())), "\n\n")
}

// Markdown is the report for a chat.
func (r Report) Markdown() string {
	var sections []string
	for _, group := range Groups(r.configured, r.period.Now) {
		sections = append(sections, "**"+group.Title()+"**\n- "+strings.Join(group.Lines, "\n- "))
	}
	contexts := []string{"**Context**"}
	for _, p := range r.configured {
		contexts = append(contexts, "- "+p.Name+": "+p.Usage.ContextInWords())
	}
	// A job's name cannot close the code fence, because every row ends in figures.
	tables := "```\n" + r.tables(phoneLayout, maxJobsInChat) + "\n```"
	sections = append(sections, strings.Join(contexts, "\n"), "**"+r.heading()+"**", tables)
	if r.Total.Unsplit > 0 {
		sections = append(sections, `\* `+fmt.Sprintf(unsplitNote, control.Count(r.Total.Unsplit)))
	}
	return strings.Join(append(sections, r.gaps()), "\n\n")
}

// gaps returns the note that says which tokens are missing from the sums.
func (r Report) gaps() string {
	if r.Total.Unfinished == 0 {
		return uncountedNote
	}
	return uncountedNote + " So is part of the output of " + english.Plural(r.Total.Unfinished, "reply", "replies") + "."
}

func wrap(text string) string { return ansi.Wrap(text, terminalWidth, "") }

func contextOf(usage control.Usage) string {
	if usage.ContextSource == control.ContextUnknown {
		return usage.ContextInWords()
	}
	return usage.ContextInWords() + ", " + control.Count(usage.ContextTokens) + " tokens"
}

func (r Report) heading() string {
	if r.period.Days == 1 {
		return fmt.Sprintf("Tokens today (%s)", r.Zone)
	}
	return fmt.Sprintf("Tokens in the last %d days (%s)", r.period.Days, r.Zone)
}

func (r Report) tables(shape layout, maxJobs int) string {
	var personas, jobs, days []row
	for _, sum := range r.Personas {
		personas = append(personas, row{name: r.labelOf(sum.Persona), Sum: sum.Sum})
	}
	for _, sum := range r.Jobs[:min(len(r.Jobs), maxJobs)] {
		jobs = append(jobs, row{name: sum.Persona + "/" + sum.Job, Sum: sum.Sum})
	}
	for _, sum := range r.Days {
		date, _ := time.Parse(time.DateOnly, sum.Day) // NewReport has formatted it
		days = append(days, row{name: date.Format("Mon Jan 2"), Sum: sum.Sum})
	}
	tables := []string{shape.table("PERSONA", append(personas, row{name: "Total", Sum: r.Total, isTotal: true}))}
	if len(jobs) > 0 {
		table := shape.table("OF WHICH JOBS", jobs)
		if hidden := len(r.Jobs) - len(jobs); hidden > 0 {
			table += fmt.Sprintf("\nand %d more", hidden)
		}
		tables = append(tables, table)
	}
	return strings.Join(append(tables, shape.table("DAY", days)), "\n\n")
}

func (r Report) labelOf(name string) string {
	for _, p := range r.configured {
		if p.Name != name {
			continue
		}
		if p.DisplayName == name {
			return name
		}
		return name + " " + p.DisplayName
	}
	return name + " (removed)"
}
