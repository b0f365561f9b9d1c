package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var pairingCode = regexp.MustCompile(`(?m)^[A-Z2-9]{8}\r?$`)

// roundTrip pairs the owner and has a message answered, as the set-up asks.
func (t *terminal) roundTrip(r *room, persona string) {
	t.w.t.Helper()
	t.w.await("there is a code", func() bool { return pairingCode.MatchString(t.w.read(t.screen)) })
	code := strings.TrimSpace(pairingCode.FindString(t.w.read(t.screen)))
	r.command(r.owner, persona, code)
	t.await("any direct message")
	r.dm(persona, "SAY round trip")
	require.NoError(t.w.t, t.wait(), t.w.read(t.screen))
	t.await("It works")
	assert.Len(t.w.t, r.posts("round trip"), 1)
	assert.NotContains(t.w.t, t.w.read(t.screen), r.bots[persona].Token)
}

func TestSlackSetupNamesEachMistakeAndPassesOnARoundTrip(t *testing.T) {
	w := newWorld(t)
	slack, fake := w.slack("pm", "cto", "ops")
	pm := slack.bots["pm"]
	cto := slack.bots["cto"]
	ops := slack.bots["ops"]
	fake.DropScope(ops, "im:history")
	stored := fmt.Sprintf("# mine\r\nCTO_BOT_TOKEN=%s\r\nCTO_APP_TOKEN=%s\r\n", cto.Token, cto.AppToken)
	w.write(w.Home.Secrets(), stored)
	w.configure(slack.bareTable(), w.persona("pm", `display_name = "기획 \"비서\""`), "[personas.cto]\nharness = 'missing.md'\n")
	for want, tokens := range map[string][]string{
		"swapped":                    {pm.AppToken, pm.Token},
		"a user's":                   {fake.UserToken(slack.owner), pm.AppToken},
		"pm and cto have the same":   {cto.Token, pm.AppToken},
		"lacks the scope im:history": {ops.Token, ops.AppToken},
		"from different apps":        {pm.Token, ops.AppToken},
		"refuses its bot token":      {"xoxb-wrong", pm.AppToken},
		"refuses its app token":      {pm.Token, "xapp-wrong"},
		"that is no token":           {pm.Token + " and more", pm.AppToken},
		"the input ended":            {pm.Token},
	} {
		refused := w.runWith(strings.Join(tokens, "\n"), "slack", "setup", "pm")
		assert.NotZero(t, refused.status, want)
		assert.Contains(t, refused.stderr, want)
		assert.NotContains(t, refused.stdout+refused.stderr, tokens[0])
		assert.Equal(t, stored, w.read(w.Home.Secrets()))
	}
	assert.Contains(t, w.run("slack", "setup", "cto").stderr, "missing.md is missing: create it")

	setup := w.atTerminal("slack", "setup", "pm")
	setup.answer("Bot token", pm.Token)
	setup.answer("App token", ` "`+pm.AppToken+`" `)
	setup.roundTrip(slack, "pm")
	assert.Contains(t, w.read(setup.screen), `"name": "기획 \"비서\""`)
	assert.Contains(t, w.read(setup.screen), "apps?new_app=1&manifest_json=%7B")
	assert.Equal(t, fmt.Sprintf("%sPM_APP_TOKEN=%s\r\nPM_BOT_TOKEN=%s\r\n", stored, pm.AppToken, pm.Token), w.read(w.Home.Secrets()))

	assert.Contains(t, w.ok("pair", "--list"), slack.owner)
	w.ok("pair", "--remove", slack.owner)
	w.awaitWarning("pm", "slack_no_owner")
}

func TestTelegramSetupPairsOrImportsFromThePlugin(t *testing.T) {
	w := newWorld(t)
	telegram, fake := w.telegram("pm", "notes")
	w.configure(telegram.bareTable(), w.persona("pm"), w.persona("notes"))
	assert.Contains(t, w.runWith("123:wrong", "telegram", "setup", "pm").stderr, "Telegram refuses its token")
	fake.SetWebhook(telegram.bots["pm"], true)
	assert.Contains(t, w.runWith(telegram.bots["pm"].Token, "telegram", "setup", "pm").stderr, "a webhook is set")
	fake.SetWebhook(telegram.bots["pm"], false)
	setup := w.atTerminal("telegram", "setup", "pm")
	setup.answer("Bot token", telegram.bots["pm"].Token)
	setup.roundTrip(telegram, "pm")

	state := filepath.Join(w.User, "plugin state")
	assert.Contains(t, w.run("telegram", "setup", "notes", "--import", state).stderr, "has no TELEGRAM_BOT_TOKEN")
	w.write(filepath.Join(state, ".env"), "TELEGRAM_BOT_TOKEN="+telegram.bots["notes"].Token+"\n")
	w.write(filepath.Join(state, "access.json"), fmt.Sprintf(`{"dmPolicy":"allowlist","allowFrom":[%q]}`, telegram.guest))
	w.ok("telegram", "setup", "notes", "--import", "~/plugin state")
	telegram.awaitConnected("notes")
	telegram.command(telegram.guest, "notes", "SAY imported")
	assert.Equal(t, "notes", telegram.awaitPost("imported").Bot)
}

func TestInitImportsAnotherBridgesFile(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.Project, ".claude/skills/dev-lead-channel.md"), "You lead.\n")
	bridge := w.write(filepath.Join(w.Root, "옛 bridge.env"), "\ufeffexport DEV_LEAD_BOT_TOKEN=\"xoxb-1\"\r\nDEV_LEAD_APP_TOKEN='xapp-1'\r\n"+
		"DEV_LEAD_AUTO_CHANNELS=C01, C02\r\nGONE_BOT_TOKEN=xoxb-2\r\nOPENAI_API_KEY=other\r\n")
	assert.Equal(t, 2, w.run("init", "--yes", "--env", "missing.env").status)
	assert.False(t, exists(w.Home.Config()))
	for range 2 {
		imported := w.run("init", "--yes", "--env", bridge)
		require.Zero(t, imported.status, imported.stderr)
		assert.Contains(t, imported.stderr, "Left out GONE_BOT_TOKEN")
		assert.NotContains(t, imported.stderr, "xoxb-")
	}
	lead := w.settings().Personas[0]
	assert.Equal(t, "xoxb-1", lead.Bots[0].Token)
	assert.Equal(t, "xapp-1", lead.Bots[0].AppToken)
	assert.Equal(t, "[slack:C01 slack:C02]", fmt.Sprint(lead.AutoChannels))
	assert.NotContains(t, w.read(w.Home.Secrets()), "other")
}
