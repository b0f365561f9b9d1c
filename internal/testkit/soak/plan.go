package main

import (
	"math/rand/v2"
	"net/http"
	"time"
)

// channel is what a message is sent through.
type channel string

const (
	byCLI      channel = "CLI"
	byJob      channel = "job"
	bySlack    channel = "Slack"
	byTelegram channel = "Telegram"
)

// person is who sends a message.
type person string

const (
	owner person = "owner"
	guest person = "guest"
)

// afterthought is what a sender does just after sending. It may come too late.
type afterthought string

const (
	edits   afterthought = "edit"
	deletes afterthought = "deletion"
	cancels afterthought = "cancellation"
)

// speaker is a person in a place.
type speaker struct {
	via     channel
	from    person
	inGroup bool // otherwise in direct messages, or at the terminal
}

// order is a message that is to be sent, with what the model is to do about it.
type order struct {
	speaker
	// followsUp is true if it goes to the same persona as the message before, from the same speaker, so that the two may join.
	followsUp bool
	// interjects is true if it is sent as the speaker of a running turn, where there is one.
	interjects   bool
	afterthought afterthought
	pause        time.Duration // before the afterthought

	delay   time.Duration // the model's, so that faults meet running turns
	refusal int           // the HTTP status with which the model refuses the first try, if any
	isLong  bool          // the answer has a long passage ahead of a tool call
	asks    bool          // for a tool call that needs approval
}

// step is a message, and the faults that follow it.
type step struct {
	order
	faults []fault
}

// lastThird is the step from which one watchdog stays alive, so that a leak in it shows.
func lastThird(steps int) int { return steps * 2 / 3 }

// planner draws a plan from a seed.
type planner struct{ *rand.Rand }

func newPlan(o options) []step {
	p := planner{rand.New(rand.NewPCG(o.seed, 0))}
	plan := make([]step, o.messages)
	for i := range plan {
		plan[i].order = p.order()
		if i > 0 && plan[i-1].inChat() && p.IntN(4) == 0 {
			plan[i].speaker = plan[i-1].speaker
			plan[i].followsUp = true
		}
	}
	p.addEvents(plan)
	p.addFaults(plan, o.faults)
	if o.upgrades() {
		at := &plan[len(plan)/3]
		at.faults = append(at.faults, fault{kind: updateClaude})
	}
	return plan
}

func (p planner) moment() time.Duration { return time.Duration(p.IntN(500)) * time.Millisecond }

func (p planner) order() order {
	o := order{delay: pick(p.Rand, 0, p.moment()), pause: pick(p.Rand, p.moment(), 8*p.moment())}
	o.via = pick(p.Rand, byCLI, byCLI, byJob, bySlack, bySlack, byTelegram, byTelegram)
	o.from = owner
	if o.inChat() {
		o.from = pick(p.Rand, owner, guest)
		o.inGroup = p.IntN(3) == 0
	}
	return o
}

func (s speaker) inChat() bool { return s.via == bySlack || s.via == byTelegram }

// addEvents gives each kind of event to a share of the messages, and to at least one.
func (p planner) addEvents(plan []step) {
	oneIn := func(share int, fits func(order) bool, change func(*order)) {
		left := max(len(plan)/share, 1)
		for _, i := range p.Perm(len(plan)) {
			if left > 0 && fits(plan[i].order) {
				change(&plan[i].order)
				left--
			}
		}
	}
	always := func(order) bool { return true }
	oneIn(20, always, func(o *order) { o.isLong = true })
	oneIn(50, always, func(o *order) { o.asks = true })
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests, statusOverloaded} {
		oneIn(200, func(o order) bool { return o.refusal == 0 }, func(o *order) { o.refusal = status })
	}
	oneIn(25, order.inChat, func(o *order) { o.afterthought = edits })
	oneIn(50, func(o order) bool { return o.afterthought == "" && o.via == bySlack }, func(o *order) { o.afterthought = deletes })
	oneIn(50, func(o order) bool { return o.afterthought == "" && o.via != byJob }, func(o *order) { o.afterthought = cancels })
	oneIn(12, func(o order) bool { return o.afterthought == "" && o.inChat() }, func(o *order) { o.interjects = true })
}

// addFaults deals the faults from a deck, so that even a short run has many kinds.
func (p planner) addFaults(plan []step, count int) {
	var deck []faultKind
	for n := range count {
		if len(deck) == 0 {
			deck = fullDeck()
			p.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		kind := deck[0]
		deck = deck[1:]
		at := (n*len(plan) + p.IntN(len(plan))) / count
		if kind.endsWatchdog() && at >= lastThird(len(plan)) {
			at = p.IntN(lastThird(len(plan)))
		}
		plan[at].faults = append(plan[at].faults, fault{kind: kind, after: p.moment(), seeksTurn: p.IntN(3) > 0})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
