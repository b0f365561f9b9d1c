package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// blockReads makes each open of a regular file wait, as a privacy prompt of macOS does. Linux ends such a lease after 45 s.
func (w *world) blockReads(path string) (release func()) {
	w.t.Helper()
	file, err := os.Open(path)
	require.NoError(w.t, err)
	w.await("nobody else has the file open", func() bool {
		_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
		return err == nil
	})
	return func() { require.NoError(w.t, file.Close()) }
}

func TestAReadThatBlocksIsNamedAndHoldsNoMessage(t *testing.T) {
	w := start(t, "pm")
	pid := w.status("pm").PID
	release := w.blockReads(filepath.Join(w.Project, "pm.md"))
	id := w.send("pm", "SAY still here")
	assert.Regexp(t, `pm\.md cannot be read \(the read does not return\).*privacy prompt`, w.awaitWarning("pm", "harness_missing"))
	assert.Equal(t, "still here", w.awaitEnd(id).Reply)

	release()
	w.awaitNoWarning("pm")
	assert.Equal(t, pid, w.status("pm").PID)
}
