package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/home"
)

func TestLogsTakesAnyCountOfLines(t *testing.T) {
	a := newApp(t)
	require.NoError(t, home.WriteFileAndFolder(a.home.Log(), []byte("first\nsecond\n")))
	for count, want := range map[uint]string{0: "", 1: "second\n", math.MaxInt + 1: "first\nsecond\n", math.MaxUint: "first\nsecond\n"} {
		output, err := outputOf(t, a.logsCommand(), "-n", fmt.Sprint(count))
		require.NoError(t, err)
		assert.Equal(t, want, output, count)
	}
}
