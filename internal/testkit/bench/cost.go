package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit in which Linux reports CPU time.
const clockTick = 10 * time.Millisecond

// cost is the memory that some processes hold, and the CPU time that they have used.
type cost struct {
	// megabytes is their PSS, in which a shared page is divided among the processes that share it.
	megabytes float64
	// anonymous is the part of the memory that no file backs, in megabytes.
	anonymous float64
	// cpu includes childrenCPU, which is the time of their children that have ended.
	cpu, childrenCPU time.Duration
}

// costOf adds up the cost of the processes, which it reads from /proc.
func costOf(pids ...int) (cost, error) {
	var total cost
	for _, pid := range pids {
		rollup, rollupErr := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err := errors.Join(rollupErr, statErr); err != nil {
			return cost{}, fmt.Errorf("this part needs Linux, and no process may end: %w", err)
		}
		own, children := cpuTimesOf(string(stat))
		total.megabytes += megabytesOf(string(rollup), "Pss")
		total.anonymous += megabytesOf(string(rollup), "Anonymous")
		total.cpu += own + children
		total.childrenCPU += children
	}
	return total, nil
}

// cpuTimesOf reads from /proc/PID/stat the CPU time of a process, and that of its children that have ended.
func cpuTimesOf(stat string) (own, children time.Duration) {
	// The fields are counted from the end of the program's name, because that name may have spaces.
	const user, system, childrenUser, childrenSystem = 11, 12, 13, 14
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	timeAt := func(field int) time.Duration {
		ticks, _ := strconv.Atoi(fields[field]) // the kernel always writes a number there
		return time.Duration(ticks) * clockTick
	}
	return timeAt(user) + timeAt(system), timeAt(childrenUser) + timeAt(childrenSystem)
}

// megabytesOf reads one line of /proc/PID/smaps_rollup.
func megabytesOf(rollup, name string) float64 {
	var kilobytes float64
	_, rest, _ := strings.Cut(rollup, "\n"+name+":")
	_, _ = fmt.Sscan(rest, &kilobytes) // every kernel that has the file has these lines
	return kilobytes * 1024 / 1e6
}
