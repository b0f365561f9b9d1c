// Package cost lets a test measure work in a way that, unlike time, does not depend on what else the machine is doing.
//
// Such a test needs the build constraint !race: the race detector drops what is put in a sync.Pool at random, which
// makes the libraries allocate many times more, and differently in each run.
package cost

import (
	"math"
	"runtime"
)

const tries = 3

// Allocated returns the fewest bytes that work allocated in several tries. The runtime counts for the whole process,
// so other goroutines can only add to a try.
func Allocated(work func()) uint64 {
	fewest := uint64(math.MaxUint64)
	for range tries {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		fewest = min(fewest, after.TotalAlloc-before.TotalAlloc)
	}
	return fewest
}
