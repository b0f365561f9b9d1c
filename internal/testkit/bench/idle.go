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
	cpu       time.Duration
}

// idle counts the tmux server, and each tmux command that the watchdog runs, as Pantheon's.
func (b *bench) idle() ([]ratio, error) {
	h, err := b.runningHome(6)
	if err != nil {
		return nil, err
	}
	time.Sleep(calmAfter)
	own, agents, err := h.processes()
	if err != nil {
		return nil, err
	}
	ownBefore, err1 := costOf(own)
	agentsBefore, err2 := costOf(agents)
	time.Sleep(idleWindow)
	ownAfter, err3 := costOf(own)
	agentsAfter, err4 := costOf(agents)
	ownCPU, agentsCPU := ownAfter.cpu-ownBefore.cpu, agentsAfter.cpu-agentsBefore.cpu
	fmt.Printf("Pantheon's %d processes: %.0f MB, %s of CPU in %s\n", len(own), ownAfter.megabytes, ownCPU, idleWindow)
	fmt.Printf("the %d agents: %.0f MB, %s of CPU\n", len(agents), agentsAfter.megabytes, agentsCPU)
	return []ratio{
		{name: "memory, Pantheon / agents", measured: ownAfter.megabytes / agentsAfter.megabytes, target: 0.05},
		{name: "CPU, Pantheon / agents", measured: float64(ownCPU) / float64(agentsCPU), target: 0.1},
	}, errors.Join(err1, err2, err3, err4)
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
		var kilobytes float64
		_, pss, _ := strings.Cut(string(maps), "\nPss:")
		if _, err := fmt.Sscan(pss, &kilobytes); err != nil {
			return total, err
		}
		total.megabytes += kilobytes * 1024 / 1e6
		for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[firstTime : lastTime+1] {
			ticks, _ := strconv.Atoi(field)
			total.cpu += time.Duration(ticks) * clockTick
		}
	}
	return total, nil
}
