package proc

import (
	"slices"
	"sync"
	"time"
)

// MemoryMeter measures the memory of process trees. Finding a tree means inspecting every process on the machine, so
// the measurements share one list of them. The zero value is ready to use, and it is safe for concurrent use.
type MemoryMeter struct {
	mu        sync.Mutex // guards the fields below
	processes []process
	listedAt  time.Time
}

// Measure returns the bytes that a process and its descendants hold now.
// It may leave out a descendant that has started within the last maxListAge.
func (m *MemoryMeter) Measure(root ID, maxListAge time.Duration) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	isListed := slices.ContainsFunc(m.processes, func(p process) bool { return p.ID == root })
	if !isListed || time.Since(m.listedAt) >= maxListAge {
		m.processes = listProcesses()
		m.listedAt = time.Now()
	}
	tree := family(m.processes, []ID{root}, nil)
	// The pid of a process that has ended since it was listed may belong to another one by now.
	return memory(slices.DeleteFunc(tree, func(id ID) bool { return !id.Alive() }))
}
