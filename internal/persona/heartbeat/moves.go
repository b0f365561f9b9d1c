package heartbeat

import (
	"slices"

	"pantheon/internal/cron"
)

// followMoves finds the jobs that the harness has moved to another time, and merges the old and the new entry of each.
// turn is the id of the init prompt's turn, which has ended.
func (l *Ledger) followMoves(turn string, settings Settings) {
	reading := cron.Reading{Text: settings.Harness, Listed: l.ListedIn == turn}
	for i, j := range l.Jobs {
		switch {
		case j.Declared || j.InitTurn == "":
			continue
		case j.InitTurn != turn:
			reading.Left = append(reading.Left, j.Scheduled(settings))
		case j.NewInHarness:
			reading.New = append(reading.New, j.Scheduled(settings))
		default:
			reading.Repeated = append(reading.Repeated, j.Scheduled(settings))
		}
		l.Jobs[i].NewInHarness = false
	}
	for _, move := range reading.Moves() {
		l.merge(move)
	}
}

// merge gives the old job the time and the copies of the new one. The old one stays, with its name, history and pause.
func (l *Ledger) merge(move cron.Move) {
	moved := *l.byName(move.New)
	l.Jobs = slices.DeleteFunc(l.Jobs, func(j Job) bool { return j.Name == move.New })
	job := l.byName(move.Old)
	l.discardCopies(job)
	l.markGone(job.Cron.Key())
	job.Cron = moved.Cron
	job.Copies = moved.Copies
	job.Unserved = moved.Unserved
	job.InitTurn = moved.InitTurn
	// The model may have been told the new job's automatic name.
	job.Aliases = slices.Concat(job.Aliases[:1], moved.Aliases[:1])
	job.Adopted = job.Adopted || moved.Adopted
	if job.Adopted {
		l.discardCopies(job)
	}
}
