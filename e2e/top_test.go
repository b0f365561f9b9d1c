package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"pantheon/internal/persona"
)

func TestTopInASmallTerminal(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", `display_name = "기획 비서"`), jobTable("pm", "아침-브리핑", farOff(1), `prompt = "plan"`), w.persona("cto"), "[personas.lost]\nharness = 'missing.md'\n")
	w.run("up")
	assert.Contains(t, w.run("top").stderr, "top needs a terminal")
	w.ask("pm", "SAY 안녕하세요, "+strings.Repeat("길게 ", 30))

	outer := w.outerTmux
	outer("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `"$0" top; echo "top ended with $?"; read -r _`, w.Pantheon)
	defer outer("kill-server")
	var screen string
	shows := func(pattern string) {
		t.Helper()
		w.await("top shows "+pattern, func() bool {
			screen = outer("capture-pane", "-p")
			return regexp.MustCompile(pattern).MatchString(screen)
		})
	}
	defer func() {
		if t.Failed() {
			t.Log(screen)
		}
	}()
	shows(`(?s)> pm 기획 비서 +idle +0 +\d+% +\w+ 15 아침-브리핑.*lost +blocked .*harness_miss.*● 안녕하세요.*q quit`)
	lines := strings.Split(screen, "\n")
	for i, word := range []string{"STATE", "idle", "idle", "blocked"} {
		before, _, _ := strings.Cut(lines[i], word)
		assert.Equal(t, 20, ansi.StringWidth(before), "the columns line up")
	}
	assert.Contains(t, lines[23], "q quit")
	assert.NotRegexp(t, `\x1b\[(\d+;)*(30|37|38|4[0-8]|97)[;m]`, outer("capture-pane", "-p", "-e"), "no colour that a light or a dark terminal hides")

	outer("send-keys", "Up")
	shows(`(?s)> lost.*missing\.md`)
	outer("send-keys", "s", "meant for lost")
	shows("To lost .*: meant for lost")
	outer("send-keys", "Escape")
	shows("q quit")
	outer("send-keys", "Up", "s", "AWAIT 한글", "Enter", "Try it")
	shows("(?s)> cto +busy.*To cto .*: Try it")
	assert.Contains(t, w.awaitTurn("AWAIT 한글").Turn().Prompt, "]\nAWAIT 한글\n")
	outer("send-keys", "Escape")
	shows("q quit")
	outer("send-keys", "i")
	shows("cto's turn has ended")
	assert.Contains(t, w.ok("messages", "--to", "cto"), "interrupted")

	pid := w.status("cto").PID
	outer("send-keys", "r")
	shows(`Restart cto\?`)
	outer("send-keys", "n")
	shows("q quit")
	outer("send-keys", "Enter")
	shows(`cto · idle · 0 queued`)
	outer("send-keys", "C-b", "d")
	shows("> cto +idle")
	assert.Equal(t, pid, w.status("cto").PID)
	outer("send-keys", "r", "y")
	shows("cto is restarting")
	assert.NotEqual(t, pid, w.awaitState("cto", persona.StatusIdle).PID)

	w.ok("down")
	shows("> cto +stopped")
	outer("send-keys", "q")
	shows("top ended with 0")
}
