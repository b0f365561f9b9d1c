package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"pantheon/internal/control"
	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
)

func TestFiveSendersAtOnce(t *testing.T) {
	const senders, each = 5, 20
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

func TestLostPasteAndLostEnterAreMadeGood(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", w.wrapper("agent", fmt.Sprintf(`exec '%s' '%s' "$@"`, w.standIn("lossy"), w.Claude))))
	w.ok("up")
	korean := strings.Repeat("\"따옴표\"와 '작은따옴표'가 든 줄입니다\n", 400) + "끝;"

	for _, lost := range []string{"lose-paste", "lose-enter"} {
		trap := w.write(filepath.Join(w.User, lost), "")
		id := w.send("pm", lost, korean)
		w.await("the input is lost", func() bool { return !exists(trap) })
		assert.Equal(t, "answered", w.awaitEnd(id).State)
		steps := fmt.Sprint(w.message(id).Steps)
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

func TestAPromptTypedDuringATurnDoesNotTakeItsAnswer(t *testing.T) {
	w := start(t, "pm")
	first := w.send("pm", "AWAIT first", "SAY one")
	w.awaitTurn("SAY one")
	w.typeLine("pm", "SAY typed")
	w.awaitScreen("pm", "Queued")
	second := w.send("pm", "SAY two")
	w.open("first")
	assert.Equal(t, "one", w.awaitEnd(first).Reply)
	assert.Equal(t, "two", w.awaitEnd(second).Reply)
	assert.Len(t, w.turns("SAY typed"), 1)
	assert.Len(t, w.turns("SAY two"), 1)
	assert.Empty(t, w.message(first).FollowUps)
	assert.Contains(t, w.ok("messages", first), "another prompt was submitted")
}

func TestEveryTurnEndsInAnAnswerOrAReason(t *testing.T) {
	w := start(t, "pm")
	failed := w.run("send", "pm", "FAIL 400", "--wait")
	assert.Equal(t, 1, failed.status)
	assert.Empty(t, failed.stdout)
	assert.Contains(t, failed.stderr, "scripted failure")

	silent := w.run("send", "pm", "SAY NO_RESPONSE", "--wait")
	assert.Equal(t, result{stderr: "the persona chose not to reply (NO_RESPONSE).\n"}, silent)

	late := w.run("send", "pm", "AWAIT slow\nSAY in the end", "--timeout", "100ms", "--json")
	assert.Equal(t, 1, late.status)
	assert.Contains(t, late.stderr, "no answer within 100ms")
	w.open("slow")
	assert.Equal(t, "in the end", w.awaitEnd(string(decode[control.Receipt](w, late.stdout).ID)).Reply)
}

func TestAStopHookOfTheUsersCanContinueTheTurn(t *testing.T) {
	w := newWorld(t)
	hook := w.write(filepath.Join(w.Root, "stop.sh"), "#!/bin/sh\ngrep -q '\"draft answer\"' && echo '{\"decision\":\"block\",\"reason\":\"polish it\"}'\nexit 0\n")
	w.write(filepath.Join(w.User, ".claude", "settings.json"), fmt.Sprintf(`{"hooks":{"Stop":[{"hooks":[{"type":"command","command":%q}]}]}}`, hook))
	w.configure(w.persona("pm"))
	w.ok("up")
	w.whenAdded("polish it", scripted.Reply{Text: "final answer"})
	assert.Equal(t, "draft answer\n\nfinal answer", w.ask("pm", "SAY draft answer"))
}

func TestALateMessageStatesBothTimes(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm"))
	w.write(w.Home.Config(), "timezone = 'Asia/Seoul'\n"+w.read(w.Home.Config()))
	w.ok("up")
	w.ok("down", "pm")
	id := w.send("pm", "is the meeting tomorrow?")

	db, err := sql.Open("sqlite", "file:"+w.Home.Database()+"?_pragma=busy_timeout(60000)")
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), "UPDATE messages SET sent_at = ?", time.Date(2024, 3, 4, 14, 50, 0, 0, time.UTC).UnixMilli())
	require.NoError(t, err)
	require.NoError(t, db.Close())

	w.ok("up")
	assert.Regexp(t, `sent Mon 2024-03-04 23:50 KST, now [A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d KST\]`, w.awaitTurn(id).Turn().Prompt)
}
