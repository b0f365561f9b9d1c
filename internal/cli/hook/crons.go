package hook

import (
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
	"pantheon/internal/home"
)

// judgeCron stops a job from being created twice, and intercepts the cron calls that the watchdog carries out itself. If a
// create call repeats an existing job, the event gets that job's id.
func judgeCron(program agent.Agent, folder home.Folder, event *agent.Event) agent.Verdict {
	crons, _ := folder.Crons().Read() // if this fails, the heartbeat removes duplicates later
	find := func(match func(agent.Registered) bool) (agent.Registered, bool) {
		if i := slices.IndexFunc(crons.Registered, match); i >= 0 {
			return crons.Registered[i], true
		}
		return agent.Registered{}, false
	}
	if event.Kind == agent.CallEnded {
		if event.CronOp == agent.CronList {
			return agent.Verdict{Context: adoptedList(crons.Registered, folder.Name())}
		}
		if event.CronOp == agent.CronCreate {
			return agent.Verdict{Context: samePromptHint(crons.Registered, event.Cron)}
		}
		return agent.Verdict{}
	}

	var explanation string
	switch event.CronOp {
	case agent.CronCreate:
		known, exists := find(func(r agent.Registered) bool { return r.Cron.Key() == event.Cron.Key() })
		if !exists && event.Cron.Durable {
			known.Cron, exists = findDurable(program, folder, event.Cron.Key())
		}
		_, parseErr := cron.Parse(event.Cron.Schedule, "")
		switch {
		case crons.InFreshRun && event.Cron.Recurring:
			event.CronOp = ""
			event.Kind = agent.CallTaken
			return agent.Verdict{Block: "Pantheon says that " + agent.NoJobsInFreshRun + "."}
		case exists && !known.Adopted:
			event.Cron.ID = known.Cron.ID
			explanation = fmt.Sprintf("This job is already scheduled, as %s.", known.Cron.ID)
		case exists:
			event.Cron.ID = known.Name
			explanation = fmt.Sprintf("This job is already scheduled: Pantheon runs it, as %s.%s", known.Name, adjustedNote(known))
		case crons.Adopt && parseErr != nil:
			event.CronOp = ""
			return agent.Verdict{Block: parseErr.Error()}
		case crons.Adopt:
			event.Adopted = true
			explanation = fmt.Sprintf("The job is scheduled. Pantheon has taken it over as %s: it runs on time and never expires, and "+
				"its prompt will come as a message. To end it, run `pantheon jobs rm %s %[1]s`.", event.Cron.Name(), folder.Name())
		}
	case agent.CronDelete:
		known, adopted := find(func(r agent.Registered) bool {
			return r.Adopted && (r.Name == event.Cron.ID || slices.Contains(r.Aliases, event.Cron.ID))
		})
		if adopted && known.Adjusted {
			// A harness that deletes its jobs and makes them again would undo the pause or the edit.
			event.CronOp = ""
			return agent.Verdict{Block: fmt.Sprintf("This job stays, because it has been paused or edited. If somebody has asked you to end it, "+
				"run `pantheon jobs rm %s %s`.", folder.Name(), known.Name)}
		}
		if adopted {
			explanation = "Pantheon, which ran this job, has deleted it."
		}
	case agent.CronList:
	}
	if explanation == "" {
		event.CronOp = "" // the call goes through, and its result will show what changed
		return agent.Verdict{}
	}
	event.Kind = agent.CallTaken
	return agent.Verdict{Block: "This is not a failure, so do not try again. " + explanation}
}

// findDurable looks for a durable job in the workspace's own files, since any session there may have changed them.
func findDurable(program agent.Agent, folder home.Folder, key string) (agent.Cron, bool) {
	spec, _ := folder.Spec().Read() // if this fails, the call goes through
	for _, durable := range program.DurableCrons(spec.Dir) {
		if durable.Key() == key {
			return durable.Cron, true
		}
	}
	return agent.Cron{}, false
}

// adoptedList describes the jobs that Pantheon has taken over, which the agent's own list does not show.
func adoptedList(registered []agent.Registered, persona string) string {
	var lines []string
	for _, r := range registered {
		if r.Adopted {
			lines = append(lines, fmt.Sprintf("%s: %s: %.150q%s", r.Name, r.Cron.Schedule, r.Cron.Prompt, adjustedNote(r)))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("These jobs are scheduled too. Pantheon runs them, so do not create them again; `pantheon jobs rm %s NAME` ends one.\n%s",
		persona, strings.Join(lines, "\n"))
}

func adjustedNote(job agent.Registered) string {
	if !job.Adjusted {
		return ""
	}
	return " It has since been paused or edited on purpose: `pantheon jobs` shows how."
}

// samePromptHint points out a job that the new one may have been meant to replace.
func samePromptHint(registered []agent.Registered, made agent.Cron) string {
	for _, r := range registered {
		if made.Recurring && r.Cron.Recurring && !r.Adopted && !r.Cron.SameTime(made) && agent.Digest(r.Cron.Prompt) == agent.Digest(made.Prompt) {
			return fmt.Sprintf("The job %s has the same prompt, at %q. If the new job replaces it, delete it with CronDelete.", r.Cron.ID, r.Cron.Schedule)
		}
	}
	return ""
}
