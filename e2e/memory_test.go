package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
	"pantheon/internal/memory"
	"pantheon/internal/offline/fakemcp"
	"pantheon/internal/persona"
	"pantheon/internal/testkit/fakechat"
)

func TestInterleavedThreadsSeeOnlyTheirOwnHistoryInOneProcess(t *testing.T) {
	inBothWays(t, interleavedThreads)
}

func interleavedThreads(t *testing.T, w *world) {
	slack, _ := w.slack("pm")
	slack.storeTokens()
	server := w.mcp(fakemcp.Options{})
	w.usersServers(remote("notes", server))
	// With memory on, one thread's words would be recalled in another, and could not be told from its history.
	w.configure(slack.table(), w.persona("pm", `conversation = "per-thread"`, "memory = false", `tools.allow = ["Bash(bash:*)"]`))
	w.ok("up")
	slack.awaitConnected("pm")
	threads := map[string]string{}
	words := regexp.MustCompile(`SAY word-(\w+)-\d`)
	round := func(n int) {
		for _, name := range []string{"red", "green", "blue", "home"} {
			text := fmt.Sprintf("SAY word-%s-%d", name, n)
			switch name {
			case "home":
				w.ask("pm", text)
			case "blue":
				w.ok("send", "pm", text, "--thread", name, "--wait")
			default:
				id := slack.Say(fakechat.Saying{User: slack.owner, Channel: slack.channel, Thread: threads[name], Text: "!pm " + text})
				threads[name] = cmp.Or(threads[name], id)
				assert.Equal(t, threads[name], slack.awaitPost(text[len("SAY "):]).Thread)
			}
			history := w.awaitTurn(text).Text()
			assert.Contains(t, history, w.initPrompt("pm"))
			seen := words.FindAllStringSubmatch(history, -1)
			assert.Len(t, seen, n, text)
			for _, match := range seen {
				assert.Equal(t, name, match[1])
			}
		}
	}
	pid := w.status("pm").PID
	round(1)
	round(2)
	assert.Equal(t, pid, w.status("pm").PID)
	assert.Equal(t, 1, server.Connections())
	assert.Len(t, w.turns(w.initPrompt("pm")), 4, "each conversation is given the harness once")
	assert.Len(t, w.turns("[pantheon init-"), 1, "a thread gets the harness with its first message")

	w.ok("send", "pm", "SAY the last one before", "--thread", "blue", "--wait")
	w.kill(pid)
	round(3)
	assert.Equal(t, 2, server.Connections())

	script := w.write(filepath.Join(w.Root, "task.sh"), "until [ -e ~/done ]; do sleep 0.1; done\n")
	task := w.ok("send", "pm", fmt.Sprintf(`TOOL Bash {"command":"bash %s","run_in_background":true}`, script), "--thread", "blue")
	w.awaitEnd(task)
	other := w.send("pm", "SAY after the task")
	w.awaitHold("pm", persona.HoldTask)
	w.write(filepath.Join(w.User, "done"), "")
	w.awaitFollowUp(task)
	assert.Equal(t, "after the task", w.awaitEnd(other).Reply)
}

func TestANewConversationGetsWhatItLacksAndNothingPrivate(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm", "cto")
	slack.storeTokens()
	w.configureWith(`work_item_pattern = 'HAN-\d+'`, slack.table(), w.persona("pm"), w.persona("cto"))
	w.ok("up")
	slack.awaitConnected("pm", "cto")
	count := 0
	// say returns the prompt that a message in the channel led to.
	say := func(user, text string) (prompt, thread string) {
		count++
		mark := fmt.Sprintf("m%dx", count)
		thread = slack.Say(fakechat.Saying{User: user, Channel: slack.channel, Text: text + "\nSAY " + mark})
		slack.awaitPost(mark)
		return w.awaitTurn("\nSAY " + mark).Turn().Prompt, thread
	}
	_, first := say(slack.owner, "!pm 주간회의는 HAN-123 때문에 목요일로 옮겼다")
	say(slack.owner, "!pm The printer's invoice is paid\n"+use("note", "text", "Keep answers short here"))
	slack.dm("pm", "회의 SECRET about HAN-123", "SAY noted")
	slack.awaitPost("noted")
	w.ask("pm", "회의 at the TERMINAL")
	prompt, _ := say(slack.owner, "!pm 회의를 언제 하지?")
	assert.NotContains(t, prompt, "목요일", "the conversation has that already")

	w.ok("restart", "pm", "--no-note")
	prompt, _ = say(slack.guest, "!pm 회의를 어느 요일에?")
	assert.Regexp(t, `(?s)\[recalled .*Keep answers short here.*목요일로 옮겼다`, prompt)
	assert.NotRegexp(t, "SECRET|TERMINAL|invoice is paid", prompt)
	prompt, _ = say(slack.owner, "!pm 회의 again, and were the invoices paid?")
	assert.Contains(t, prompt, "invoice is paid")
	assert.NotRegexp(t, "(?m)SECRET|목요일|Keep answers short here$", prompt)
	prompt, _ = say(slack.owner, "!cto 회의 and HAN-123?")
	assert.Contains(t, prompt, "HAN-123 is also in: slack:"+slack.channel+"/"+first+" http")
	assert.NotRegexp(t, "목요일|slack:D", prompt)
	slack.dm("pm", use("recall", "query", "secret"))
	slack.awaitPost("SECRET about")
	assert.Len(t, decode[[]control.Mention](w, w.ok("trail", "han-123", "--json")), 4)

	found := decode[[]memory.Episode](w, w.ok("memory", "search", "pm", "terminal", "--json"))
	require.Len(t, found, 1)
	assert.Contains(t, w.ask("cto", "RUN pantheon memory search pm terminal"), "only what is its own")
	lines := strings.Split(w.ok("memory", "export", "pm"), "\n")
	assert.Contains(t, decode[memory.Episode](w, lines[0]).Prompt, "주간회의")
	w.ok("memory", "forget", "pm", strconv.FormatInt(found[0].ID, 10))
	assert.Empty(t, w.ok("memory", "search", "pm", "terminal"))
	w.ok("memory", "forget", "pm", "--all")
	assert.Empty(t, w.ok("memory", "export", "pm"))
}

func TestWorkThatMayBeAnybodysRecallsNothingPrivate(t *testing.T) {
	w := newWorld(t)
	w.configure(w.persona("pm", mayStartTask), w.persona("cto"))
	w.ok("up")
	w.ask("cto", "Keep the zebra project in mind.", "SAY its budget is QX47")
	w.ok("restart", "cto", "--fresh", "--no-note")

	// The task calls while another message's turn runs, so its call could be for either message.
	w.write(filepath.Join(w.Project, "task.sh"), `until [ -e ~/task-may-end ]; do sleep 0.1; done
pantheon jobs add pm "Look at the zebra project" --in 1d 2> ~/refusal
pantheon send cto "What does the task learn of the zebra project?"
`)
	w.ask("pm", `TOOL Bash {"command":"bash task.sh","run_in_background":true}`, "SAY the task has begun")
	w.awaitTry(w.send("pm", "AWAIT never"))
	w.finishTask()
	assert.NotContains(t, w.awaitTurn("What does the task learn").Text(), "QX47")
	assert.Contains(t, w.read(filepath.Join(w.User, "refusal")), "it is not known whose it is")

	w.ask("cto", "What does the owner learn of the zebra project?")
	assert.Contains(t, w.awaitTurn("What does the owner learn").Text(), "QX47")
}
