// Package place names the places in a chat where something can be said.
package place

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Service is a chat service.
type Service string

// The services.
const (
	Slack    Service = "slack"
	Telegram Service = "telegram"
)

// Services lists them in the order in which a default place is looked for.
var Services = []Service{Slack, Telegram}

type syntax struct{ user, channel, thread *regexp.Regexp }

var syntaxes = map[Service]syntax{
	Slack:    {regexp.MustCompile(`^[UW][A-Z0-9_]+$`), regexp.MustCompile(`^[A-Z0-9_]+$`), regexp.MustCompile(`^\d+\.\d+$`)},
	Telegram: {regexp.MustCompile(`^\d{1,18}$`), regexp.MustCompile(`^-?\d{1,18}$`), regexp.MustCompile(`^\d{1,9}$`)},
}

// Title is the service's name in a sentence.
func (s Service) Title() string { return strings.ToUpper(string(s[:1])) + string(s[1:]) }

// IsUser reports whether id has the form of a user id on this service.
func (s Service) IsUser(id string) bool { return syntaxes[s].user.MatchString(id) }

// IsChannel reports whether id has the form of a channel id on this service.
func (s Service) IsChannel(id string) bool { return syntaxes[s].channel.MatchString(id) }

// Place is a channel, or a thread in one. A user's id as the channel means that user's direct messages.
type Place struct {
	Service Service
	Channel string
	Thread  string
}

// Parse reads SERVICE:CHANNEL or SERVICE:CHANNEL/THREAD.
func Parse(text string) (Place, error) {
	service, rest, _ := strings.Cut(text, ":")
	channel, thread, threaded := strings.Cut(strings.Replace(rest, ":", "/", 1), "/")
	form, known := syntaxes[Service(service)]
	if !known || !form.channel.MatchString(channel) || threaded && !form.thread.MatchString(thread) {
		return Place{}, fmt.Errorf(`%.80q is no place: write an id, as in "slack:C0123" or "telegram:12345", `+
			`with any thread or topic after a slash`, text)
	}
	return Place{Service(service), channel, thread}, nil
}

// slackLink matches the link of a Slack message. That of a reply also names its thread.
var slackLink = regexp.MustCompile(`^<?https?://[^/]+/archives/([A-Z0-9_]+)/p(\d+)(\d{6})(?:\S*?thread_ts=(\d+\.\d+))?`)

// ParseThread is like Parse, but also takes the link of any message in a Slack thread.
func ParseThread(text string) (Place, error) {
	parts := slackLink.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Parse(text)
	}
	return Place{Service: Slack, Channel: parts[1], Thread: cmp.Or(parts[4], parts[2]+"."+parts[3])}, nil
}

// NamesMessage reports whether a text has the link or the address of the Slack message with this id.
func NamesMessage(text, id string) bool {
	return syntaxes[Slack].thread.MatchString(id) && (strings.Contains(text, "/p"+strings.Replace(id, ".", "", 1)) || strings.Contains(text, id))
}

// CheckReportTo refuses a report_to that names no place. Empty is the default place.
func CheckReportTo(text string) error {
	if _, err := Parse(text); err != nil && text != "" {
		return fmt.Errorf("report_to %w", err)
	}
	return nil
}

// WithoutThread returns the channel that the place is in.
func (p Place) WithoutThread() Place { return Place{Service: p.Service, Channel: p.Channel} }

// String returns the form that Parse reads, or "" for the zero Place.
func (p Place) String() string {
	if p.Service == "" {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%s/%s", p.Service, p.Channel, p.Thread), "/")
}

// MarshalText returns the same text as String.
func (p Place) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what String wrote. It checks no id, since a service may have given it.
func (p *Place) UnmarshalText(text []byte) error {
	service, rest, _ := strings.Cut(string(text), ":")
	p.Service = Service(service)
	p.Channel, p.Thread, _ = strings.Cut(strings.Replace(rest, ":", "/", 1), "/")
	return nil
}
