package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/agent"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

func TestFiveSendersAtOnce(t *testing.T) {
	const senders = 5
	const each = 20
	w := start(t, "pm")
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for n := range each {
				r := w.run("send", "pm", "--from", fmt.Sprint("sender", sender), fmt.Sprintf("SAY answer-%d-%02d", sender, n))
				assert.Zero(t, r.status, r.stderr)
			}
		})
	}
	sending.Wait()
	require.Len(t, w.messages(), senders*each)
	for _, m := range w.messages() {
		assert.Equal(t, m.Text, "SAY "+w.awaitEnd(m.ID).Reply)
	}
	for sender := range senders {
		turns := w.turns(fmt.Sprintf("SAY answer-%d-", sender))
		require.Len(t, turns, each)
		for n, request := range turns {
			assert.Contains(t, request.Turn().Prompt, fmt.Sprintf("SAY answer-%d-%02d\n", sender, n))
			assert.Contains(t, request.Turn().Prompt, fmt.Sprintf("from sender%d (owner)", sender))
		}
	}
}

func TestAnotherPersonasOriginalGoesByFileAndIsReadWithoutAsking(t *testing.T) {
	w := newWorldIn(t, "내 집 [1] (a,b) "+strings.Repeat("long ", 15))
	w.way = agent.ByKeys // only a terminal changes a tab
	w.configure(w.persona("pm"), w.persona("ops"))
	w.ok("up")
	w.when("secret", func(turn scripted.Turn) scripted.Reply {
		if len(turn.Results) > 0 {
			return scripted.Reply{Text: turn.Results[0]}
		}
		return scripted.Reply{Tool: "Read", Input: fmt.Appendf(nil, `{"file_path":%q}`, namedFile.FindStringSubmatch(turn.Context)[1])}
	})
	assert.Contains(t, w.ok("send", "pm", "--from", "ops", "--wait", "secret\tcolumns"), "secret\tcolumns")
	assert.NotContains(t, w.turns("secret")[0].Turn().Context, "columns", "a persona's text must not stand in the system role")
}

func TestALostPasteAndALostEnterAreRepeated(t *testing.T) {
	w := newKeysWorld(t)
	w.configure(w.persona("pm", w.wrapper("agent", fmt.Sprintf(`exec '%s' '%s' "$@"`, w.standIn("lossy"), w.Claude))))
	w.ok("up")
	korean := strings.Repeat("\"따옴표\"와 '작은따옴표'가 든 줄입니다\n", 400) + "끝;"

	for _, lost := range []string{"lose-paste", "lose-enter"} {
		trap := w.write(filepath.Join(w.User, lost), "")
		id := w.send("pm", lost, korean)
		w.await("the input is lost", func() bool { return !exists(trap) })
		assert.Equal(t, "answered", w.awaitEnd(id).State)
		steps := w.steps(id)
		assert.Equal(t, 1, strings.Count(steps, "{started}"), "it counts as started only with a receipt: %s", steps)
		assert.NotRegexp(t, "{started}.*{pasted}", steps)
		turns := w.turns(lost)
		require.Len(t, turns, 1)
		assert.Contains(t, turns[0].Turn().Prompt, korean)
		assert.Equal(t, 1, strings.Count(turns[0].Turn().Prompt, "[pantheon "))
	}
}

func TestAMessageNeverCutsOffATurn(t *testing.T) {
	w := start(t, "pm")
	w.when("typed by hand", func(scripted.Turn) scripted.Reply {
		<-w.gate("typed")
		return scripted.Reply{Text: "for the pane only"}
	})
	w.keys("pm", "typed by hand", "Enter")
	w.awaitTurn("typed by hand")
	id := w.send("pm", "SAY for the sender")
	w.awaitHold("pm", persona.HoldBusy)
	assert.Equal(t, 1, w.status("pm").Queued)
	assert.Empty(t, w.turns("for the sender"))

	w.open("typed")
	assert.Equal(t, "for the sender", w.awaitEnd(id).Reply)
	assert.Contains(t, w.turns("for the sender")[0].Text(), "for the pane only")
	assert.Len(t, w.messages(), 1)
}

func TestALateMessageStatesBothTimes(t *testing.T) {
	w := newWorld(t)
	w.configureWith("timezone = 'Asia/Seoul'", w.persona("pm"))
	w.ok("up")
	w.ok("down", "pm")
	id := w.send("pm", "is the meeting tomorrow?")

	w.editDatabase("UPDATE messages SET sent_at = ?", time.Date(2024, 3, 4, 14, 50, 0, 0, time.UTC).UnixMilli())

	w.ok("up")
	assert.Regexp(t, `sent Mon 2024-03-04 23:50 KST, now [A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d KST\]`, w.awaitTurn(id).Turn().Prompt)
}
