package message

import "strings"

// runThreadPrefix cannot clash with other threads, which begin with a chat service's name or with "send:".
const runThreadPrefix = "run:"

// RunThread returns the thread of a job's run that has a conversation of its own.
func RunThread(run ID) string { return runThreadPrefix + string(run) }

// IsRunThread reports whether RunThread has made the thread.
func IsRunThread(thread string) bool { return strings.HasPrefix(thread, runThreadPrefix) }
