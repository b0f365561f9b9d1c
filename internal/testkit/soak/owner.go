package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/persona"
)

// The owner looks in soon, or only after the first wait for the model would be over.
const (
	soon = time.Second
	late = 30 * time.Second
)

// waits counts the backoffs and limits by how they ended.
type waits struct{ alone, helped int }

// tend plays an owner who cuts most waits short, since they grow to minutes. It
// makes the request of `pantheon up`, as the command itself could start a watchdog.
func (w *world) tend(ctx context.Context, seed uint64) (count waits) {
	random := rand.New(rand.NewPCG(seed, 1))
	due := map[string]time.Time{}
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		status, _ := w.client.Status(ctx) // the watchdog may be dead
		for _, p := range status.Personas {
			at, known := due[p.Name]
			switch waiting := p.State == persona.StatusBackoff || slices.Contains(p.Holds, persona.HoldLimit); {
			case waiting && !known:
				due[p.Name] = time.Now().Add(pick(random, soon, soon, soon, late))
			case waiting && time.Now().After(at):
				if _, err := w.client.Command(ctx, p.Name, control.Up); err == nil {
					count.helped++
					delete(due, p.Name)
				}
			case !waiting && known:
				count.alone++
				delete(due, p.Name)
			}
		}
	}
	return count
}
