package main

import (
	"math/rand/v2"
	"time"
)

var personas = []string{"ada", "bob", "cyd"}

// way is how a message is sent.
type way string

const (
	byCLI   way = "CLI"
	bySlack way = "Slack"
	byJob   way = "job"
)

// order is a message that is to be sent.
type order struct {
	to     string
	way    way
	delay  time.Duration // the model's, so that faults meet running turns
	status int           // the model's error at the first try, if any
	asks   bool          // for a tool call that needs approval
}

// step is a message, and the faults that follow it.
type step struct {
	order
	faults []fault
}

// lastThird is the step from which one watchdog stays alive.
func lastThird(steps int) int { return steps * 2 / 3 }

func newPlan(seed uint64, messages, faults int) []step {
	random := rand.New(rand.NewPCG(seed, 0))
	moment := func() time.Duration { return time.Duration(random.IntN(500)) * time.Millisecond }
	plan := make([]step, messages)
	for i := range plan {
		plan[i].order = order{to: pick(random, personas...), way: pick(random, byCLI, byCLI, bySlack, bySlack, byJob), delay: pick(random, 0, moment())}
	}
	statuses := []int{401, 429, 529}
	for n, i := range random.Perm(messages)[:max(messages/30, len(statuses))] {
		plan[i].status = statuses[n%len(statuses)]
	}
	for _, i := range random.Perm(messages)[:max(messages/50, 2)] {
		plan[i].asks = true
	}

	// Blows are dealt from a deck, so that even a short run has most kinds.
	var deck []int
	for n := range faults {
		if len(deck) == 0 {
			deck = random.Perm(len(blows))
		}
		i := (n*messages + random.IntN(messages)) / faults
		f := fault{blows[deck[0]], plan[i].to, moment()}
		if deck = deck[1:]; f.blow == (blow{kill, watchdog}) && i >= lastThird(messages) {
			i = random.IntN(lastThird(messages))
		}
		plan[i].faults = append(plan[i].faults, f)
	}
	return plan
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
