package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/testkit/fakechat"
)

// question is one of the questions in an input of AskUserQuestion.
func question(text, a, b string) string {
	return `{"question":"` + text + `","header":"H","multiSelect":false,"options":[{"label":"` + a + `","description":"x"},{"label":"` + b + `","description":"y"}]}`
}

// runDescribed is a directive that runs a command, which may have several lines.
func runDescribed(command, description string) string {
	input, _ := json.Marshal(map[string]string{"command": command, "description": description}) // strings always encode
	return "TOOL Bash " + string(input)
}

func TestOnlyAnOwnersFirstAnswerDecidesARequest(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	telegram, _ := w.telegram("pm")
	slack.storeTokens()
	telegram.storeTokens()
	w.write(w.Home.Secrets(), w.read(w.Home.Secrets())+"KEY=hunter2\n")
	w.configure(slack.table(), telegram.table(), w.persona("pm", asksFirst, `secrets = ["KEY"]`))
	w.ok("up")
	made := func(name string) bool { return exists(filepath.Join(w.Project, name)) }

	for _, r := range []*room{slack, telegram} {
		r.awaitConnected("pm")
		name := string(r.service)
		id := r.Say(fakechat.Saying{User: r.guest, Channel: r.channel, Text: "!pm please\nRUN touch " + name + "\nSAY made " + name})
		request := r.awaitButtons("touch " + name)
		assert.Equal(t, []string{"Allow", "Deny", "Always for pm"}, request.Buttons)
		assert.Equal(t, id, request.Thread+request.ReplyTo)
		assert.Contains(t, request.Text, `"Always" allows Bash(touch `+name+")")
		w.kill(w.watchdogPID())
		w.run("up")
		r.awaitConnected("pm")
		r.Click(r.stranger, request, "Allow")
		r.Click(r.guest, request, "Allow")
		r.awaitPost("Only an owner")
		assert.False(t, made(name))
		r.Click(r.owner, request, "Always for pm")
		r.awaitPost("made " + name)
		assert.True(t, made(name))
		assert.Empty(t, r.awaitPost("Allowed by Owner, from now on").Buttons)
		r.Click(r.owner, request, "Deny")
		r.awaitPost("it has had its answer")
	}

	w.ask("pm", "RUN touch slack")
	assert.Equal(t, "pm may always use Bash(touch slack)\npm may always use Bash(touch telegram)", w.ok("approvals"))
	w.ok("approvals", "rm", "pm", "Bash(touch slack)")
	id := w.send("pm", "RUN touch slack")
	assert.Equal(t, slack.Direct(slack.owner, slack.bots["pm"]), slack.awaitButtons("touch slack").Channel)
	assert.Contains(t, w.with("PANTHEON_PERSONA=pm").run("approve", w.awaitRequest().ID).stderr, "a persona cannot approve")
	w.ok("deny", w.awaitRequest().ID, "not", "today")
	assert.Contains(t, w.awaitEnd(id).Reply, "denied this: not today")

	id = w.send("pm", "RUN touch hunter2")
	assert.NotContains(t, slack.awaitButtons("touch [KEY]").Buttons, "Always for pm")
	w.awaitScreen("pm", "Do you want to proceed?")
	// A dialog ignores keys for its first moment.
	w.await("the person has said yes", func() bool {
		w.keys("pm", "Enter")
		return made("hunter2")
	})
	assert.Equal(t, "answered", w.awaitEnd(id).State)
	assert.Empty(t, slack.awaitPost("answered at the pane").Buttons)
	w.await("no hook is left waiting", func() bool { return w.countProcesses(" hook claude") == 0 })
}

func TestQuestionsAndPlansAreRelayedAndSilenceIsADenial(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm", `permission_mode = "plan"`))
	w.ok("up")
	slack.awaitConnected("pm")
	slack.dm("pm", `TOOL AskUserQuestion {"questions":[`+question("Which colour?", "Red", "Blue")+","+question("Which size?", "S", "L")+`]}`)
	slack.Click(slack.owner, slack.awaitButtons("Which colour?"), "Blue")
	slack.awaitPost("still open")
	slack.awaitButtons("Which size?")
	slack.command(slack.owner, "pm", "!answer "+w.awaitRequest().ID+" extra large")
	assert.Contains(t, slack.awaitPost(`"Which colour?"="Blue"`).Text, `"Which size?"="extra large"`)

	slack.dm("pm", "TOOL ExitPlanMode {}")
	slack.Click(slack.owner, slack.awaitButtons("carry out its plan"), "Allow")
	slack.awaitPost("approved")

	w.configure(slack.table(), w.persona("pm", `permission_mode = "plan"`, `approval_timeout = "3s"`))
	w.ok("up")
	slack.dm("pm", "RUN touch unanswered")
	assert.Contains(t, slack.awaitPost("Do not ask again").Text, "nobody answered within 3s")
	require.False(t, exists(filepath.Join(w.Project, "unanswered")))
	for _, post := range slack.Posts() {
		assert.Empty(t, post.Buttons, post.Text)
		assert.Equal(t, strings.Contains(post.Text, "has lapsed"), strings.HasPrefix(post.Text, "Pantheon: pm's request"))
	}
}

func TestPrivateJobsStayApartAndOnlyAnOwnerSeesTheirRequests(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm", asksFirst, `report_to = "slack:`+slack.channel+`"`))
	w.ok("up")
	slack.awaitConnected("pm")
	requestAt := map[string]string{"slack:" + slack.owner: slack.Direct(slack.owner, slack.bots["pm"]), "slack:" + slack.guest: slack.channel}
	for _, user := range []string{slack.owner, slack.guest} {
		slack.Say(fakechat.Saying{User: user, Channel: slack.Direct(user, slack.bots["pm"]), Text: "hello\n" +
			use("schedule", "prompt", "RUN touch watered", "schedule", farOff(1)) + "\nSAY set for " + user})
		slack.awaitPost("set for " + user)
	}
	jobs := w.jobs()
	require.Len(t, jobs, 2)
	for _, job := range jobs {
		id := w.ok("jobs", "run", "pm", job.Name)
		request := w.awaitRequest()
		assert.Equal(t, requestAt[job.ReportTo], slack.awaitButtons("touch watered").Channel)
		w.ok("deny", request.ID)
		w.awaitEnd(id)
		w.await("the buttons are gone", func() bool {
			return !slices.ContainsFunc(slack.Posts(), func(post fakechat.Post) bool { return len(post.Buttons) > 0 })
		})
	}
}

func TestWordsAnswerAQuestionAndNeverAllowATool(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	telegram, _ := w.telegram("pm")
	slack.storeTokens()
	telegram.storeTokens()
	w.configure(slack.table(), telegram.table(), w.persona("pm", asksFirst))
	w.ok("up")

	for _, r := range []*room{slack, telegram} {
		r.awaitConnected("pm")
		write := func(text string) {
			r.command(r.owner, "pm", text)
		}
		before := len(w.messages())
		r.dm("pm", `TOOL AskUserQuestion {"questions":[`+question("Which branch?", "main", "dev")+","+question("When?", "Now", "Later")+`]}`)
		assert.NotContains(t, r.awaitButtons("When?").Text, w.awaitRequest().ID)
		assert.Contains(t, w.awaitWarning("pm", "approval"), "pm has a question")
		write("the release branch")
		write("내일 아침")
		assert.Contains(t, r.awaitPost(`"Which branch?"="the release branch"`).Text, `"When?"="내일 아침"`)
		assert.Empty(t, r.awaitPost("Answered by Owner: the release branch").Buttons)
		assert.Len(t, w.messages(), before+1, "an answer is no message of its own")

		name := "by-" + string(r.service)
		r.dm("pm", "RUN touch "+name)
		request := r.awaitButtons("touch " + name)
		write("yes")
		r.awaitPost("press one of its buttons")
		write("ok")
		write("and then\nSAY heard " + name)
		w.await("the real words wait", func() bool { return len(w.messages()) == before+3 })
		assert.NoFileExists(t, filepath.Join(w.Project, name))
		r.Click(r.owner, request, "Allow")
		w.await("the model has the real words", func() bool {
			return strings.Contains(w.lastRequest().Text(), "heard "+name)
		})
		w.awaitState("pm", "idle")
		assert.FileExists(t, filepath.Join(w.Project, name))
		w.await("each bare yes has had a hint, and so have the real words", func() bool { return len(r.posts("press one of its buttons")) == 3 })
	}
}

func TestASuggestedPrefixAllowsOnlySimpleCommandsFromThenOn(t *testing.T) {
	w := newWorld(t)
	telegram, _ := w.telegram("pm")
	telegram.storeTokens()
	w.configure(telegram.table(), w.persona("pm", asksFirst))
	git := func(args ...string) string { return w.exec(append([]string{"git", "-C", w.Project}, args...)...) }
	git("init")
	git("config", "user.name", "pm")
	git("config", "user.email", "pm@example.com")
	w.ok("up")
	telegram.awaitConnected("pm")

	telegram.dm("pm", runDescribed(`git commit -m "First" --allow-empty`, "Commit *all* <work>"), "SAY committed")
	request := telegram.awaitButtons(`git commit -m "First" --allow-empty`)
	assert.Contains(t, request.Text, "In its words: Commit *all* <work>")
	assert.Contains(t, request.Text, "any single command that begins with git commit")
	require.Equal(t, []string{"Allow", "Deny", "Always for pm", "Always with this prefix"}, request.Buttons)
	telegram.Click(telegram.owner, request, "Always with this prefix")
	telegram.awaitPost("committed")

	w.ask("pm", `RUN git commit -m "Second; && more" --allow-empty`)
	w.ask("pm", runDescribed("git commit --allow-empty -m \"$(cat <<'EOF'\nfix(api): Third\n\nIt's `literal`, $HOME too.\nEOF\n)\"", "Commit"))
	assert.Equal(t, "fix(api): Third\nSecond; && more\nFirst\n", git("log", "--format=%s"))

	for _, command := range []string{`git commit -m "Fourth" && touch chained`, `git commit -m "$(touch substituted)"`} {
		id := w.send("pm", "RUN "+command)
		open := w.awaitRequest()
		assert.Equal(t, command, open.Input)
		assert.Empty(t, open.WiderRule)
		w.ok("deny", open.ID)
		w.awaitEnd(id)
	}
	assert.Equal(t, "pm may always use Bash:prefix(git commit)", w.ok("approvals"))
}

func TestAnEditIsShownAsADiffAndASearchCanBeAllowedForGood(t *testing.T) {
	w := newWorld(t)
	slack, _ := w.slack("pm")
	slack.storeTokens()
	w.configure(slack.table(), w.persona("pm", asksFirst))
	path := w.write(filepath.Join(w.Project, "plan.txt"), "ship\non Friday\n")
	w.ok("up")
	slack.awaitConnected("pm")

	slack.dm("pm", `TOOL Read {"file_path":"`+path+`"}`,
		`TOOL Edit {"file_path":"`+path+`","old_string":"ship\non Friday","new_string":"ship\non Monday"}`,
		`TOOL WebSearch {"query":"public holidays"}`)
	edit := slack.awaitButtons("pm asks to edit")
	assert.Contains(t, edit.Text, " ship\n-on Friday\n+on Monday")
	assert.NotContains(t, edit.Text, "replace_all")
	slack.Click(slack.owner, edit, "Allow")

	search := slack.awaitButtons("pm asks to search the web")
	assert.Equal(t, "ship\non Monday\n", w.read(path))
	assert.Contains(t, search.Text, "public holidays")
	assert.Equal(t, []string{"Allow", "Deny", "Always for pm"}, search.Buttons)
	slack.Click(slack.owner, search, "Always for pm")
	slack.awaitPost("from now on: WebSearch")
	assert.Equal(t, "pm may always use WebSearch", w.ok("approvals"))
}
