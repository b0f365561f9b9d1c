package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/message/place"
)

// The variables that Claude Code's Telegram plugin reads.
const (
	pluginToken = "TELEGRAM_BOT_TOKEN"
	pluginDir   = "TELEGRAM_STATE_DIR"
)

var channelName = regexp.MustCompile(`^(plugin:[^@\s]+@\S+|server:\S+)$`)

// Plugin is what Claude Code's Telegram plugin keeps in its state directory.
type Plugin struct {
	Token   string
	Allowed []string
}

// ReadPlugin returns what it can read of a state directory.
func ReadPlugin(dir string) Plugin {
	var plugin Plugin
	if variables, err := ReadVariables(filepath.Join(dir, ".env")); err == nil {
		plugin.Token = strings.TrimSpace(variables[pluginToken])
	}
	var access struct {
		AllowFrom []json.Number `json:"allowFrom"`
	}
	if text, err := ReadText(filepath.Join(dir, "access.json")); err == nil && json.Unmarshal([]byte(text), &access) == nil {
		for _, user := range access.AllowFrom {
			if place.Telegram.IsUser(user.String()) {
				plugin.Allowed = append(plugin.Allowed, user.String())
			}
		}
	}
	return plugin
}

// onTelegramChannel reports whether the persona receives Telegram messages through the plugin.
func (p Persona) onTelegramChannel() bool {
	return slices.ContainsFunc(p.Channels, func(name string) bool { return strings.HasPrefix(name, "plugin:telegram@") })
}

// PluginDir is the state directory that the plugin would use in this persona's session.
func (p Persona) PluginDir() string {
	settings := cmp.Or(p.variable("CLAUDE_CONFIG_DIR"), os.Getenv("CLAUDE_CONFIG_DIR"), "~/.claude")
	return Resolve(p.Workspace, cmp.Or(p.variable(pluginDir), settings+"/channels/telegram"))
}

func (p Persona) variable(name string) string { return cmp.Or(p.Secrets[name], p.Env[name]) }

func (p Persona) plugin() Plugin {
	plugin := ReadPlugin(p.PluginDir())
	plugin.Token = cmp.Or(p.variable(pluginToken), plugin.Token)
	return plugin
}

// PluginState returns a text that changes whenever the plugin's files change in a way that affects the configuration.
func (c *Config) PluginState() string {
	if c == nil || !slices.ContainsFunc(c.Personas, Persona.hasTelegramBot) {
		return ""
	}
	var state string
	for _, p := range c.Personas {
		state += fmt.Sprint(p.plugin())
	}
	return state
}

func (p Persona) hasTelegramBot() bool {
	_, has := p.Bot(place.Telegram)
	return has
}

func (p *parser) channels(persona *Persona, names []string) {
	for _, name := range names {
		if !channelName.MatchString(name) {
			p.failAt(persona.Name, []string{"channels"}, fmt.Sprintf(`%q is none of Claude Code's channels: write them like `+
				`"plugin:telegram@claude-plugins-official" (a chat's channels go in auto_channels)`, name))
		}
	}
	persona.Channels = names
	if persona.onTelegramChannel() && persona.variable(pluginDir) == "" {
		persona.Env[pluginDir] = filepath.Join(filepath.Dir(p.source.Path), "personas", persona.Name, "telegram")
	}
}

// switchPluginsOff sets PluginOff for each persona in whose session the plugin could take a bot's messages.
// The plugin polls Telegram even when it was not asked for.
func switchPluginsOff(personas []Persona) {
	var tokens []string
	for _, p := range personas {
		if bot, has := p.Bot(place.Telegram); has && bot.Token != "" {
			tokens = append(tokens, bot.Token)
		}
	}
	for i, p := range personas {
		if p.onTelegramChannel() {
			continue
		}
		personas[i].PluginOff = p.hasTelegramBot() || (len(tokens) > 0 && slices.Contains(tokens, p.plugin().Token))
	}
}
