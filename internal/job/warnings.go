package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
	"pantheon/internal/message"
	"pantheon/internal/persona/heartbeat"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

// FailingAfter is how many failures in a row make a job a failing one.
const FailingAfter = 2

// FailureWarning warns of the jobs among entries that keep failing, or whose only run has failed.
func FailureWarning(ctx context.Context, db *store.Store, entries []cron.Entry) (warning.Warning, error) {
	var failing []warning.Warning
	for _, entry := range entries {
		results, err := db.Results(ctx, entry.Persona, entry.Name, FailingAfter)
		if err != nil {
			return warning.Warning{}, err
		}
		if isFailing(entry, results) {
			failing = append(failing, describeFailure(entry, results[0]))
		}
	}
	slices.SortFunc(failing, func(a, b warning.Warning) int { return strings.Compare(a.Text, b.Text) })
	return warning.Join(warning.JobFailing, failing), nil
}

// isFailing reports whether a job counts as failing, given its latest results, the newest first.
func isFailing(entry cron.Entry, results []store.Run) bool {
	if entry.Source == cron.OneShotDone {
		return len(results) > 0
	}
	succeeded := func(run store.Run) bool { return run.Outcome != message.Failed }
	return len(results) == FailingAfter && !slices.ContainsFunc(results, succeeded)
}

func describeFailure(entry cron.Entry, last store.Run) warning.Warning {
	reason := strings.TrimSuffix(last.Reason, ".")
	remedy := fmt.Sprintf("Mend the cause, and try it with `pantheon jobs run %s %s`.", entry.Persona, entry.Name)
	if entry.Source != cron.OneShotDone {
		return warning.New(warning.JobFailing, fmt.Sprintf("%s's job %s keeps failing: %s.", entry.Persona, entry.Name, reason), remedy)
	}
	return warning.New(warning.JobFailing, fmt.Sprintf("%s's job %s had its one run, which failed: %s.", entry.Persona, entry.Name, reason),
		fmt.Sprintf("If it is no longer wanted, run `pantheon jobs rm %s %s`. %s", entry.Persona, entry.Name, remedy))
}

// DurableWarning warns of a workspace's recurring durable jobs, which nothing renews.
func DurableWarning(workspace string, jobs []agent.DurableCron, zone *time.Location) warning.Warning {
	var expiring []string
	for _, job := range jobs {
		if job.Recurring {
			expiring = append(expiring, fmt.Sprintf("%s on %s", job.ID, job.MadeAt.Add(heartbeat.Lifetime).In(zone).Format("Jan 2 15:04")))
		}
	}
	if len(expiring) == 0 {
		return warning.Absent(warning.DurableJobs)
	}
	problem := fmt.Sprintf("The durable jobs of %s belong to no session, so the heartbeat cannot renew them, and they expire: %s.",
		workspace, strings.Join(expiring, ", "))
	return warning.New(warning.DurableJobs, problem, "Make them again with `pantheon jobs add`, and have a persona delete the durable ones.")
}
