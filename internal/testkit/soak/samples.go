package main

import (
	"context"
	"fmt"

	"github.com/shirou/gopsutil/v4/process"

	"pantheon/internal/proc"
)

// How far a later sample may exceed the first. This allows for a heap that warms up, and for work that is still ending.
// A full run exceeds it if each fault leaks one goroutine or descriptor, or if each message leaks 4 KiB.
const (
	countSlack  = 12
	memorySlack = 12 << 20
)

// sample is the resources that a watchdog uses.
type sample struct {
	pid, goroutines, descriptors int
	memory                       uint64
}

func (a sample) exceeds(b sample) bool {
	return a.goroutines > b.goroutines+countSlack || a.descriptors > b.descriptors+countSlack || a.memory > b.memory+memorySlack
}

// takeSample keeps the lowest of many readings, because work under way raises only some of them, and a leak raises all.
func (s *soak) takeSample(ctx context.Context) error {
	// Each bot keeps a few connections for half a minute after a call, so their number only shows how busy it has just been.
	for _, chat := range s.chats {
		chat.CloseIdleConnections()
	}
	const readings = 20
	var least sample
	taken := 0
	err := await(ctx, "the watchdog can be measured", func() bool {
		now, err := s.measure(ctx)
		if err != nil {
			return false
		}
		taken++
		if taken == 1 {
			least = now
		}
		least = sample{now.pid, min(least.goroutines, now.goroutines), min(least.descriptors, now.descriptors), min(least.memory, now.memory)}
		return taken == readings
	})
	s.samples = append(s.samples, least)
	return err
}

func (s *soak) measure(ctx context.Context) (sample, error) {
	status, err := s.client.Status(ctx)
	if err != nil {
		return sample{}, err
	}
	pid := status.Watchdog.PID
	descriptors, err := (&process.Process{Pid: int32(pid)}).NumFDsWithContext(ctx)
	memory := new(proc.MemoryMeter).Measure(proc.Identify(pid), 0)
	return sample{pid, status.Watchdog.Goroutines, int(descriptors), memory}, err
}

func (s *soak) checkSamples() (err error) {
	var goroutines, descriptors []int
	var memory []float64
	for _, next := range s.samples {
		goroutines = append(goroutines, next.goroutines)
		descriptors = append(descriptors, next.descriptors)
		memory = append(memory, float64(next.memory)/(1<<20))
		if first := s.samples[0]; next.pid != first.pid || next.exceeds(first) {
			err = fmt.Errorf("the watchdog did not stay flat: from %+v to %+v", first, next)
		}
	}
	fmt.Printf("watchdog through the last third: goroutines %d, descriptors %d, MiB %.1f\n", goroutines, descriptors, memory)
	return err
}
