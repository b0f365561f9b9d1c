package fakechat

import (
	"net/http"
	"slices"
	"strconv"
)

// deleteMessage deletes a message of the bot's own. Telegram tells no bot of a deletion.
func (t *Telegram) deleteMessage(r telegramRequest, chat *telegramChat) telegramReply {
	message := chat.recordFor(r.bot, r.Args.Get("message_id"))
	switch {
	case message == nil:
		return telegramError(http.StatusBadRequest, "message to delete not found")
	case !message.isFrom(r.bot):
		return t.rejectLocked(r.Call, "message can't be deleted")
	}
	message.deleted = true
	t.posts = slices.DeleteFunc(t.posts, func(p Post) bool { return p.Channel == chat.channel && p.ID == strconv.Itoa(message.ID) })
	return telegramReply{Result: encode(true)}
}
