package supervisor_test

import (
	"database/sql"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/home"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

func TestAPeekWhoseCommitFailsGivesTheCauseAndLosesNoEvent(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		id := f.startTurn("pm")
		db, err := sql.Open("sqlite", f.Home.Database())
		require.NoError(t, err)
		defer db.Close()

		// The turn ends while the peek captures the pane, so it is the peek that has to commit the answer.
		synctest.Wait()
		pane := f.panes["pm"]
		frozen := make(chan struct{})
		pane.change(func() { pane.frozen = frozen })
		peeked := make(chan error)
		go func() {
			_, _, err := f.Peek(t.Context(), "pm")
			peeked <- err
		}()
		synctest.Wait()
		_, err = db.ExecContext(t.Context(), "CREATE TRIGGER fault BEFORE INSERT ON personas BEGIN SELECT RAISE(ABORT, 'no room'); END")
		require.NoError(t, err)
		pane.change(func() { require.NoError(t, pane.endTurn()) })
		close(frozen)
		require.ErrorContains(t, <-peeked, "no room")

		synctest.Wait()
		_, err = db.ExecContext(t.Context(), "DROP TRIGGER fault")
		require.NoError(t, err)
		f.settle()
		assert.Equal(t, "the answer", f.message(id).Reply)
	})
}

func TestAHooksEventThatCausesAPanicIsDropped(t *testing.T) {
	withSupervisor(t, func(t *testing.T, f *fixture) {
		const poison = "this event meets a bug"
		spool := home.SpoolDir(f.Home.Persona("pm").Spool())
		isPoisonNext := func() bool {
			ids, _ := spool.List()
			if len(ids) == 0 {
				return false
			}
			event, _ := spool.Read(ids[0])
			return event.Text == poison
		}
		// No known event causes a panic. The clock stands in for the bug, since a loop reads it to apply an event.
		var panics atomic.Int64
		options := f.Options
		options.Now = func() time.Time {
			if isPoisonNext() && strings.Contains(string(debug.Stack()), "applyHook") {
				panics.Add(1)
				panic("a bug")
			}
			return time.Now()
		}
		f.stop()
		f.start(options)
		f.settle()

		pane := f.panes["pm"]
		pane.change(func() { require.NoError(t, pane.hook(agent.Event{Kind: agent.Prompted, Turn: "typed", Text: poison})) })
		f.settle()
		assert.Equal(t, message.Answered, f.message(f.send("pm", "still there?")).State)
		assert.Equal(t, int64(1), panics.Load())
		assert.Equal(t, persona.StatusIdle, f.status("pm").State)
	})
}
