package telegram

import (
	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
)

var privacyMode = chat.SetupFault{
	Problem: "has privacy mode on, so in a group it hears only commands and replies, not even mentions",
	Remedy: "Switch that off with /setprivacy at @BotFather, and then remove the bot from the group and add it again. " +
		"Or make it an administrator of the group.",
}

// memberChange is an update about what the bot has become in a chat.
type memberChange struct {
	Chat conversation `json:"chat"`
	New  struct {
		Status   models.ChatMemberType `json:"status"`
		IsMember bool                  `json:"is_member"` // only for a restricted one
	} `json:"new_chat_member"`
}

func (c conversation) isGroup() bool {
	return c.Type == models.ChatTypeGroup || c.Type == models.ChatTypeSupergroup
}

// membership returns "" for a status that is not known.
func (c memberChange) membership() chat.Membership {
	switch c.New.Status {
	case models.ChatMemberTypeOwner, models.ChatMemberTypeAdministrator:
		return chat.Administrator
	case models.ChatMemberTypeMember:
		return chat.Member
	case models.ChatMemberTypeLeft, models.ChatMemberTypeBanned:
		return chat.Left
	case models.ChatMemberTypeRestricted:
		if c.New.IsMember {
			return chat.Member
		}
		return chat.Left
	}
	return ""
}

// migration returns the news that a group has become a supergroup. Telegram tells it twice, under the old id and
// under the new one.
func (m *message) migration() (chat.Group, bool) {
	switch {
	case m.MigrateTo != 0:
		return chat.Group{Place: placeOf(m.MigrateTo), FormerChannel: placeOf(m.Chat.ID).Channel}, true
	case m.MigrateFrom != 0:
		return chat.Group{Place: placeOf(m.Chat.ID), FormerChannel: placeOf(m.MigrateFrom).Channel}, true
	}
	return chat.Group{}, false
}
