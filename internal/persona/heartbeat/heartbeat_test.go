package heartbeat_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/cron"
	"pantheon/internal/persona/heartbeat"
)

var briefing = agent.Cron{Schedule: "0 7 * * *", Prompt: "brief me", Recurring: true}

// session simulates an agent's scheduler and its model, and holds the ledger that watches them.
type session struct {
	heartbeat.Ledger
	now            time.Time
	settings       heartbeat.Settings
	crons          []agent.Cron
	madeAt         map[string]time.Time
	turns          int
	prompts        int  // the prompts to repair its jobs so far
	ignoresRepairs bool // the model ignores the prompts to repair its jobs
}

func newSession() *session {
	s := &session{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), settings: heartbeat.Settings{Timezone: "UTC"}, madeAt: map[string]time.Time{}}
	s.open()
	return s
}

func (s *session) report(event agent.Event, turn heartbeat.Turn) {
	event.At = s.now
	event.Turn = fmt.Sprint(s.turns)
	s.Learn(event, turn, s.settings)
}

// turn runs a turn in which the model creates some jobs and removes others.
func (s *session) turn(turn heartbeat.Turn, create []agent.Cron, remove ...string) {
	s.turns++
	for _, cron := range create {
		cron.ID = fmt.Sprint("id", len(s.madeAt))
		s.crons = append(s.crons, cron)
		s.madeAt[cron.ID] = s.now
		s.report(agent.Event{Kind: agent.CallEnded, CronOp: agent.CronCreate, Cron: cron}, turn)
	}
	for _, id := range remove {
		s.crons = slices.DeleteFunc(s.crons, func(c agent.Cron) bool { return c.ID == id })
		s.report(agent.Event{Kind: agent.CallEnded, CronOp: agent.CronDelete, Cron: agent.Cron{ID: id}}, turn)
	}
	s.report(agent.Event{Kind: agent.Stopped, Crons: &s.crons}, turn)
}

// open starts a conversation whose harness registers these jobs, whether or not they exist.
func (s *session) open(harness ...agent.Cron) {
	s.report(agent.Event{Kind: agent.Opened}, heartbeat.Turn{})
	s.turn(heartbeat.Turn{Init: true}, harness)
	s.pass(0)
}

// pass lets time go by, in which old jobs expire, and then runs each repair that the ledger asks for.
func (s *session) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.crons = slices.DeleteFunc(s.crons, func(c agent.Cron) bool { return c.Recurring && s.now.Sub(s.madeAt[c.ID]) >= heartbeat.Lifetime })
	s.settings.CheckAt = s.CheckedAt.Truncate(24 * time.Hour).Add(24 * time.Hour)
	s.Configure(s.settings, s.now)
	for s.Check(s.now) {
		s.prompts++
		repair := s.Try(s.now)
		if s.ignoresRepairs {
			repair = heartbeat.Repair{}
		}
		s.turn(heartbeat.Turn{Repair: repair}, repair.Create, repair.Delete...)
	}
}

func (s *session) delegated() []cron.Job { return s.Delegated(s.settings, s.now) }

// fire has the session fire a prompt, and reports whether the ledger takes that for a run of a job.
func (s *session) fire(prompt string) bool {
	_, fired := s.Fired(agent.Digest(prompt), s.now, s.settings)
	return fired
}

// missedRuns returns the due times that the ledger gives to the watchdog's scheduler to make up for.
func (s *session) missedRuns() (due []string) {
	for _, job := range s.delegated() {
		if job.Missed {
			due = append(due, job.At.Format("Jan 2 15:04"))
		}
	}
	return due
}

func TestThirtyDaysOfRestartsGiveThirtyRuns(t *testing.T) {
	for _, ignoresRepairs := range []bool{false, true} {
		s := newSession()
		s.turn(heartbeat.Turn{}, []agent.Cron{briefing})
		s.ignoresRepairs = ignoresRepairs
		for day := range 30 {
			s.pass(7 * time.Hour)
			require.Equal(t, 1, len(s.crons)+len(s.delegated()), "on day %d, one of the two runs it", day)
			s.fire(briefing.Prompt)
			s.pass(5 * time.Hour)
			switch day {
			case 3, 20:
				s.open()
			case 4, 9, 25:
				s.report(agent.Event{Kind: agent.Compacted}, heartbeat.Turn{})
				s.turn(heartbeat.Turn{Init: true}, nil)
			case 14:
				s.crons = nil
				s.open()
			}
			stored, err := json.Marshal(s.Ledger)
			require.NoError(t, err)
			s.Ledger = heartbeat.Ledger{}
			require.NoError(t, json.Unmarshal(stored, &s.Ledger))
			s.pass(12 * time.Hour)
			require.Empty(t, s.missedRuns(), "on day %d", day)
		}
		assert.Equal(t, ignoresRepairs, s.Failed)
		if !ignoresRepairs {
			assert.Equal(t, 6, s.prompts, "one prompt for each renewal, and for the lost conversation")
		}
	}
}

func TestWithoutJobsNoDayCostsATurn(t *testing.T) {
	s := newSession()
	for range 30 * 24 {
		s.pass(time.Hour)
	}
	assert.Zero(t, s.prompts)
	assert.Equal(t, s.now, s.CheckedAt)
}

func TestAHarnessThatRegistersBlindlyMakesNoDuplicate(t *testing.T) {
	reworded := agent.Cron{Schedule: "00 07 * * *", Prompt: "give the briefing", Recurring: true}
	other := agent.Cron{Schedule: "0 7 * * *", Prompt: "water the plants", Recurring: true}
	s := newSession()
	s.open(briefing, other)
	s.open(briefing, other)
	assert.Len(t, s.crons, 2)
	s.open(other, reworded)
	assert.Len(t, s.crons, 2)
	s.crons = nil
	s.open(briefing, other)
	assert.Len(t, s.crons, 2)
}

func TestOnlyItsOwnConversationIsPresumedToHoldAJob(t *testing.T) {
	s := newSession()
	s.report(agent.Event{Kind: agent.CallEnded, CronOp: agent.CronCreate, Cron: briefing, Conversation: "first"}, heartbeat.Turn{})
	for _, c := range []struct {
		opened agent.Event
		held   int
	}{
		{agent.Event{Conversation: "cleared", Cleared: true}, 1}, {agent.Event{Conversation: "cleared", Resumed: true}, 0},
		{agent.Event{Conversation: "first", Resumed: true}, 1}, {agent.Event{Conversation: "fresh"}, 0},
	} {
		c.opened.Kind = agent.Opened
		s.report(c.opened, heartbeat.Turn{})
		assert.Len(t, s.Registered(s.now), c.held, c.opened.Conversation)
	}
}

func TestWhatEndedOnPurposeStaysGone(t *testing.T) {
	once := agent.Cron{Schedule: "0 9 1 1 *", Prompt: "just once"}
	s := newSession()
	s.turn(heartbeat.Turn{}, []agent.Cron{briefing, once})
	older := slices.Clone(s.crons)
	s.turn(heartbeat.Turn{}, nil, s.crons[0].ID)
	s.pass(9 * time.Hour)
	assert.True(t, s.fire(once.Prompt))

	s.crons = nil
	s.open()
	assert.Zero(t, s.prompts)
	s.crons = older
	s.open()
	assert.Empty(t, s.crons, "an older conversation brought them back")
	assert.Empty(t, s.delegated())
}

func TestALostReminderGoesToTheWatchdogOnce(t *testing.T) {
	s := newSession()
	s.turn(heartbeat.Turn{}, []agent.Cron{{Schedule: "0 9 1 1 *", Prompt: "just once"}})
	s.crons = nil
	s.ignoresRepairs = true
	s.now = s.now.Add(10 * time.Hour)
	s.open()
	jobs := s.delegated()
	require.Len(t, jobs, 1)
	assert.Equal(t, 9, jobs[0].At.Hour())
	assert.Empty(t, s.delegated())
}

func TestDeclaredJobsFollowTheConfiguration(t *testing.T) {
	s := newSession()
	declare := func(expression string) {
		s.settings.Declared = []heartbeat.Job{heartbeat.Declare(cron.Job{Name: "b", Schedule: expression, Prompt: "go"})}
		s.pass(time.Minute)
	}
	declare("0 7 * * SUN")
	declare("0 8 * * 7")
	require.Len(t, s.crons, 1)
	assert.Equal(t, "0 8 * * 0", s.crons[0].Schedule)

	s.settings.Adopt = true
	s.pass(time.Minute)
	assert.Empty(t, s.crons)
	assert.Len(t, s.delegated(), 1)
}

func TestADueTimeThatGoesWithItsCopyIsOwedOnce(t *testing.T) {
	declare := func(s *session, prompt string) {
		s.settings.Declared = []heartbeat.Job{heartbeat.Declare(cron.Job{Name: "b", Schedule: briefing.Schedule, Prompt: prompt})}
		s.pass(0)
	}
	for name, replace := range map[string]func(*session){
		"renewed": func(s *session) {
			s.Due = true
			s.pass(0)
		},
		"lost": func(s *session) {
			s.crons = nil
			s.open()
		},
		"lost for good": func(s *session) {
			s.crons = nil
			s.ignoresRepairs = true
			s.open()
		},
		"adopted": func(s *session) {
			s.settings.Adopt = true
			s.pass(0)
		},
		"edited": func(s *session) { declare(s, "other words") },
	} {
		for served, want := range map[bool][]string{false: {"Jan 6 07:00"}, true: nil} {
			s := newSession()
			declare(s, briefing.Prompt)
			s.now = s.now.Add(5*24*time.Hour + 7*time.Hour + 5*time.Second)
			assert.Empty(t, s.missedRuns(), "its copy may yet fire")
			if served {
				require.True(t, s.fire(briefing.Prompt))
			}
			replace(s)
			assert.Equal(t, want, s.missedRuns(), name)
			assert.Empty(t, s.missedRuns(), name)
		}
	}
}

func TestAPromptIsARunOnlyAfterADueTime(t *testing.T) {
	s := newSession()
	s.turn(heartbeat.Turn{}, []agent.Cron{briefing})
	s.pass(6 * time.Hour)
	assert.False(t, s.fire(briefing.Prompt))
	s.pass(9 * time.Hour)
	assert.True(t, s.fire(briefing.Prompt), "a long turn has held it up")
	assert.False(t, s.fire(briefing.Prompt))

	s.turn(heartbeat.Turn{}, []agent.Cron{{Schedule: "*/5 * * * *", Prompt: "poll", Recurring: true}})
	for range 25 {
		s.pass(285 * time.Second)
		assert.True(t, s.fire("poll"), s.now)
	}
}

func TestACopyThatTheModelRewordedServesItsJob(t *testing.T) {
	s := newSession()
	s.turn(heartbeat.Turn{}, []agent.Cron{briefing})
	s.crons = nil
	s.ignoresRepairs = true
	s.open()
	s.turn(heartbeat.Turn{Repair: s.Needed(s.now)}, []agent.Cron{{Schedule: briefing.Schedule, Prompt: "Brief me.", Recurring: true}})
	s.pass(7 * time.Hour)
	assert.True(t, s.fire("Brief me."))
}

func TestMakingAJobAgainAndDeletingTheOldOneKeepsIt(t *testing.T) {
	for _, durable := range []bool{false, true} {
		s := newSession()
		old := briefing
		old.ID = "id0"
		old.Durable = durable
		if !durable {
			s.turn(heartbeat.Turn{}, []agent.Cron{briefing})
		}
		s.report(agent.Event{Kind: agent.CallTaken, CronOp: agent.CronCreate, Cron: old}, heartbeat.Turn{})
		assert.True(t, s.Needed(s.now).IsZero(), "a repeat adds nothing")
		s.crons = nil
		s.report(agent.Event{Kind: agent.CallEnded, CronOp: agent.CronDelete, Cron: agent.Cron{ID: old.ID}}, heartbeat.Turn{})
		s.pass(0)
		require.Len(t, s.crons, 1)

		s.report(agent.Event{Kind: agent.CallTaken, CronOp: agent.CronCreate, Cron: s.crons[0]}, heartbeat.Turn{})
		s.turn(heartbeat.Turn{}, nil, s.crons[0].ID)
		assert.Empty(t, s.Jobs, "a delete in a later turn is meant")
	}
}

func briefingAt(schedule string) agent.Cron {
	return agent.Cron{Schedule: schedule, Prompt: briefing.Prompt, Recurring: true}
}

func TestAJobThatAHarnessMovesStaysOneJob(t *testing.T) {
	for _, adopt := range []bool{false, true} {
		s := newSession()
		s.settings.Adopt = adopt
		s.open(briefing, briefingAt("0 19 * * *"))
		for _, morning := range []string{"0 8 * * *", "0 8 * * *", "0 7 * * *"} {
			s.open(briefingAt(morning), briefingAt("0 19 * * *"))
			require.Len(t, s.Jobs, 2)
			assert.Equal(t, []string{"brief", morning}, []string{s.Jobs[0].Name, s.Jobs[0].Cron.Schedule})
			assert.Contains(t, s.Jobs[0].Aliases, briefing.Name())
			assert.Equal(t, 2, len(s.crons)+len(s.delegated()))
		}
		s.open(briefingAt("0 12 * * *"), briefing, briefingAt("0 19 * * *"))
		assert.Len(t, s.Jobs, 3, "the harness wants all three")
	}
}

func TestAHarnessDoesNotMoveAJobThatAPersonAskedFor(t *testing.T) {
	s := newSession()
	s.turn(heartbeat.Turn{}, []agent.Cron{briefing})
	s.open(briefingAt("0 8 * * *"))
	assert.Len(t, s.crons, 2)
}

func TestAPausedJobStaysOutOfTheSession(t *testing.T) {
	s := newSession()
	s.open(briefing)
	s.SetAdjusted("brief", true)
	s.pass(0)
	for _, again := range []func(){
		func() { s.open(briefing) },
		func() { s.open(agent.Cron{Schedule: briefing.Schedule, Prompt: "reworded", Recurring: true}) },
		func() { s.turn(heartbeat.Turn{}, nil, "brief") },
		func() { s.Remove("") },
	} {
		again()
		assert.Empty(t, s.crons)
		require.Len(t, s.delegated(), 1)
		assert.Equal(t, "brief", s.delegated()[0].Name)
	}
}

func TestADeclaredJobReturnsToTheSessionAfterItsPause(t *testing.T) {
	s := newSession()
	declare := func(pause cron.Pause) {
		s.settings.Declared = []heartbeat.Job{heartbeat.Declare(cron.Job{Name: "b", Schedule: "@daily", Prompt: "go", Urgent: true, Pause: pause})}
		s.pass(0)
	}
	declare(cron.Pause{By: cron.ByPerson})
	assert.Empty(t, s.crons)
	require.Len(t, s.delegated(), 1)
	assert.True(t, s.delegated()[0].Pause.Covers(s.now))
	assert.True(t, s.delegated()[0].Urgent)
	declare(cron.Pause{})
	assert.Len(t, s.crons, 1)

	for _, c := range []struct {
		adjusted bool
		held     int
	}{{true, 0}, {false, 1}} {
		s.SetAdjusted("b", c.adjusted)
		s.pass(0)
		assert.Len(t, s.crons, c.held)
	}
}

func TestAJobOfAnOlderReleaseGetsAFreeReadableName(t *testing.T) {
	s := newSession()
	s.Jobs = []heartbeat.Job{{Name: briefing.Name(), Cron: briefing}}
	s.pass(0)
	assert.Equal(t, []string{"brief", briefing.Name()}, s.Jobs[0].Scheduled(s.settings).Names())
	s.settings.OtherNames = []string{"brief"}
	s.pass(0)
	assert.Equal(t, []string{"brief-2", briefing.Name()}, s.Jobs[0].Scheduled(s.settings).Names())
}
