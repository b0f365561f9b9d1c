package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/proc"
)

const (
	// An agent collects its garbage within this time of its last turn.
	calmAfter  = 90 * time.Second
	idleWindow = 2 * time.Minute
	clockTick  = 10 * time.Millisecond
)

// cost is what some processes hold, and what they and their ended children have used.
type cost struct {
	megabytes float64
	// anonymous is the part of the memory that no file backs, in megabytes.
	anonymous float64
	cpu       time.Duration
}

// idle counts the tmux server, and each tmux command that the watchdog runs, as Pantheon's.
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
	_, agentsByKeys, keysErr := byKeys.processes()
	if err := errors.Join(err, keysErr); err != nil {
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
		if before[i], err = costOf(pids); err != nil {
			return nil, err
		}
	}
	time.Sleep(window)
	for i, pids := range groups {
		if after[i], err = costOf(pids); err != nil {
			return nil, err
		}
		after[i].cpu -= before[i].cpu
	}
	return after, nil
}

// processes takes an idle agent's children for Pantheon's, as its MCP server is the only one.
func (h *home) processes() (own, agents []int, err error) {
	var status control.Status
	out, err := h.Run(h.ctx, "status", "--json")
	if err = errors.Join(err, json.Unmarshal([]byte(out), &status)); err != nil {
		return nil, nil, err
	}
	own = []int{status.Watchdog.PID}
	for i, p := range status.Personas {
		run, err := h.Home.Persona(p.Name).Run().Read()
		if err != nil {
			return nil, nil, err
		}
		if agents, own = append(agents, p.PID), append(own, run.Runner.PID); i == 0 {
			own = append(own, run.Server.PID)
		}
		for _, child := range proc.Children(p.PID, "") {
			own = append(own, child.PID)
		}
	}
	return own, agents, nil
}

func costOf(pids []int) (total cost, _ error) {
	const firstTime, lastTime = 11, 14 // in the fields of stat that follow the program's name
	for _, pid := range pids {
		maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err = errors.Join(err, statErr); err != nil {
			return total, fmt.Errorf("this part needs Linux, and no process may end: %w", err)
		}
		total.megabytes += megabytesOf(string(maps), "Pss")
		total.anonymous += megabytesOf(string(maps), "Anonymous")
		for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[firstTime : lastTime+1] {
			ticks, _ := strconv.Atoi(field)
			total.cpu += time.Duration(ticks) * clockTick
		}
	}
	return total, nil
}

// megabytesOf reads one line of smaps_rollup.
func megabytesOf(rollup, name string) float64 {
	var kilobytes float64
	_, rest, _ := strings.Cut(rollup, "\n"+name+":")
	_, _ = fmt.Sscan(rest, &kilobytes) // every kernel that has the file has these lines
	return kilobytes * 1024 / 1e6
}
