package e2e

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// Some tests keep a core busy, and others wait for minutes until a timer of Pantheon or of an agent runs out. So no fixed
// number of tests both fills the cores and never overloads them. -parallel is the upper limit, and the load decides below it.
// An overload also adds work: each test takes longer, and its watchdog and its agent poll for all of that time.
const (
	// minParallelTests may run at once whatever the load is, so that other work on the machine cannot stall the tests.
	minParallelTests = 2
	// busyPercent is the CPU use, over all cores, at or above which no further test starts.
	busyPercent = 80
	// loadSample is long enough to show the load of the test that started last.
	loadSample = 500 * time.Millisecond
)

var (
	// starting lets one test start at a time, so that one quiet moment does not start them all.
	starting     sync.Mutex
	runningTests atomic.Int32
)

// runInParallel is t.Parallel, and then waits until the machine has room for one more test.
func runInParallel(t *testing.T) {
	t.Helper()
	t.Parallel()
	starting.Lock()
	defer starting.Unlock()
	for runningTests.Load() >= minParallelTests {
		if hasIdleCPU() {
			break
		}
	}
	runningTests.Add(1)
	t.Cleanup(func() { runningTests.Add(-1) })
}

// hasIdleCPU measures the load for loadSample. A load that cannot be measured counts as high.
func hasIdleCPU() bool {
	percent, err := cpu.Percent(loadSample, false)
	if err != nil || len(percent) == 0 {
		time.Sleep(loadSample)
		return false
	}
	return percent[0] < busyPercent
}
