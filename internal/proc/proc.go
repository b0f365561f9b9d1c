// Package proc finds and ends processes without ever mistaking a reused pid.
package proc

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	pollInterval = 10 * time.Millisecond
	killWait     = 5 * time.Second
)

// ID is a pid together with its process's start time, in the system's own terms.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

type process struct {
	ID
	parent  int
	stopped bool
}

// Identify returns the ID of the live process with this pid, or the zero ID.
func Identify(pid int) ID {
	found, _ := inspect(pid)
	return found.ID
}

// Alive reports whether the process still runs. A zombie does not.
func (id ID) Alive() bool { return id.PID > 0 && Identify(id.PID) == id }

// Stopped reports whether a signal has stopped the process.
func (id ID) Stopped() bool {
	found, _ := inspect(id.PID)
	return found.ID == id && found.stopped
}

// Signal sends sig to the process, if it is still that process.
func (id ID) Signal(sig syscall.Signal) {
	if id.Alive() {
		_ = syscall.Kill(id.PID, sig) // it may have just ended
	}
}

// Stop asks the process to end, and kills it after grace.
func (id ID) Stop(grace time.Duration) {
	terminate(grace, func() []ID {
		if !id.Alive() {
			return nil
		}
		return []ID{id}
	})
}

// EndTree ends root, every process whose environment has the entry mark, and
// their descendants. The mark finds those that have left the tree. Whatever
// ignores SIGTERM is killed after grace.
func EndTree(root ID, mark string, grace time.Duration) {
	known := []ID{root}
	terminate(grace, func() []ID {
		known = family(listProcesses(), known, []byte(mark))
		return known
	})
}

// Children returns a process's children, leaving out those whose environment has the entry except.
func Children(parent int, except string) (children []ID) {
	for _, pid := range pids() {
		if p, ok := inspect(pid); ok && p.parent == parent && !hasEntry(environment(pid), []byte(except)) {
			children = append(children, p.ID)
		}
	}
	return children
}

// terminate sends SIGTERM once to each process that living returns, and SIGKILL after grace.
// It returns when none is left, or killWait after the grace has run out.
func terminate(grace time.Duration, living func() []ID) {
	start := time.Now()
	asked := map[ID]bool{}
	for left := living(); len(left) > 0 && time.Since(start) < grace+killWait; left = living() {
		for _, id := range left {
			if time.Since(start) >= grace {
				id.Signal(syscall.SIGKILL)
			} else if !asked[id] {
				asked[id] = true
				id.Signal(syscall.SIGTERM)
				id.Signal(syscall.SIGCONT)
			}
		}
		time.Sleep(pollInterval)
	}
}

// listProcesses returns every live process but the calling one.
func listProcesses() []process {
	var all []process
	for _, pid := range pids() {
		if p, ok := inspect(pid); ok && pid != os.Getpid() {
			all = append(all, p)
		}
	}
	return all
}

// family picks from all the processes that are in known or have mark in their environment, and their descendants.
func family(all []process, known []ID, mark []byte) []ID {
	var found []ID
	children := map[int][]ID{}
	for _, p := range all {
		if slices.Contains(known, p.ID) || len(mark) > 0 && hasEntry(environment(p.PID), mark) {
			found = append(found, p.ID)
		} else {
			children[p.parent] = append(children[p.parent], p.ID)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

func hasEntry(environment, entry []byte) bool {
	for candidate := range bytes.SplitSeq(environment, []byte{0}) {
		if len(entry) > 0 && bytes.Equal(candidate, entry) {
			return true
		}
	}
	return false
}
