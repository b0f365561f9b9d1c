package main

import (
	"fmt"
	"time"

	"pantheon/internal/proc"
)

const (
	// calmAfter is how long after its last turn an agent has collected its garbage. Until then, it does not cost what an
	// idle agent does.
	calmAfter  = 90 * time.Second
	idleWindow = 2 * time.Minute
)

// idle measures the memory and CPU time of personas that do nothing.
// It counts the tmux server, and each tmux command that the watchdog runs, as Pantheon's.
// The mod's memory is what the agents hold beyond those of a second home, which goes by keys.
func (b *bench) idle() ([]ratio, error) {
	const personas = 6
	byKeys, err := b.runningKeysHome(personas)
	if err != nil {
		return nil, err
	}
	h, err := b.runningHome(personas)
	if err != nil {
		return nil, err
	}
	time.Sleep(calmAfter)
	own, agents, err := h.processes()
	if err != nil {
		return nil, err
	}
	_, agentsByKeys, err := byKeys.processes()
	if err != nil {
		return nil, err
	}
	costs, err := costsOver(idleWindow, own, agents, agentsByKeys)
	if err != nil {
		return nil, err
	}
	ownCost, agentsCost, keysCost := costs[0], costs[1], costs[2]
	mods := agentsCost.anonymous - keysCost.anonymous
	fmt.Printf("Pantheon's %d processes: %.0f MB, %s of CPU in %s\n", len(own), ownCost.megabytes, ownCost.cpu, idleWindow)
	fmt.Printf("the %d agents: %.0f MB, of which the mods add %.0f MB; %s of CPU, and %s by keys\n",
		personas, agentsCost.megabytes, mods, agentsCost.cpu, keysCost.cpu)
	return []ratio{
		{name: "MB for each persona, with its mod", measured: (ownCost.megabytes + mods) / personas, target: 35},
		{name: "CPU, Pantheon / agents", measured: float64(ownCost.cpu) / float64(agentsCost.cpu), target: 0.1},
	}, h.checkUsesMod()
}

// costsOver returns, for each group of processes, the CPU time that it uses in a window, and its memory at the end.
func costsOver(window time.Duration, groups ...[]int) ([]cost, error) {
	before := make([]cost, len(groups))
	after := make([]cost, len(groups))
	var err error
	for i, pids := range groups {
		before[i], err = costOf(pids...)
		if err != nil {
			return nil, err
		}
	}
	time.Sleep(window)
	for i, pids := range groups {
		after[i], err = costOf(pids...)
		if err != nil {
			return nil, err
		}
		after[i].cpu -= before[i].cpu
	}
	return after, nil
}

// processes returns the pids of Pantheon's own processes, and those of the agents. An idle agent's children count as
// Pantheon's, because its only child is `pantheon mcp`.
func (h *home) processes() (own, agents []int, err error) {
	status, err := h.wholeStatus()
	if err != nil {
		return nil, nil, err
	}
	own = []int{status.Watchdog.PID}
	for i, p := range status.Personas {
		run, err := h.Home.Persona(p.Name).Run().Read()
		if err != nil {
			return nil, nil, err
		}
		agents = append(agents, p.PID)
		own = append(own, run.Runner.PID)
		if i == 0 {
			own = append(own, run.Server.PID) // the personas share one tmux server
		}
		for _, child := range proc.Children(p.PID, "") {
			own = append(own, child.PID)
		}
	}
	return own, agents, nil
}
