package main

import (
	"math/rand/v2"
	"net/http"
	"time"
)

// transport is what a message is sent through.
type transport string

const (
	byCLI      transport = "CLI"
	byJob      transport = "job"
	bySlack    transport = "Slack"
	byTelegram transport = "Telegram"
)

// person is who sends a message.
type person string

const (
	owner person = "owner"
	guest person = "guest"
)

// afterthought is what a sender does just after sending. It may reach Pantheon after the agent has the message.
type afterthought string

const (
	edits   afterthought = "edit"
	deletes afterthought = "deletion"
	cancels afterthought = "cancellation"
)

// speaker is a person in a place.
type speaker struct {
	via     transport
	from    person
	inGroup bool // otherwise in direct messages, or at the terminal
}

// messagePlan says how one message is to be sent, and how the scripted model is to treat it.
type messagePlan struct {
	speaker
	// followsUp is true if the message has the same speaker and persona as the one before, so that Pantheon may join the two.
	followsUp bool
	// interjects is true if the message takes the speaker and persona of a running turn, if there is one, so that Pantheon
	// may add it to that turn.
	interjects   bool
	afterthought afterthought
	pause        time.Duration // before the afterthought

	delay         time.Duration // before each reply of the model, so that faults can hit a running turn
	errorStatus   int           // the HTTP status with which the model fails the first try, or 0
	isLong        bool          // the model writes a long passage and calls a tool before its final text
	needsApproval bool          // the model makes a tool call that needs approval, which nobody gives
}

// step is a message, and the faults that follow it.
type step struct {
	messagePlan
	faults []fault
}

// lastThird returns the index of the step from which no fault ends the watchdog, so that a leak has time to show.
func lastThird(steps int) int { return steps * 2 / 3 }

// planner draws a plan from a seed.
type planner struct{ *rand.Rand }

func newPlan(o options) []step {
	p := planner{rand.New(rand.NewPCG(o.seed, 0))}
	plan := make([]step, o.messages)
	for i := range plan {
		plan[i].messagePlan = p.randomMessage()
		if i > 0 && plan[i-1].inChat() && p.IntN(4) == 0 {
			plan[i].speaker = plan[i-1].speaker
			plan[i].followsUp = true
		}
	}
	p.addSpecialCases(plan)
	p.addFaults(plan, o.faults)
	if o.upgrades() {
		at := &plan[len(plan)/10]
		at.faults = append(at.faults, fault{kind: updateClaude})
	}
	return plan
}

func (p planner) shortDelay() time.Duration { return time.Duration(p.IntN(500)) * time.Millisecond }

func (p planner) randomMessage() messagePlan {
	m := messagePlan{delay: pick(p.Rand, 0, p.shortDelay()), pause: pick(p.Rand, p.shortDelay(), 8*p.shortDelay())}
	m.via = pick(p.Rand, byCLI, byCLI, byJob, bySlack, bySlack, byTelegram, byTelegram)
	m.from = owner
	if m.inChat() {
		m.from = pick(p.Rand, owner, guest)
		m.inGroup = p.IntN(3) == 0
	}
	return m
}

// mayHear reports whether a turn for s may be told what other has said. It is the manual's rule on what is recalled where.
func (s speaker) mayHear(other speaker) bool {
	switch {
	case other.inGroup:
		return other.via == bySlack || s.inGroup && s.via == other.via // a Telegram group counts as private
	case other.inChat():
		return s == other
	}
	return s.from == owner && !s.inGroup
}

func (s speaker) inChat() bool { return s.via == bySlack || s.via == byTelegram }

// addSpecialCases gives each special case, such as a long answer or an edit, to a share of the messages, and to at least one.
func (p planner) addSpecialCases(plan []step) {
	oneIn := func(share int, fits func(messagePlan) bool, change func(*messagePlan)) {
		left := max(len(plan)/share, 1)
		for _, i := range p.Perm(len(plan)) {
			if left > 0 && fits(plan[i].messagePlan) {
				change(&plan[i].messagePlan)
				left--
			}
		}
	}
	always := func(messagePlan) bool { return true }
	oneIn(20, always, func(m *messagePlan) { m.isLong = true })
	oneIn(50, always, func(m *messagePlan) { m.needsApproval = true })
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests, statusOverloaded} {
		oneIn(200, func(m messagePlan) bool { return m.errorStatus == 0 }, func(m *messagePlan) { m.errorStatus = status })
	}
	oneIn(25, messagePlan.inChat, func(m *messagePlan) { m.afterthought = edits })
	oneIn(50, func(m messagePlan) bool { return m.afterthought == "" && m.via == bySlack }, func(m *messagePlan) { m.afterthought = deletes })
	oneIn(50, func(m messagePlan) bool { return m.afterthought == "" && m.via != byJob }, func(m *messagePlan) { m.afterthought = cancels })
	oneIn(12, func(m messagePlan) bool { return m.afterthought == "" && m.inChat() }, func(m *messagePlan) { m.interjects = true })
}

// addFaults spreads the faults evenly over the plan. It draws their kinds from a shuffled deck, so that even a short run has
// many kinds.
func (p planner) addFaults(plan []step, count int) {
	var deck []faultKind
	for n := range count {
		if len(deck) == 0 {
			deck = fullDeck()
			p.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		kind := deck[0]
		deck = deck[1:]
		// The nth fault gets a random step in the nth of count equal parts of the plan.
		at := (n*len(plan) + p.IntN(len(plan))) / count
		if kind.endsWatchdog() && at >= lastThird(len(plan)) {
			at = p.IntN(lastThird(len(plan)))
		}
		plan[at].faults = append(plan[at].faults, fault{kind: kind, after: p.shortDelay(), seeksTurn: p.IntN(3) > 0})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
