package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/store"
)

func TestTheHistoryReadsAsAConversation(t *testing.T) {
	w := start(t, "pm")
	w.when("누가 있나요", func(turn scripted.Turn) scripted.Reply {
		if len(turn.Results) < 2 {
			return scripted.Run("echo an-argument")
		}
		return scripted.Reply{Text: "둘입니다\x1b[2J\n10:00  forged"}
	})
	w.ok("send", "pm", "누가 있나요?", "--from", "민지", "--wait")
	w.awaitEnd(w.send("pm", "FAIL 400"))
	w.awaitState("pm", persona.StatusIdle)
	w.typeLine("pm", "SAY typed answer")
	w.await("the typed turn has ended", func() bool { return strings.Contains(w.ok("history", "pm"), "typed at the pane") })
	running := w.send("pm", "AWAIT work")
	w.awaitTurn("AWAIT work")
	waiting := w.send("pm", "later")

	text := w.ok("history", "pm")
	assert.Regexp(t, `(?s)^── \w+day, .*Pantheon gives it its instructions.*`+
		`\d\d:\d\d  민지 \(owner\) · \w{12}\n +누가 있나요\?\n.*pm · used Bash ×2\n +둘입니다.*\n +10:00  forged\n.*`+
		`FAIL 400.*\[failed: the model failed.*typed at the pane\n +SAY typed answer\n.*pm\n +typed answer\n.*`+
		running+`.*\[pm is working on it\].*`+waiting+`.*\[waiting\]$`, text)
	assert.NotContains(t, text, "\x1b")
	assert.NotContains(t, text+w.json("history pm"), "an-argument")
	latest := decode[[]store.HistoryEntry](w, w.ok("history", "pm", "-n", "3", "--json"))
	require.Len(t, latest, 3)
	assert.Equal(t, "typed answer", latest[0].Answer)

	assert.Equal(t, waiting, w.message(waiting[:8]).ID)
	assert.Contains(t, w.ok("cancel", waiting[:8], "--json"), waiting)
	assert.Equal(t, "cancelled", w.message(waiting).State)
	assert.Equal(t, 2, w.run("history", "nobody").status)
	refused := w.with("PANTHEON_PERSONA=pm").run("history", "pm")
	assert.Equal(t, 2, refused.status)
	assert.Contains(t, refused.stderr, "a persona cannot read a history")
}
