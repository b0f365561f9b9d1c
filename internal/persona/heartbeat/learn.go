package heartbeat

import (
	"slices"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
)

// Turn says what kind of turn an event belongs to.
type Turn struct {
	Init   bool
	Repair Repair // what the turn was asked to do, if it is the heartbeat's
}

// Learn takes in a hook's event.
func (l *Ledger) Learn(event agent.Event, turn Turn, settings Settings) {
	switch {
	case event.Kind == agent.Opened || event.Kind == agent.Compacted:
		l.Known, l.Due = false, true
		if event.Kind == agent.Opened && !event.Cleared {
			l.presume(event.Conversation)
		}
	case event.Kind == agent.Stopped && event.Subagent == "" && event.Crons != nil:
		l.list(*event.Crons, event.Conversation, event.At, settings)
	case event.CronOp == agent.CronList:
		l.ListedIn = event.Turn
	case event.CronOp == agent.CronDelete:
		if !l.replaced(event, turn, settings) {
			l.deleted(event.Cron.ID, turn.Repair)
		}
	case event.CronOp == agent.CronCreate && !event.Cron.Durable && event.Kind == agent.CallEnded:
		job := l.register(event, turn, settings)
		job.Copies = append(job.Copies, Copy{
			ID: event.Cron.ID, MadeAt: event.At, Conversation: event.Conversation, Present: true, Digest: agent.Digest(event.Cron.Prompt),
		})
		if job.Unserved.IsZero() {
			job.expect(event.At, settings)
		}
		if job.Adopted {
			l.disown(job)
		}
		l.Due = l.Due || len(job.Copies) > 1
	case event.CronOp == agent.CronCreate && event.Kind == agent.CallTaken:
		l.taken(event, turn, settings)
	}
}

// taken learns from a create that the hook has answered.
func (l *Ledger) taken(event agent.Event, turn Turn, settings Settings) {
	if event.Cron.ID != "" {
		if l.RepeatedIn != event.Turn {
			l.Repeats, l.RepeatedIn = nil, event.Turn
		}
		l.Repeats = append(l.Repeats, event.Cron)
		if event.Cron.Durable && l.byKey(event.Cron.Key()) == nil {
			return // the workspace holds it
		}
	}
	job := l.register(event, turn, settings)
	job.Adopted = job.Adopted || event.Adopted
	l.Due = l.Due || !job.Adopted && job.Absent(event.At) // the hook's list is stale while the watchdog is down
}

// replaced keeps a job that the model made again and then deleted in one turn:
// it meant to be left with the copy that the hook refused.
func (l *Ledger) replaced(event agent.Event, turn Turn, settings Settings) bool {
	i := slices.IndexFunc(l.Repeats, func(c agent.Cron) bool { return c.ID == event.Cron.ID })
	if i < 0 || l.RepeatedIn != event.Turn {
		return false
	}
	event.Cron = l.Repeats[i]
	l.Repeats = slices.Delete(l.Repeats, i, i+1)
	job := l.register(event, turn, settings)
	job.Copies = slices.DeleteFunc(job.Copies, func(c Copy) bool { return c.ID == event.Cron.ID })
	l.Due = true
	return true
}

// presume says what a conversation holds until its first stop lists that, for
// the harness registers its jobs before then.
func (l *Ledger) presume(conversation string) {
	for _, job := range l.Jobs {
		for i := range job.Copies {
			job.Copies[i].Present = job.Copies[i].Conversation == conversation
		}
	}
}

// register finds or adds the job that the model has asked for.
func (l *Ledger) register(event agent.Event, turn Turn, settings Settings) *Job {
	key := event.Cron.Key()
	l.Gone = slices.DeleteFunc(l.Gone, func(gone string) bool { return gone == key })
	job := l.byKey(key)
	if job == nil {
		// A model rewords a prompt. Asked to make a job again, what it makes at that time is that job.
		job = l.find(func(j Job) bool {
			return j.Cron.SameTime(event.Cron) && !j.fresh(event.At) && slices.Contains(turn.Repair.Create, j.Cron)
		})
	}
	if job == nil && turn.Init {
		// So is what the harness registers at the time of one that it registered before, unless it saw that one listed.
		if old := l.find(func(j Job) bool {
			seen := l.ListedIn == event.Turn && (j.Adopted || !j.Absent(event.At))
			return j.Cron.SameTime(event.Cron) && !j.Declared && j.InitTurn != "" && j.InitTurn != event.Turn && !seen
		}); old != nil {
			l.disown(old)
			old.Cron.Prompt, job = event.Cron.Prompt, old
		}
	}
	if job == nil {
		job = l.add(event.Cron, event.At, settings)
	}
	if turn.Init {
		job.InitTurn = event.Turn
	}
	return job
}

func (l *Ledger) add(reported agent.Cron, now time.Time, settings Settings) *Job {
	reported.ID, reported.Durable = "", false
	job := Job{Name: reported.Name(), Cron: reported}
	if parsed, err := cron.Parse(reported.Schedule, settings.Timezone); err == nil && !reported.Recurring {
		job.At = parsed.Next(now)
	}
	l.Jobs = append(l.Jobs, job)
	return &l.Jobs[len(l.Jobs)-1]
}

func (j Job) has(id string) bool {
	return slices.ContainsFunc(j.Copies, func(c Copy) bool { return c.ID == id })
}

// deleted ends a job whose last copy was deleted, unless the heartbeat asked for that.
func (l *Ledger) deleted(id string, repair Repair) {
	l.Unwanted = slices.DeleteFunc(l.Unwanted, func(unwanted string) bool { return unwanted == id })
	job := l.find(func(j Job) bool { return j.has(id) || j.Adopted && j.Name == id })
	if job == nil {
		return
	}
	job.Copies = slices.DeleteFunc(job.Copies, func(c Copy) bool { return c.ID == id })
	if _, present := job.current(); job.Declared {
		l.Due = true
	} else if !present && !slices.Contains(repair.Delete, id) {
		l.Remove(job.Name)
	}
}

// list takes a stop's list of all the session's jobs.
func (l *Ledger) list(crons []agent.Cron, conversation string, now time.Time, settings Settings) {
	listed := func(id string) bool { return slices.ContainsFunc(crons, func(c agent.Cron) bool { return c.ID == id }) }
	l.Known = true
	l.Unwanted = slices.DeleteFunc(l.Unwanted, func(id string) bool { return !listed(id) })
	for i := range l.Jobs {
		job := &l.Jobs[i]
		for c := range job.Copies {
			l.Due = l.Due || job.Copies[c].Present != listed(job.Copies[c].ID)
			job.Copies[c].Present = listed(job.Copies[c].ID)
		}
		job.Copies = slices.DeleteFunc(job.Copies, func(c Copy) bool { return !c.Present && now.Sub(c.MadeAt) > Lifetime })
	}
	for _, reported := range crons {
		if slices.Contains(l.Unwanted, reported.ID) || l.find(func(j Job) bool { return j.has(reported.ID) }) != nil {
			continue
		}
		job := l.byKey(reported.Key())
		if l.Due = true; job == nil && slices.Contains(l.Gone, reported.Key()) || job != nil && job.Adopted {
			l.Unwanted = append(l.Unwanted, reported.ID)
			continue
		}
		if job == nil {
			job = l.add(reported, now, settings)
		}
		job.Copies = append(job.Copies, Copy{ID: reported.ID, Conversation: conversation, Present: true})
	}
}
