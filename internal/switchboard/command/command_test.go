package command_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/switchboard/command"
)

func parse(t *testing.T, text string) command.Command {
	t.Helper()
	parsed, isCommand := command.Parse(text, personas)
	require.True(t, isCommand, text)
	return parsed
}

func TestCancelSelectsOwnMessagesUnlessToldOtherwise(t *testing.T) {
	for text, want := range map[string]control.Cancel{
		"!cancel":           {OnlyOwn: true},
		"!cancel cto":       {OnlyOwn: true, Persona: "cto"},
		"!cancel all":       {Persona: "pm"},
		"!Cancel ALL @cto":  {Persona: "cto"},
		"!cancel `A1`, b2 ": {IDs: []message.ID{"a1", "b2"}},
	} {
		write, watchdog := newChat(t)
		write("first", text)
		want.By = "first"
		want.User = "id of first"
		assert.Equal(t, []control.Cancel{want}, watchdog.cancels, text)
		assert.Equal(t, want.OnlyOwn, parse(t, text).WhyNotForGuests() == "", text)
	}
}

func TestCancelAllNeedsOnePersona(t *testing.T) {
	write, watchdog := newChat(t)
	assert.Contains(t, write("first", "!cancel all ctoo"), `there is no persona "ctoo"`)
	commands := command.Commands{Reports: watchdog, Personas: watchdog}
	assert.Contains(t, commands.Execute(t.Context(), parse(t, "!cancel all"), time.UTC), "say which persona")
	assert.Empty(t, watchdog.cancels)
}

func TestCancelSaysWhatItHasDone(t *testing.T) {
	write, watchdog := newChat(t)
	assert.Equal(t, "No message of yours was waiting. A turn that has started is ended with `!stop`.", write("first", "!cancel"))
	watchdog.cancelled = control.Cancelled{IDs: []message.ID{"a1", "b2"}}
	assert.Equal(t, "Cancelled 2 waiting messages for pm.", write("first", "!cancel all"))
	watchdog.cancelled = control.Cancelled{IDs: []message.ID{"a1"}, TooLate: []message.ID{"b2"}}
	assert.Contains(t, write("first", "!cancel a1 b2"), "Cancelled `a1`. `b2` had started or ended already.")
}

func TestASideQuestionKeepsItsLines(t *testing.T) {
	write, watchdog := newChat(t)
	assert.Contains(t, write("first", "!btw"), "write the question")
	assert.Regexp(t, "^A side answer from pm.*\n\nhalfway$", write("first", "!btw how far?\n\n  - and why"))
	write("first", "!BTW cto\nand you?")
	assert.Equal(t, []string{"ask pm: how far?\n\n  - and why", "ask cto: and you?"}, watchdog.calls)
}

func TestStopIsSilentOnlyWhereTheStoppedMessageIsTold(t *testing.T) {
	at := func(channel, thread string) place.Place {
		return place.Place{Service: place.Slack, Channel: channel, Thread: thread}
	}
	for name, c := range map[string]struct {
		source   command.Source
		toldIn   place.Place
		isSilent bool
	}{
		"the same thread":               {command.Source{Place: at("C1", "1")}, at("C1", "1"), true},
		"another thread":                {command.Source{Place: at("C1", "2"), BeginsThread: true}, at("C1", "1"), false},
		"the top of direct messages":    {command.Source{Place: at("D1", "2"), DirectTo: "pm", BeginsThread: true}, at("D1", "1"), true},
		"another direct thread":         {command.Source{Place: at("D1", "2"), DirectTo: "pm"}, at("D1", "1"), false},
		"another bot's direct messages": {command.Source{Place: at("D1", ""), DirectTo: "cto"}, at("D1", ""), false},
		"no chat":                       {command.Source{Place: at("C1", "1")}, place.Place{}, false},
	} {
		watchdog := &recorder{stopped: control.Stopped{WasRunning: true, ToldIn: c.toldIn}}
		commands := command.Commands{Reports: watchdog, Personas: watchdog}
		stop := parse(t, "!stop pm")
		stop.Source = c.source
		assert.Equal(t, c.isSilent, commands.Execute(t.Context(), stop, time.UTC) == "", name)
	}
}

func TestOnlyANearMissGetsASuggestion(t *testing.T) {
	for text, meant := range map[string]string{
		"!stauts":          "`!status`",
		"!restrat pm":      "`!restart pm`",
		"!Sotp":            "`!stop`",
		"!cancle all cto":  "`!cancel all cto`",
		"!job":             "`!jobs`",
		"!aprove r1":       "`!approve …`",
		"!bwt how far now": "`!btw …`",
	} {
		assert.Contains(t, command.Suggest(text, personas), "Did you mean "+meant, text)
	}
	for _, text := range []string{"", "!", "stauts", "!hello", "!important read this", "!shop for milk", "!btc", "!status", "!중요", "!!stop it now"} {
		assert.Empty(t, command.Suggest(text, personas), text)
	}
	assert.Empty(t, command.Suggest("!shop", []string{"shop"}))
}

func TestOnlyPantheonsMenuEntriesAreSlashCommands(t *testing.T) {
	stop, handle, isCommand := command.ParseSlash("/stop@PM_bot cto", personas)
	require.True(t, isCommand)
	assert.EqualValues(t, "stop", stop.Verb)
	assert.Equal(t, "pm_bot", handle)
	assert.Equal(t, "cto", stop.Named)
	for _, text := range []string{"", "/", "stop", "/status", "/restart", "/stopwatch", "/stop/here", "please /stop"} {
		_, _, isCommand := command.ParseSlash(text, personas)
		assert.False(t, isCommand, text)
	}
}

func TestAPersonasOwnCommandReplacesPantheonsInTheMenu(t *testing.T) {
	own := config.MenuCommand{Name: "stop", Description: "Stop the timer"}
	menu := command.MenuOf(config.Persona{Commands: []config.MenuCommand{own}})
	require.Len(t, menu, 3)
	assert.Equal(t, own, menu[0])
}

// press returns the command behind one of the buttons that another command offers.
func press(t *testing.T, offering command.Command, label string) command.Command {
	t.Helper()
	const telegramsLimit = 64
	_, buttons := offering.Offer(time.Now())
	values := map[string]string{}
	for _, button := range buttons {
		assert.LessOrEqual(t, len(button.Value), telegramsLimit)
		values[button.Label] = button.Value
	}
	pressed, isCommand := command.Pressed(values[label])
	require.True(t, isCommand, label)
	return pressed
}

func TestAButtonThatLosesSomethingTakesOneTimelySecondPress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		longest := strings.Repeat("n", 32)
		menu := command.Command{Verb: command.Menu, Addressed: longest}
		watchdog := &recorder{}
		commands := command.Commands{Reports: watchdog, Personas: watchdog}
		assert.False(t, press(t, menu, "Status").Unconfirmed)

		restart := press(t, press(t, menu, "Restart"), "Yes, restart")
		compact := press(t, press(t, menu, "Compact"), "Yes, compact")
		commands.Execute(t.Context(), restart, time.UTC)
		assert.Contains(t, commands.Execute(t.Context(), restart, time.UTC), "works once")
		time.Sleep(time.Hour)
		assert.Contains(t, commands.Execute(t.Context(), compact, time.UTC), "send `!compact "+longest)
		assert.Equal(t, []string{"restart " + longest}, watchdog.calls)
	})
}
