// Package property runs property tests so that each run tries the same inputs.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check tries a property on 1,000 inputs from a fixed seed, unless the command line gives other values.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	SetDefault(t, "rapid.seed", "1")
	SetDefault(t, "rapid.checks", "1000")
	SetDefault(t, "rapid.nofailfile", "true")
	rapid.Check(t, property)
}

// SetDefault sets one of rapid's flags, unless the command line or an earlier call has changed it.
func SetDefault(t *testing.T, name, value string) {
	t.Helper()
	setting := flag.Lookup(name)
	if setting.Value.String() != setting.DefValue {
		return
	}
	if err := setting.Value.Set(value); err != nil {
		t.Fatalf("set -%s: %v", name, err)
	}
}
