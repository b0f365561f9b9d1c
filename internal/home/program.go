package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// KeptProgram is the home's copy of the last build of an agent that was shown to work.
type KeptProgram struct {
	Path string `json:"path"`
	// Stamp is what StampOf gave for the installed program while it was that build.
	Stamp string `json:"stamp"`
}

// Executable returns the program to start: the installed one, unless it has changed since it was shown to work.
// The runner decides this at each launch, so an update is held back even while no watchdog runs.
func (s Spec) Executable() string {
	if s.Kept.Path == "" || StampOf(s.Program) == s.Kept.Stamp || StampOf(s.Kept.Path) == "" {
		return s.Program
	}
	return s.Kept.Path
}

// StampOf returns a text that changes when a program is replaced or edited, or its link leads elsewhere. It is empty if the program is missing.
func StampOf(program string) string {
	target, _ := filepath.EvalSymlinks(program) // if this fails, so does Stat
	info, err := os.Stat(target)
	if err != nil {
		return ""
	}
	return fmt.Sprint(target, " ", info.Size(), " ", info.ModTime().UnixNano())
}
