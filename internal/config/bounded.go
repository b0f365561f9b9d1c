package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"time"
)

const (
	// The limit on a read is counted in steps, so that it does not run out while this process is frozen or asleep.
	readStep  = 100 * time.Millisecond
	readSteps = 30
	// firstRetryGap is the pause before a blocked read is tried again. The pause doubles with each try, because every
	// read that never returns occupies a thread.
	firstRetryGap = time.Minute
)

// ErrBlocked is the cause when a file system does not answer, as behind a privacy prompt of macOS or on a lost mount.
var ErrBlocked = errors.New("the read does not return")

// blockedReads remembers the reads that have timed out. A read is forgotten as soon as any of its tries returns.
type blockedReads struct {
	mu      sync.Mutex // guards retries
	retries map[readKey]retry
}

type readKey struct{ op, path string }

type retry struct {
	at  time.Time
	gap time.Duration
}

var blocked = blockedReads{retries: map[readKey]retry{}}

// Bounded calls read, and gives up with ErrBlocked after three seconds. No system call can cancel such a read, so it
// goes on in the background, and meanwhile further calls with that op and path fail at once. op is a verb, such as "stat".
func Bounded[T any](op, path string, read func(path string) (T, error)) (T, error) {
	var nothing T
	key := readKey{op, path}
	blockedErr := &fs.PathError{Op: op, Path: path, Err: ErrBlocked}
	if blocked.has(key) {
		return nothing, blockedErr
	}
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		value, err = read(path)
		blocked.release(key, done)
	}()
	for range readSteps {
		select {
		case <-done:
			return value, err
		case <-time.After(readStep):
		}
	}
	if blocked.addUnlessDone(key, done) {
		return nothing, blockedErr
	}
	return value, err
}

func (b *blockedReads) has(key readKey) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Now().Before(b.retries[key].at)
}

// release closes done under the lock, so that a read that returns at its limit does not stay blocked.
func (b *blockedReads) release(key readKey, done chan<- struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.retries, key)
	close(done)
}

func (b *blockedReads) addUnlessDone(key readKey, done <-chan struct{}) (added bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-done:
		return false
	default:
	}
	gap := max(2*b.retries[key].gap, firstRetryGap)
	b.retries[key] = retry{at: time.Now().Add(gap), gap: gap}
	return true
}

// RealPath returns path with its links resolved, or as it is if that cannot be done.
func RealPath(path string) string {
	if resolved, err := Bounded("resolve", path, filepath.EvalSymlinks); err == nil {
		return resolved
	}
	return path
}
