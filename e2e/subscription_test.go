package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/offline/scripted"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/account"
)

func TestALargeOldConversationComesBackByItself(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{"+account.CostlyResume+"}")
	w.configure(w.persona("pm", subscribed))
	w.ok("up")
	w.when("the long history", func(scripted.Turn) scripted.Reply { return scripted.Reply{Text: "noted", CachedTokens: 300_000} })
	w.ask("pm", "the long history")
	before := w.status("pm")
	transcript := w.transcript("pm")
	w.ok("down")
	require.NoError(t, account.Backdate(transcript, 14*time.Hour))

	w.ok("up")
	assert.Equal(t, "back", w.ask("pm", "SAY back"))
	assert.Contains(t, w.ok("logs"), `to=leave screen="Resume this conversation?"`)
	assert.Contains(t, w.awaitTurn("SAY back").Text(), "the long history")
	assert.Equal(t, before.Conversation, w.status("pm").Conversation)
	assert.NotContains(t, w.read(filepath.Join(w.User, ".claude.json")), "resumeReturnDismissed")
}

func TestTheOfferThatOpensInAnIdleSessionIsDeclined(t *testing.T) {
	program := claudeProgram(t, earlierClaude) // the pinned version does not open it for these flags
	w := newSerialWorld(t, "w")
	w.Claude = program
	w.subscribe("max", `{"tengu_drifting_nova": true, `+account.CostlyResume+"}")
	w.configure(w.persona("pm", subscribed, `env.FORCE_PROMPT_CACHING_5M = "1"`))
	w.ok("up")
	w.when("the long history", func(scripted.Turn) scripted.Reply { return scripted.Reply{Text: "noted", CachedTokens: 300_000} })
	w.ask("pm", "the long history")
	before := w.status("pm")

	// The offer opens when the prompt cache has lapsed, and five minutes is the shortest life that it can have.
	// That time passes while other tests run.
	opensAt := time.Now().Add(5 * time.Minute)
	runInParallel(t)
	time.Sleep(time.Until(opensAt))
	w.await("the offer has been declined", func() bool { return strings.Contains(w.ok("logs"), `to=leave screen="Resume this conversation?"`) })
	assert.Equal(t, "back", w.ask("pm", "SAY back"))
	assert.Contains(t, w.awaitTurn("SAY back").Text(), "the long history")
	assert.Equal(t, before.Conversation, w.status("pm").Conversation)
}

// usageLimit refuses the requests for "the work", from the first one until its reset.
type usageLimit struct {
	resetAt atomic.Pointer[time.Time]
	runs    atomic.Int32 // the requests that it let through
}

// limitWork starts a usage limit at the first request for "the work", which lasts for the given time.
func (w *world) limitWork(lasts time.Duration) *usageLimit {
	var limit usageLimit
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		if !strings.Contains(request.Text(), "the work") || strings.Contains(request.Turn().Prompt, "SAY ") {
			return scripted.Reply{}, false
		}
		limit.resetAt.CompareAndSwap(nil, new(time.Now().Add(lasts)))
		if resetAt := *limit.resetAt.Load(); time.Now().Before(resetAt) {
			return account.LimitReached("five_hour", resetAt), true
		}
		limit.runs.Add(1)
		return scripted.Reply{Text: "the real answer"}, true
	})
	return &limit
}

func TestAMessageThatMeetsALimitRunsOnceAfterTheReset(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	w.usersSettings(`{"env": {"CLAUDE_CODE_RETRY_WATCHDOG": "1"}}`) // this would wait out the limit inside the turn
	w.configure(w.persona("pm", subscribed))
	w.ok("up")
	limit := w.limitWork(10 * time.Second)
	id := w.send("pm", "the work")
	assert.Contains(t, w.awaitWarning("pm", "limited"), "usage limit until")
	assert.Equal(t, "the real answer", w.awaitEnd(id).Reply)
	assert.Equal(t, "next", w.ask("pm", "SAY next"))
	assert.EqualValues(t, 1, limit.runs.Load())
	assert.NotContains(t, w.ok("peek", "pm"), "ontinuing automatically")
	assert.Empty(t, w.message(id).FollowUps)
}

func TestTheLimitsMenuIsLeftOnEachPlan(t *testing.T) {
	t.Parallel()
	for _, plan := range []string{"pro", "team"} {
		t.Run(plan, func(t *testing.T) {
			w := newWorld(t)
			w.subscribe(plan, "{}")
			w.configure(w.persona("pm", subscribed))
			w.ok("up")
			limit := w.limitWork(72 * time.Hour)
			id := w.send("pm", "the work")
			w.await("the menu has been left", func() bool { return strings.Contains(w.ok("logs"), `to=leave screen="What do you want to do?"`) })
			assert.Empty(t, warningOf(w.awaitState("pm", persona.StatusLimited), "dialog"))
			limit.resetAt.Store(new(time.Now()))
			w.ok("up")
			assert.Equal(t, "the real answer", w.awaitEnd(id).Reply)
			assert.EqualValues(t, 1, limit.runs.Load())
		})
	}
}

func TestWorkThatClaudeCodeTakesUpItselfIsNotSentAgain(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	// A session that an earlier release has launched lacks the setting, as this one does.
	w.configure(w.persona("pm", subscribed,
		w.wrapper("continues", `sed -i.old 's/"autoContinueAtUsageLimit": false/"autoContinueAtUsageLimit": true/' "$PANTHEON_HOME/personas/pm/settings-mod.json"`)))
	w.ok("up")
	limit := w.limitWork(5 * time.Second)
	id := w.send("pm", "the work")
	w.awaitScreen("pm", "ontinuing")
	w.awaitState("pm", persona.StatusLimited)
	// Without a watchdog, Claude Code is sure to be the first to try again.
	w.kill(w.watchdogPID())
	w.awaitScreen("pm", "the real answer")
	w.ok("up")
	assert.Equal(t, "the real answer", w.awaitEnd(id).Reply)
	assert.Equal(t, "next", w.ask("pm", "SAY next"))
	assert.EqualValues(t, 1, limit.runs.Load())
}

func TestAPassingFaultDuringACompactionKeepsTheConversation(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"automatic": "{}", "by order": `{"env":{"DISABLE_AUTO_COMPACT":"1"}}`} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.subscribe("max", "{}")
			w.usersSettings(settings)
			w.configure(w.persona("pm", subscribed, noRetries))
			w.ok("up")
			for range 3 {
				w.ask("pm", "SAY ballast")
			}
			before := w.status("pm")
			var failures atomic.Int32
			var compacted atomic.Bool
			w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
				turn := request.Turn()
				switch {
				case !strings.Contains(turn.Prompt+turn.Context, "detailed summary"):
					return scripted.Reply{Status: http.StatusBadRequest, Text: contextIsFull}, !compacted.Load()
				case failures.Add(1) <= 3:
					return scripted.Reply{Status: 529, Text: "Overloaded"}, true
				}
				compacted.Store(true)
				return scripted.Reply{Text: "<summary>There was ballast.</summary>"}, true
			})
			id := w.send("pm", "SAY at last")
			w.await("the message has ended", func() bool {
				if w.status("pm").State == persona.StatusLimited {
					w.run("up", "--timeout", "1ms") // this cuts the wait short
				}
				return w.message(id).Reply != "" || w.message(id).Reason != ""
			})
			assert.Equal(t, "at last", w.message(id).Reply)
			assert.Equal(t, before.Conversation, w.status("pm").Conversation)
			assert.NotContains(t, w.ok("logs"), "command=clear")
		})
	}
}

func TestAContextThatMayNotBeCompactedIsKeptAndTheOwnerIsTold(t *testing.T) {
	t.Parallel()
	for cause, settings := range map[string]string{
		"DISABLE_COMPACT": `{"env": {"DISABLE_COMPACT": "1"}}`,
		"not now":         `{"hooks": {"PreCompact": [{"hooks": [{"type": "command", "command": "echo not now >&2; exit 2"}]}]}}`,
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			w.usersSettings(settings)
			telegram, _ := w.telegram("pm")
			telegram.storeTokens()
			telegram.command(telegram.owner, "pm", "!help")
			w.configure(telegram.table(), w.persona("pm", noRetries))
			w.ok("up")
			for range 3 {
				w.ask("pm", "SAY ballast")
			}
			before := w.status("pm").Conversation
			w.failWhile(http.StatusBadRequest, contextIsFull).Store(true)
			for range 2 {
				assert.Equal(t, "failed", w.awaitEnd(w.send("pm", "SAY too much")).State)
			}
			assert.Contains(t, telegram.awaitPost("cannot be compacted").Text, cause)
			assert.Len(t, telegram.posts("cannot be compacted"), 1)
			assert.Equal(t, before, w.status("pm").Conversation)
		})
	}
}

func TestAutoMemoryIsSharedUnlessSetAndOtherSessionsAreRefused(t *testing.T) {
	w := newWorld(t)
	w.subscribe("max", "{}")
	shared := filepath.Join(w.User, ".claude", "projects", regexp.MustCompile(`\W`).ReplaceAllString(w.Project, "-"), "memory")
	w.write(filepath.Join(shared, "MEMORY.md"), "- the owner's private note\n")
	w.write(filepath.Join(w.Home.Persona("own").AutoMemory(), "MEMORY.md"), "- a note of its own\n")
	w.usersSettings(`{"env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0"}}`) // this must not outrank auto_memory
	w.configure(w.persona("shared", subscribed), w.persona("own", subscribed, `auto_memory = "own"`), w.persona("off", subscribed, `auto_memory = "off"`))
	w.ok("up")
	notes := func(name string) []string {
		request := w.awaitTurn(w.initPrompt(name))
		return regexp.MustCompile("private note|note of its own").FindAllString(request.System.String()+request.Text(), -1)
	}
	assert.Equal(t, []string{"private note"}, notes("shared"))
	assert.Equal(t, []string{"note of its own"}, notes("own"))
	assert.Empty(t, notes("off"))

	w.ask("shared", `TOOL SendMessage {"to":"own","summary":"a way round","message":"round the limits"}`)
	assert.Equal(t, "only this", w.ask("own", "SAY only this"))
	assert.NotContains(t, w.awaitTurn("SAY only this").Text(), "round the limits")
}

func TestTheBypassWarningLeavesTheUsersSettingsAlone(t *testing.T) {
	w := newWorld(t)
	// Without this variable Claude Code refuses the mode to root.
	w.configure(w.persona("pm", `permission_mode = "bypassPermissions"`, `env.IS_SANDBOX = "1"`))
	w.ok("up")
	w.ask("pm", "RUN touch "+filepath.Join(w.Root, "unasked"))
	assert.FileExists(t, filepath.Join(w.Root, "unasked"))
	assert.NotContains(t, w.read(filepath.Join(w.User, ".claude", "settings.json")), "skipDangerous")
}

func TestALoginThatLapsesOrIsRevokedIsNamed(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	telegram.command(telegram.owner, "pm", "!help")
	w.subscribe("max", "{}")
	w.storeLogin(60 * time.Hour)
	counting := w.wrapper("claude", `[ "$1" != auth ] || echo asked >> ~/checks`)
	checks := func() int { return strings.Count(w.read(filepath.Join(w.User, "checks")), "asked") }
	w.configure(telegram.table(), w.persona("pm", subscribed, noRetries, counting), w.persona("cto", subscribed, noRetries, counting))
	revoked := w.failWhile(http.StatusUnauthorized, "OAuth token has been revoked")
	w.ok("up")
	assert.Contains(t, telegram.awaitPost("Your login expires in 3 days").Text, "/login")
	failures, _ := w.doctor()
	assert.Empty(t, failures["pm login"])
	assert.Zero(t, checks(), "an answer has shown that the login works")

	revoked.Store(true)
	for _, name := range []string{"pm", "cto"} {
		w.send(name, "SAY held")
		w.awaitWarning(name, "login")
	}
	failures, all := w.doctor()
	assert.Contains(t, failures["pm login"], "revoked FIX Sign in again. Type /login")
	assert.NotContains(t, all, "SSH")
	assert.Equal(t, 1, checks(), "two personas share one login")
	assert.Len(t, telegram.posts("Your login expires"), 1)
}
