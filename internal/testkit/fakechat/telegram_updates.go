package fakechat

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	maxPollSeconds = 50
	maxUpdates     = 100
)

type telegramUpdate struct {
	ID      int64            `json:"update_id"`
	Message *telegramMessage `json:"message,omitempty"`
	Edited  *telegramMessage `json:"edited_message,omitempty"`
	Click   *callbackQuery   `json:"callback_query,omitempty"`
	Member  *memberChange    `json:"my_chat_member,omitempty"`
}

// Connected reports whether a poll of bot is waiting.
func (t *Telegram) Connected(bot Bot) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.botLocked(bot).waiting > 0
}

// MaxPollers is the most polls of bot that ever waited at once.
func (t *Telegram) MaxPollers(bot Bot) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.botLocked(bot).maxWaiting
}

// Unconfirmed counts the updates of bot that no offset has passed.
func (t *Telegram) Unconfirmed(bot Bot) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.botLocked(bot).updates)
}

// SetWebhook sets or removes a webhook, which getUpdates conflicts with.
func (t *Telegram) SetWebhook(bot Bot, active bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.botLocked(bot).webhook = active
	t.changed.Broadcast()
}

// announceLocked tells the bots of a message or its edit. No bot gets another bot's messages, but all get those
// of an anonymous administrator.
func (t *Telegram) announceLocked(chat *telegramChat, message *record) {
	if message.From.IsBot && message.SenderChat == nil {
		return
	}
	for _, bot := range chat.bots {
		if !chat.showsTo(bot, message) {
			continue
		}
		kind := "message"
		update := telegramUpdate{Message: message.view(bot)}
		if message.EditDate != 0 {
			kind = "edited_message"
			update = telegramUpdate{Edited: update.Message}
		}
		bot.offer(kind, update)
	}
	t.changed.Broadcast()
}

// offer queues an update if the bot allows its kind.
func (b *telegramBot) offer(kind string, update telegramUpdate) {
	if len(b.allowed) == 0 || slices.Contains(b.allowed, kind) {
		b.lastUpdate++
		update.ID = b.lastUpdate
		b.updates = append(b.updates, update)
	}
}

func (t *Telegram) getWebhookInfo(r telegramRequest) telegramReply {
	info := struct {
		URL     string `json:"url"`
		Pending int    `json:"pending_update_count"`
	}{Pending: len(r.bot.updates)}
	if r.bot.webhook {
		info.URL = "https://webhook.invalid/telegram"
	}
	return telegramReply{Result: encode(info)}
}

// getUpdates confirms the updates before the offset, and waits for others. It releases the lock while it waits.
func (t *Telegram) getUpdates(r telegramRequest) telegramReply {
	bot := r.bot
	if raw := r.Args.Get("allowed_updates"); raw != "" && json.Unmarshal([]byte(raw), &bot.allowed) != nil {
		return t.rejectLocked(r.Call, "can't parse allowed_updates")
	}
	switch offset, _ := strconv.ParseInt(r.Args.Get("offset"), 10, 64); {
	case bot.webhook: // the call is refused, so it confirms nothing
	case offset < 0:
		t.addViolationLocked(r.Call, "a negative offset discards updates")
		bot.updates = bot.updates[max(0, int64(len(bot.updates))+offset):]
	default:
		bot.updates = slices.DeleteFunc(bot.updates, func(u telegramUpdate) bool { return u.ID < offset })
	}
	limit, _ := strconv.Atoi(r.Args.Get("limit"))
	if limit < 1 || limit > maxUpdates {
		limit = maxUpdates
	}
	seconds, _ := strconv.Atoi(r.Args.Get("timeout"))
	ctx, cancel := context.WithTimeout(r.http.Context(), time.Duration(min(seconds, maxPollSeconds))*time.Second)
	defer cancel()
	stopWaking := context.AfterFunc(ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.changed.Broadcast()
	})
	defer stopWaking()

	// A poll whose client left while it was intercepted displaces nobody.
	if r.http.Context().Err() == nil {
		bot.polls++
		bot.waiting++
		defer func() { bot.waiting-- }()
		bot.maxWaiting = max(bot.maxWaiting, bot.waiting)
		t.changed.Broadcast()
	}
	thisPoll := bot.polls
	for {
		switch {
		case bot.revoked:
			return telegramError(http.StatusUnauthorized, "")
		case bot.webhook:
			return telegramError(http.StatusConflict, "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
		case bot.polls != thisPoll:
			return telegramError(http.StatusConflict, "terminated by other getUpdates request; make sure that only one bot instance is running")
		case len(bot.updates) > 0 || ctx.Err() != nil:
			return telegramReply{Result: encode(append([]telegramUpdate{}, bot.updates[:min(limit, len(bot.updates))]...))}
		}
		t.changed.Wait()
	}
}
