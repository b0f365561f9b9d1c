package fakechat

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxText     = 4096
	maxCaption  = 1024
	maxRawBytes = 32768
	maxEntities = 100
)

var (
	chatActions = strings.Fields(`typing upload_photo record_video upload_video record_voice upload_voice
		upload_document choose_sticker find_location record_video_note upload_video_note`)
	reactionEmoji = strings.Fields("👍 👎 ❤ 🔥 🥰 👏 😁 🤔 🤯 😱 🤬 😢 🎉 🤩 🤮 💩 🙏 👌 🕊 🤡 🥱 🥴 😍 🐳 🌚 🌭 💯 🤣 ⚡ 🍌 🏆 💔 🤨 😐 " +
		"🍓 🍾 💋 🖕 😈 😴 😭 🤓 👻 👀 🎃 🙈 😇 😨 🤝 ✍ 🤗 🫡 🎅 🎄 ☃ 💅 🤪 🗿 🆒 💘 🙉 🦄 😘 💊 🙊 😎 👾 🤷 😡 " +
		"❤\u200d🔥 👨\u200d💻 🤷\u200d♂ 🤷\u200d♀")
)

// inChat guards a method with the checks of its chat_id and message_thread_id.
func inChat(method func(*Telegram, telegramRequest, *telegramChat) telegramReply) func(*Telegram, telegramRequest) telegramReply {
	return func(t *Telegram, r telegramRequest) telegramReply {
		id := r.Args.Get("chat_id")
		chat := cmp.Or(t.chats[directChannel(id, r.bot.Bot)], t.chats[id])
		switch {
		case t.users[id] != nil && (chat == nil || len(chat.records) == 0):
			return telegramError(http.StatusForbidden, "bot can't initiate conversation with a user")
		case chat == nil || strconv.FormatInt(chat.ID, 10) != id || !slices.Contains(chat.bots, r.bot):
			return telegramError(http.StatusBadRequest, "chat not found")
		case chat.migratedTo != 0:
			reply := telegramError(http.StatusBadRequest, "group chat was upgraded to a supergroup chat")
			reply.Parameters.MigrateTo = chat.migratedTo
			return reply
		}
		if thread := r.Args.Get("message_thread_id"); thread != "" && thread != "0" {
			if topic := chat.record(thread); topic == nil || topic.TopicCreated.Name == "" {
				return t.rejectLocked(r.Call, "message thread not found")
			}
		}
		return method(t, r, chat)
	}
}

func (t *Telegram) sendMessage(r telegramRequest, chat *telegramChat) telegramReply {
	return t.sendLocked(r, chat, r.Args.Get("text"), nil)
}

func (t *Telegram) sendDocument(r telegramRequest, chat *telegramChat) telegramReply {
	file := readUpload(r.http, "document")
	switch {
	case file == nil:
		return t.rejectLocked(r.Call, "there is no document in the request")
	case len(file.Content) == 0:
		return t.rejectLocked(r.Call, "file must be non-empty")
	case len(file.Content) > maxUpload:
		t.addViolationLocked(r.Call, "the file is over 50 MB")
		return telegramError(http.StatusRequestEntityTooLarge, "")
	}
	return t.sendLocked(r, chat, r.Args.Get("caption"), file)
}

// composeLocked checks raw, a text or the caption of file, and the keyboard.
// It returns them as they are read, or else a refusal.
func (t *Telegram) composeLocked(r telegramRequest, chat *telegramChat, raw string, file *File) (Post, keyboard, telegramReply) {
	reject := func(detail string) (Post, keyboard, telegramReply) {
		return Post{}, keyboard{}, t.rejectLocked(r.Call, detail)
	}
	shown, err := readTelegramText(raw, r.Args.Get("parse_mode"))
	text := strings.TrimSpace(shown.text)
	switch {
	case !utf8.ValidString(raw):
		return reject("strings must be encoded in UTF-8")
	case err != nil:
		return reject("can't parse entities: " + err.Error())
	case file == nil && text == "":
		return reject("message text is empty")
	case file != nil && utf16Length(text) > maxCaption:
		return reject("message caption is too long")
	case utf16Length(text) > maxText || len(raw) > maxRawBytes:
		return reject("message is too long")
	case shown.entities > maxEntities:
		t.addViolationLocked(r.Call, "entities after the first 100 are ignored")
	}
	keys, err := readKeyboard(r.Args.Get("reply_markup"))
	if err != nil {
		return reject(err.Error())
	}
	post := Post{Bot: r.Bot, Channel: chat.channel, Text: text, Raw: raw, Bold: shown.bold, Code: shown.code, File: file, Pings: shown.pings}
	for _, button := range keys.buttons() {
		post.Buttons = append(post.Buttons, button.Label)
	}
	return post, keys, telegramReply{}
}

// sendLocked sends raw as a text, or as the caption of file.
func (t *Telegram) sendLocked(r telegramRequest, chat *telegramChat, raw string, file *File) telegramReply {
	post, keys, refusal := t.composeLocked(r, chat, raw, file)
	if refusal.Status != 0 {
		return refusal
	}
	var reply struct {
		ID       int  `json:"message_id"`
		Optional bool `json:"allow_sending_without_reply"`
	}
	if raw := r.Args.Get("reply_parameters"); raw != "" && json.Unmarshal([]byte(raw), &reply) != nil {
		return t.rejectLocked(r.Call, "can't parse reply parameters JSON object")
	}
	parent := chat.recordFor(r.bot, strconv.Itoa(reply.ID))
	if parent == nil && reply.ID != 0 && !reply.Optional {
		return telegramError(http.StatusBadRequest, "message to be replied not found")
	}

	message := telegramMessage{From: t.users[r.bot.User], Keyboard: keys}
	if topic := chat.record(r.Args.Get("message_thread_id")); topic != nil {
		message.InTopic = true
		message.Thread = topic.ID
		post.Thread = strconv.Itoa(topic.ID)
	}
	if parent != nil {
		post.ReplyTo = strconv.Itoa(parent.ID)
	}
	post.Silent = isTrue(r.Args.Get("disable_notification"))
	post.Photo = r.Method == "sendPhoto"
	if post.Photo {
		message.Photo = []telegramFile{t.storeLocked(File{Content: file.Content})}
	} else if file != nil {
		message.Document = t.storeLocked(*file)
	}
	message.setText(nil, post.Text)
	if file == nil {
		shown, _ := readTelegramText(raw, r.Args.Get("parse_mode")) // composeLocked has checked the text
		message.Entities = append(message.Entities, shown.links...)
	}
	sent := t.publishLocked(chat, message, parent)
	post.ID = strconv.Itoa(sent.ID)
	sent.buttons = keys.buttons()
	sent.formatting = formatting(post)
	t.posts = append(t.posts, post)
	return telegramReply{Result: encode(sent.view(r.bot))}
}

// formatting returns a post's bold parts and code in a form by which two versions of the post can be compared.
func formatting(post Post) string { return string(encode([][]string{post.Bold, post.Code})) }

// editMessageText replaces a message's text. The message loses its keyboard unless the call has one.
func (t *Telegram) editMessageText(r telegramRequest, chat *telegramChat) telegramReply {
	message := chat.recordFor(r.bot, r.Args.Get("message_id"))
	switch {
	case message == nil:
		return telegramError(http.StatusBadRequest, "message to edit not found")
	case message.From != t.users[r.bot.User]:
		return t.rejectLocked(r.Call, "message can't be edited")
	case message.Text == "":
		return t.rejectLocked(r.Call, "there is no text in the message to edit")
	}
	post, keys, refusal := t.composeLocked(r, chat, r.Args.Get("text"), nil)
	if refusal.Status != 0 {
		return refusal
	}
	if post.Text == message.Text && formatting(post) == message.formatting && reflect.DeepEqual(keys, message.Keyboard) {
		return telegramError(http.StatusBadRequest, "message is not modified: specified new message content and reply markup "+
			"are exactly the same as a current content and reply markup of the message")
	}
	message.setText(nil, post.Text)
	message.Keyboard = keys
	message.formatting = formatting(post)
	message.EditDate = time.Now().Unix()
	message.buttons = append(keys.buttons(), message.buttons...)
	t.reviseLocked(strconv.Itoa(message.ID), post)
	return telegramReply{Result: encode(message.view(r.bot))}
}

func (t *Telegram) sendChatAction(r telegramRequest, chat *telegramChat) telegramReply {
	action := r.Args.Get("action")
	if !slices.Contains(chatActions, action) {
		return t.rejectLocked(r.Call, "wrong parameter action in request")
	}
	for _, message := range chat.records {
		message.typing = message.typing || action == "typing"
	}
	return telegramReply{Result: encode(true)}
}

func (t *Telegram) setMessageReaction(r telegramRequest, chat *telegramChat) telegramReply {
	message := chat.recordFor(r.bot, r.Args.Get("message_id"))
	if message == nil {
		return telegramError(http.StatusBadRequest, "message to react not found")
	}
	var reactions []struct{ Type, Emoji string }
	switch err := json.Unmarshal([]byte(cmp.Or(r.Args.Get("reaction"), "[]")), &reactions); {
	case err != nil:
		return t.rejectLocked(r.Call, "can't parse reaction types JSON object")
	case len(reactions) == 0:
		delete(message.reactions, r.bot)
	case len(reactions) > 1:
		return t.rejectLocked(r.Call, "REACTIONS_TOO_MANY")
	case reactions[0].Type != "emoji" || !slices.Contains(reactionEmoji, reactions[0].Emoji):
		return t.rejectLocked(r.Call, "REACTION_INVALID")
	default:
		message.reactions[r.bot] = reactions[0].Emoji
	}
	return telegramReply{Result: encode(true)}
}
