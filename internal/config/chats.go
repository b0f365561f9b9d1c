package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"pantheon/internal/message/place"
)

var defaultAPIs = map[place.Service]string{place.Slack: "https://slack.com/api", place.Telegram: "https://api.telegram.org"}

// Chat is one service's settings.
type Chat struct {
	Owners, Guests []string
	RoutedChannels []string
	DefaultPersona string // empty for the first one that has a bot
	APIURL         string // without a closing slash
}

// Bot is a persona's account on a service. Equal values make the same connection.
type Bot struct {
	Service         place.Service
	APIURL          string
	Token, AppToken string
	// SendOnly is true if the agent's own plugin listens as this bot.
	SendOnly bool
	// Contact is the first user on that plugin's allow list. Reports go to that user while the service has no owner.
	Contact string
}

// Absent reports whether there is no token yet, for a plugin that is still to be set up.
func (b Bot) Absent() bool { return b.Token == "" && b.AppToken == "" }

// Bot returns the persona's bot on a service.
func (p Persona) Bot(service place.Service) (Bot, bool) {
	i := slices.IndexFunc(p.Bots, func(bot Bot) bool { return bot.Service == service })
	if i < 0 {
		return Bot{}, false
	}
	return p.Bots[i], true
}

// TokenNames are the names of a persona's tokens in secrets.env.
type TokenNames struct{ SlackBot, SlackApp, Telegram string }

// TokensOf returns the names of a persona's tokens.
func TokensOf(persona string) TokenNames {
	return TokenNames{Prefix(persona) + "_BOT_TOKEN", Prefix(persona) + "_APP_TOKEN", Prefix(persona) + "_TELEGRAM_TOKEN"}
}

// Prefix returns a persona's name as it is spelled at the start of a variable's name.
func Prefix(persona string) string { return strings.ToUpper(strings.ReplaceAll(persona, "-", "_")) }

// All lists the names.
func (t TokenNames) All() []string { return []string{t.SlackBot, t.SlackApp, t.Telegram} }

// id is the id of a user or a channel. Telegram's ids are numbers, which people write with or without quotes.
type id string

func (i *id) UnmarshalText(text []byte) error {
	*i = id(strings.TrimSpace(string(text)))
	return nil
}

type chatSection struct {
	Owners         []id   `toml:"owners"`
	Guests         []id   `toml:"guests"`
	RoutedChannels []id   `toml:"routed_channels"`
	DefaultPersona string `toml:"default_persona"`
	APIURL         string `toml:"api_url"`
}

func (p *parser) chat(service place.Service, section chatSection) Chat {
	fail := func(key, text string) {
		p.fail(p.positions.line(string(service), key), fmt.Sprintf("%s.%s %s", service, key, text))
	}
	ids := func(key string, written []id, valid func(string) bool, wanted string) (checked []string) {
		for i, entry := range written {
			if !valid(string(entry)) {
				// The entry is not quoted: it may be a token that was pasted in the wrong place.
				fail(key, fmt.Sprintf("takes ids, and entry %d is none: %s", i+1, wanted))
			}
			checked = append(checked, string(entry))
		}
		return checked
	}
	const user = `a user's id is like "U0123" on Slack and 12345 on Telegram (` + "`pantheon pair` makes an owner without one)"
	chat := Chat{
		Owners:         ids("owners", section.Owners, service.IsUser, user),
		Guests:         ids("guests", section.Guests, service.IsUser, user),
		RoutedChannels: ids("routed_channels", section.RoutedChannels, service.IsChannel, channelHint),
		DefaultPersona: section.DefaultPersona,
		APIURL:         strings.TrimRight(cmp.Or(section.APIURL, defaultAPIs[service]), "/"),
	}
	if _, known := p.doc.Personas[chat.DefaultPersona]; !known && chat.DefaultPersona != "" {
		fail("default_persona", fmt.Sprintf("is %q, and there is no such persona", chat.DefaultPersona))
	}
	if !isHTTPAddress(chat.APIURL) {
		fail("api_url", fmt.Sprintf("must be an address such as %q", defaultAPIs[service]))
	}
	return chat
}

func isHTTPAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}

const channelHint = `a channel's id is like "C0123" on Slack (see the end of its link) and -100123 on Telegram`

// ParseChannel reads a channel's id, with or without its service.
func ParseChannel(text string) (place.Place, error) {
	for _, prefix := range []string{"", "telegram:", "slack:"} {
		if channel, err := place.Parse(prefix + text); err == nil && channel.Thread == "" {
			return channel, nil
		}
	}
	return place.Place{}, fmt.Errorf("%.20q is no channel: %s", text, channelHint)
}

func (p *parser) autoChannels(persona string, written []id) (channels []place.Place) {
	for _, entry := range written {
		channel, err := ParseChannel(string(entry))
		if err != nil {
			p.failAt(persona, []string{"auto_channels"}, "auto_channels: "+err.Error())
		}
		channels = append(channels, channel)
	}
	return channels
}

// bots returns a persona's bots. It leaves checking the tokens to the service,
// because one wrong token must not keep the other personas from starting.
func (p *parser) bots(persona Persona, chats map[place.Service]Chat) (bots []Bot) {
	names := TokensOf(persona.Name)
	value := func(name string) string { return strings.TrimSpace(p.secrets[name].value) }
	slack := Bot{Service: place.Slack, Token: value(names.SlackBot), AppToken: value(names.SlackApp)}
	telegram := Bot{Service: place.Telegram, Token: value(names.Telegram), SendOnly: persona.onTelegramChannel()}
	if telegram.SendOnly {
		plugin := persona.plugin()
		telegram.Token = cmp.Or(plugin.Token, telegram.Token)
		telegram.Contact = cmp.Or(plugin.Allowed...)
	}
	for _, bot := range []Bot{slack, telegram} {
		bot.APIURL = chats[bot.Service].APIURL
		if !bot.Absent() || bot.SendOnly {
			bots = append(bots, bot)
		}
	}
	return bots
}

// checkBotsAreDistinct refuses two personas that share a bot, because they would take each other's messages.
func (p *parser) checkBotsAreDistinct(personas []Persona) {
	holders := map[string]string{}
	claim := func(persona, what, value, file string, line int) {
		other, taken := holders[value]
		shared := taken && other != persona && value != ""
		if shared && p.err == nil {
			p.err = &Error{file, line, fmt.Sprintf("%s and %s have the same %s: give each persona its own", other, persona, what)}
		}
		holders[value] = persona
	}
	for _, persona := range personas {
		for _, name := range TokensOf(persona.Name).All() {
			claim(persona.Name, "chat token ("+name+")", strings.TrimSpace(p.secrets[name].value), p.source.SecretsPath, p.secrets[name].line)
		}
		line := p.positions.line("personas", persona.Name)
		claim(persona.Name, pluginToken, persona.variable(pluginToken), p.source.Path, line)
		claim(persona.Name, pluginDir, Resolve(persona.Workspace, persona.variable(pluginDir)), p.source.Path, line)
		if persona.onTelegramChannel() {
			claim(persona.Name, "Telegram token (see "+persona.PluginDir()+"/.env)", persona.plugin().Token, p.source.Path, line)
		}
	}
}
