package slack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	slackapi "github.com/slack-go/slack"

	"pantheon/internal/chat"
	"pantheon/internal/message/place"
)

var (
	mention   = regexp.MustCompile(`<@([A-Z0-9_]+)(?:\|[^>]*)?>`)
	reference = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	unescape  = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// isSpeech reports whether somebody wrote the message. It is false for edits, link previews, joins and the like.
func isSpeech(m slackapi.Msg) bool {
	return m.Timestamp != "" && slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, m.SubType)
}

func inboundOf(channel string, direct bool, m slackapi.Msg) chat.Inbound {
	inbound := chat.Inbound{
		Key:     fmt.Sprintf("slack:%s:%s", channel, m.Timestamp),
		ID:      m.Timestamp,
		At:      timeOf(m.Timestamp),
		Text:    m.Text,
		Place:   place.Place{Service: place.Slack, Channel: channel, Thread: cmp.Or(m.ThreadTimestamp, m.Timestamp)},
		User:    m.User,
		FromBot: m.BotID != "",
		Direct:  direct || strings.HasPrefix(channel, "D"),
		Starter: m.ParentUserId,
	}
	inbound.Follows = inbound.Place.Thread != m.Timestamp
	for _, match := range mention.FindAllStringSubmatch(m.Text, -1) {
		inbound.Mentions = append(inbound.Mentions, match[1])
	}
	// A shared message is somebody else's text, so only its link passes.
	for _, shared := range m.Attachments {
		if shared.AuthorID != "" && shared.FromURL != "" && !strings.Contains(unescape.Replace(m.Text), shared.FromURL) {
			inbound.Text += "\n<" + shared.FromURL + ">"
		}
	}
	for _, file := range m.Files {
		if file.IsExternal {
			inbound.Text += "\n<" + file.URLPrivate + ">"
			continue
		}
		inbound.Files = append(inbound.Files, chat.File{
			Ref:   cmp.Or(file.URLPrivate, file.URLPrivateDownload),
			Name:  file.Name,
			Type:  file.Mimetype,
			Size:  int64(file.Size),
			Voice: strings.HasPrefix(file.Mimetype, "audio/") || strings.HasPrefix(file.Name, "audio_message"),
		})
	}
	return inbound
}

// timeOf converts a Slack timestamp, which is seconds, a dot and microseconds.
func timeOf(ts string) time.Time {
	seconds, fraction, _ := strings.Cut(ts, ".")
	micros, _ := strconv.ParseInt(seconds+(fraction + "000000")[:6], 10, 64)
	return time.UnixMicro(micros)
}

func tsOf(t time.Time) string {
	micros := max(t.UnixMicro(), 0)
	return fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6)
}

// Read writes out Slack's references to people, channels and addresses.
func (b *Bot) Read(ctx context.Context, inbound chat.Inbound) chat.PlainText {
	plain := func(text string) string {
		return strings.TrimSpace(unescape.Replace(reference.ReplaceAllStringFunc(text, func(whole string) string {
			parts := reference.FindStringSubmatch(whole)
			return b.writeOut(ctx, parts[1], parts[2])
		})))
	}
	result := chat.PlainText{Speaker: b.userName(ctx, inbound.User), Text: plain(inbound.Text)}
	text := strings.TrimSpace(inbound.Text)
	if at := mention.FindStringIndex(text); at != nil && at[0] == 0 {
		text = strings.TrimLeft(text[at[1]:], ":,")
	}
	result.Rest = plain(text)
	return result
}

// writeOut returns the plain text for one reference of the form <target|label>.
func (b *Bot) writeOut(ctx context.Context, target, label string) string {
	switch {
	case target[0] == '@':
		return "@" + cmp.Or(shortName(b.userName(ctx, target[1:])), target[1:])
	case target[0] == '#' && label != "":
		return "#" + label
	case target[0] == '#':
		return "#" + b.channel(ctx, target[1:]).text
	case target[0] == '!':
		return cmp.Or(label, "@"+target[1:])
	case label == "":
		return target
	case slices.Contains([]string{"", "http://", "https://", "mailto:", "tel:"}, strings.TrimSuffix(target, label)):
		return label // Slack made the link from what was typed
	}
	return label + " (" + target + ")"
}

// shortName cuts a name too short to hold a sentence, because a stranger who is mentioned may have chosen that name.
func shortName(name string) string {
	const maxWords, maxRunes = 3, 32
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune("._-'", r)
	})
	runes := []rune(strings.Join(words[:min(len(words), maxWords)], " "))
	return string(runes[:min(len(runes), maxRunes)])
}

// Locate builds the thread's link itself, which saves a call.
func (b *Bot) Locate(ctx context.Context, inbound chat.Inbound) (location chat.Location) {
	if !inbound.Direct {
		channel := b.channel(ctx, inbound.Place.Channel)
		location.Name = "#" + channel.text
		location.Public = channel.public
	}
	if workspace := strings.TrimSuffix(b.self.Load().URL, "/"); workspace != "" {
		location.Link = fmt.Sprintf("%s/archives/%s/p%s", workspace, inbound.Place.Channel, strings.ReplaceAll(inbound.Place.Thread, ".", ""))
	}
	return location
}

// Fetch downloads a file. The token is sent to Slack's own hosts alone.
func (b *Bot) Fetch(ctx context.Context, file chat.File, into io.Writer) error {
	if file.Ref == "" {
		return &chat.Error{Kind: chat.Refused, Text: "Slack gives no address for it"}
	}
	err := b.transfer.GetFileContext(ctx, file.Ref, into)
	if err != nil && strings.Contains(err.Error(), "sign-in page") {
		return &chat.Error{Kind: chat.Refused, Text: "Slack sent its sign-in page in its place, so the bot may lack the scope files:read"}
	}
	return b.classify(err)
}

// Describe returns the file as it is.
func (b *Bot) Describe(_ context.Context, file chat.File) (chat.File, error) { return file, nil }
