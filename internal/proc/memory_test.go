package proc

import (
	"bufio"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startParent starts a shell. Calling grow makes the shell start a child that holds over 8 MB, and waits until it does.
func startParent(t *testing.T) (parent ID, grow func()) {
	t.Helper()
	const script = `read -r _; (held=$(yes | head -c 9000000); echo grown; read -r _); true`
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	input, err := shell.StdinPipe()
	require.NoError(t, err)
	output, err := shell.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	t.Cleanup(func() {
		_ = input.Close() // the child ends with its input
		_ = shell.Wait()  // the end of the test has killed the shell
	})
	return Identify(shell.Process.Pid), func() {
		_, err := fmt.Fprintln(input)
		require.NoError(t, err)
		_, err = bufio.NewReader(output).ReadString('\n')
		require.NoError(t, err)
	}
}

func TestANewChildIsCountedOnceTheListIsTooOld(t *testing.T) {
	var meter MemoryMeter
	parent, grow := startParent(t)
	meter.Measure(parent, time.Hour)
	grow()
	assert.Less(t, meter.Measure(parent, time.Hour), uint64(8<<20))
	assert.Greater(t, meter.Measure(parent, 0), uint64(8<<20))
}

func TestATreeThatIsNewerThanTheListIsCountedAtOnce(t *testing.T) {
	var meter MemoryMeter
	first, _ := startParent(t)
	meter.Measure(first, time.Hour)
	second, grow := startParent(t)
	grow()
	assert.Greater(t, meter.Measure(second, time.Hour), uint64(8<<20))
}
