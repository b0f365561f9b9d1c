package slack

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

var (
	scopes = []string{
		"app_mentions:read", "chat:write", "reactions:write", "users:read", "files:read", "files:write",
		"im:history", "im:read", "im:write", "channels:history", "channels:read", "groups:history", "groups:read", "mpim:history", "mpim:read",
	}
	events = []string{"app_mention", "message.im", "message.channels", "message.groups", "message.mpim"}
)

const manifestForm = `{
  "display_information": {"name": %s, "description": %s},
  "features": {
    "bot_user": {"display_name": %s, "always_online": true},
    "app_home": {"messages_tab_enabled": true, "messages_tab_read_only_enabled": false}
  },
  "oauth_config": {"scopes": {"bot": %s}},
  "settings": {
    "event_subscriptions": {"bot_events": %s},
    "interactivity": {"is_enabled": true},
    "socket_mode_enabled": true,
    "token_rotation_enabled": false
  }
}`

// Manifest returns the manifest of a persona's app, and the link that creates it.
// The bot user takes the persona's plain name, as Slack may refuse other scripts there.
func Manifest(name, displayName, description string) (manifest, link string) {
	const maxName, maxDescription = 35, 140
	cut := func(text string, limit int) string {
		runes := []rune(strings.Join(strings.Fields(text), " "))
		return string(runes[:min(len(runes), limit)])
	}
	manifest = fmt.Sprintf(manifestForm, asJSON(cut(displayName, maxName)), asJSON(cut(description, maxDescription)), asJSON(name), asJSON(scopes), asJSON(events))
	compact := asJSON(json.RawMessage(manifest))
	return manifest, "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(string(compact)), "+", "%20")
}

func asJSON[T string | []string | json.RawMessage](value T) []byte {
	text, _ := json.Marshal(value) // these values always encode
	return text
}
