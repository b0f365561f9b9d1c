package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
)

// quotedBy returns what m replies to, in this chat or in another, or nil. What that in turn replies to is left out.
func (b *Bot) quotedBy(m *message) *chat.Inbound {
	// Each message in a topic seems to reply to the topic's creation, which nobody said.
	if parent := decode(m.ReplyTo); len(parent.fields) > 0 && !parent.isService() {
		quoted := b.convert(parent)
		return &quoted
	}
	if external := decode(m.ExternalReply); len(external.fields) > 0 {
		// Telegram gives the words of another chat's message only as the quote.
		quoted := external.Origin.authorOf(contentOf(external))
		return &quoted
	}
	if m.has("reply_to_story") {
		return &chat.Inbound{UserName: m.ReplyToStory.Chat.name(), Unreadable: "a story"}
	}
	return nil
}

// excerptOf returns the part of the quoted message that the sender selected.
func excerptOf(m *message) string {
	if m.Quote.Text != "" {
		return withEntities(m.Quote.Text, m.Quote.Entities).markdown()
	}
	var parts []string
	for _, part := range parseTree(m.Quote.RichTexts).list() {
		parts = append(parts, richText(part).markdown())
	}
	return joined("\n", parts...)
}

// authorOf returns content as a message from this origin.
func (o origin) authorOf(c *content) chat.Inbound {
	written := chat.Inbound{
		UserName:   cmp.Or(nameOf(o.User), o.HiddenName, o.Group.name(), o.Channel.name()),
		FromBot:    o.User.IsBot,
		Text:       c.markdown(),
		Files:      c.files,
		Unreadable: c.unreadable,
	}
	if o.Signature != "" {
		written.UserName = joined(" ", written.UserName, "("+o.Signature+")")
	}
	if o.User.ID != 0 {
		written.User = strconv.FormatInt(o.User.ID, 10)
	}
	if o.Date != 0 {
		written.At = time.Unix(o.Date, 0)
	}
	if handleForm.MatchString(o.Channel.Username) && o.PostID != 0 {
		written.Link = fmt.Sprintf("https://t.me/%s/%d", o.Channel.Username, o.PostID)
	}
	return written
}

func nameOf(user models.User) string {
	return cmp.Or(joined(" ", user.FirstName, user.LastName), user.Username)
}

func (c conversation) name() string { return cmp.Or(c.Title, c.FirstName, c.Username) }
