package job

import (
	"slices"
	"time"

	"pantheon/internal/cron"
)

// harnessMayReplace reports whether a stored job is the one that a harness has added again under its name.
// A job that an older release stored has no mark, and is known by its prompt.
func harnessMayReplace(entry cron.Entry, added cron.Job) bool {
	given := entry.WithoutOverrides()
	return !given.Private && !given.Urgent && (entry.Harness.Turn != "" || given.Prompt == added.Prompt)
}

// addedAgain merges the definition that a harness has just given into a stored job. The job's names, edits and pause stay.
func addedAgain(entry cron.Entry, given cron.Job, now time.Time) (cron.Entry, error) {
	given.Name = entry.Name
	given.Aliases = entry.Aliases
	return entry.WithJob(entry.MergeFromSource(given, cron.Added, now), now)
}

// FollowMoves returns the changes that leave one added job for each that the harness has moved to another time.
// Call it when a reading of the harness is over. harness is its text, and listedIn the last turn in which the model listed its jobs.
func FollowMoves(entries []cron.Entry, harness, listedIn string, now time.Time) (cron.Changes, error) {
	var changes cron.Changes
	first := slices.IndexFunc(entries, func(entry cron.Entry) bool { return entry.Harness.New })
	if first < 0 {
		return changes, nil
	}
	turn := entries[first].Harness.Turn
	reading := cron.Reading{Text: harness, Listed: listedIn == turn}
	for _, entry := range entries {
		switch {
		case entry.Source != cron.Added || entry.Harness.Turn == "":
			continue
		case entry.Harness.New:
			reading.New = append(reading.New, entry.WithoutOverrides())
			entry.Harness.New = false
			changes.Put = append(changes.Put, entry)
		case entry.Harness.Turn == turn:
			reading.Repeated = append(reading.Repeated, entry.WithoutOverrides())
		default:
			reading.Left = append(reading.Left, entry.WithoutOverrides())
		}
	}
	for _, move := range reading.Moves() {
		old, moved := entries[indexOf(entries, move.Old)], entries[indexOf(entries, move.New)]
		merged, err := addedAgain(old, moved.Job, now)
		if err != nil {
			return cron.Changes{}, err
		}
		// From now on the harness adds the job under the new automatic name. The old alias is dropped, because a job that is
		// added under it would be a different job.
		merged.Aliases = []string{moved.FirstName()}
		merged.Harness = cron.HarnessMark{Turn: turn}
		changes.Remove = append(changes.Remove, moved.Name)
		changes.Put[indexOf(changes.Put, moved.Name)] = merged
	}
	return changes, nil
}
