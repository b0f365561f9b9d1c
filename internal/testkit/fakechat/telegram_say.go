package fakechat

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// anonymousSender stands in the "from" of a message that an administrator sends in the group's name.
var anonymousSender = &telegramUser{ID: 1_087_968_824, IsBot: true, Name: "Group", Username: "GroupAnonymousBot"}

// Say sends a message for each file, the first with the text, or else one for each piece of a text that is too
// long. It returns the first one's id.
func (t *Telegram) Say(saying Saying) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sayLocked(saying, telegramMessage{From: must(t.users[saying.User], saying.User)})
}

// SayAnonymously is Say for an administrator who writes in the group's name. The saying's User is not used.
func (t *Telegram) SayAnonymously(saying Saying) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sayLocked(saying, telegramMessage{From: anonymousSender, SenderChat: t.chats[saying.Channel]})
}

func (t *Telegram) sayLocked(saying Saying, base telegramMessage) string {
	chat := must(t.chats[saying.Channel], saying.Channel)
	// Within a topic, a message that replies to nothing replies to the topic's creation.
	var parent *record
	if saying.Thread != "" {
		parent = must(chat.record(strings.TrimPrefix(saying.Thread, replyMarker)), saying.Thread)
		base.InTopic = parent.InTopic
		base.Thread = parent.Thread
	}
	var mentioned *telegramUser
	if saying.MentionedUser != "" {
		mentioned = must(t.users[saying.MentionedUser], saying.MentionedUser)
	}
	text := withMentions(mentioned, saying.Mentions, saying.Text)
	files := saying.Files
	if forward := saying.Forward; forward != nil {
		if text != "" || len(files) > 0 {
			panic("fakechat: a forward on Telegram has no words or files of the sender's own")
		}
		base.Origin = &forwardOrigin{Type: "user", Date: time.Now().Add(-time.Hour).Unix(), User: must(t.users[forward.User], forward.User)}
		text = forward.Text
		files = forward.Files
	}

	messages := t.attachLocked(base, files)
	pieces := []string{text}
	if len(files) == 0 {
		pieces = cutText(text)
	}
	messages[0].setText(mentioned, pieces[0])
	if saying.Fields != "" && json.Unmarshal([]byte(saying.Fields), &messages[0].fields) != nil {
		panic("fakechat: Fields is not a JSON object: " + saying.Fields)
	}
	for _, piece := range pieces[1:] {
		next := base
		next.setText(nil, piece)
		messages = append(messages, next)
	}

	first := t.publishLocked(chat, messages[0], parent)
	first.mentions = saying.Mentions
	first.mentioned = mentioned
	for _, message := range messages[1:] {
		t.publishLocked(chat, message, parent)
	}
	return strconv.Itoa(first.ID)
}

// Edit replaces a saying's Text. Its mentions stay, and those that are given are added.
func (t *Telegram) Edit(channel, id, text string, mentions ...Bot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	chat := must(t.chats[channel], channel)
	edited := must(chat.record(id), id)
	edited.mentions = slices.Concat(edited.mentions, mentions)
	edited.setText(edited.mentioned, withMentions(edited.mentioned, edited.mentions, text))
	edited.EditDate = time.Now().Unix()
	t.announceLocked(chat, edited)
}

// withMentions puts the mentions in front of text. A person has no username here, so a mention of one shows their name.
func withMentions(person *telegramUser, bots []Bot, text string) string {
	for _, bot := range slices.Backward(bots) {
		text = "@" + bot.Handle + " " + text
	}
	if person != nil {
		text = person.Name + " " + text
	}
	return text
}

// cutText cuts a long text as a client does: at the last line break or else the last space in the second half of
// what fits, or else at the limit.
func cutText(text string) []string {
	var pieces []string
	for utf16Length(text) > maxText {
		half := len(prefixWithin(text, maxText/2))
		piece := prefixWithin(text, maxText)
		if at := strings.LastIndex(piece, "\n"); at >= half {
			piece = piece[:at]
		} else if at := strings.LastIndex(piece, " "); at >= half {
			piece = piece[:at]
		}
		pieces = append(pieces, piece)
		text = text[len(piece):]
	}
	return append(pieces, text)
}

// prefixWithin returns the longest beginning of text that has no more than so many UTF-16 units.
func prefixWithin(text string, units int) string {
	for at, r := range text {
		units -= utf16.RuneLen(r)
		if units < 0 {
			return text[:at]
		}
	}
	return text
}
