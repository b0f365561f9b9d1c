package telegram

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"
)

// message is a message as Telegram sends it, or the external_reply of one, which has the same fields for its content.
// The library's own type is not used, because its decoders give up on a whole message for one odd field.
type message struct {
	ID         int          `json:"message_id"`
	Thread     int          `json:"message_thread_id"`
	InTopic    bool         `json:"is_topic_message"`
	From       models.User  `json:"from"`
	SenderChat conversation `json:"sender_chat"`
	Chat       conversation `json:"chat"`
	Date       int64        `json:"date"`
	EditDate   int64        `json:"edit_date"`
	Album      string       `json:"media_group_id"`

	MigrateTo   int64 `json:"migrate_to_chat_id"`
	MigrateFrom int64 `json:"migrate_from_chat_id"`

	ForwardOrigin *origin         `json:"forward_origin"`
	Origin        origin          `json:"origin"` // only in an external reply
	ReplyTo       json.RawMessage `json:"reply_to_message"`
	ExternalReply json.RawMessage `json:"external_reply"`
	ReplyToStory  struct {
		Chat conversation `json:"chat"`
	} `json:"reply_to_story"`
	Quote struct {
		Text      string                 `json:"text"`
		Entities  []models.MessageEntity `json:"entities"`
		RichTexts json.RawMessage        `json:"rich_texts"`
	} `json:"quote"`

	Text            string                 `json:"text"`
	Entities        []models.MessageEntity `json:"entities"`
	Caption         string                 `json:"caption"`
	CaptionEntities []models.MessageEntity `json:"caption_entities"`
	Rich            json.RawMessage        `json:"rich_message"`

	media
	Checklist models.Checklist `json:"checklist"`
	Contact   models.Contact   `json:"contact"`
	Dice      models.Dice      `json:"dice"`
	Invoice   models.Invoice   `json:"invoice"`
	Poll      poll             `json:"poll"`
	Game      game             `json:"game"`
	PaidMedia struct {
		Items []media `json:"paid_media"`
	} `json:"paid_media"`

	// fields are the names of all its fields that have a value, known or not, in sorted order.
	fields []string
}

// conversation is what Telegram calls a chat.
type conversation struct {
	ID        int64           `json:"id"`
	Type      models.ChatType `json:"type"`
	Title     string          `json:"title"`
	Username  string          `json:"username"`
	FirstName string          `json:"first_name"`
}

// origin says where a message was first written. Which fields are set depends on whether that was by a user, a
// hidden user, a group or a channel.
type origin struct {
	Date       int64        `json:"date"`
	User       models.User  `json:"sender_user"`
	HiddenName string       `json:"sender_user_name"`
	Group      conversation `json:"sender_chat"`
	Channel    conversation `json:"chat"`
	PostID     int          `json:"message_id"`
	Signature  string       `json:"author_signature"`
}

// media is what can be attached to a message, to a poll or one of its options, or be paid for.
type media struct {
	Photo     []attachment `json:"photo"`
	Document  attachment   `json:"document"`
	Animation attachment   `json:"animation"`
	Audio     attachment   `json:"audio"`
	Video     attachment   `json:"video"`
	VideoNote attachment   `json:"video_note"`
	Voice     attachment   `json:"voice"`
	LivePhoto struct {
		attachment
		Photo []attachment `json:"photo"`
	} `json:"live_photo"`
	Sticker struct {
		attachment
		Emoji string `json:"emoji"`
	} `json:"sticker"`
	Location models.Location `json:"location"`
	Venue    models.Venue    `json:"venue"`
}

// attachment is a file of any kind, or one size of a photo.
type attachment struct {
	Ref    string `json:"file_id"`
	ID     string `json:"file_unique_id"`
	Name   string `json:"file_name"`
	Type   string `json:"mime_type"`
	Size   int64  `json:"file_size"`
	Width  int64  `json:"width"`
	Height int64  `json:"height"`
}

type poll struct {
	Question         string                 `json:"question"`
	QuestionEntities []models.MessageEntity `json:"question_entities"`
	Options          []struct {
		Text     string                 `json:"text"`
		Entities []models.MessageEntity `json:"text_entities"`
		Votes    int                    `json:"voter_count"`
		Media    media                  `json:"media"`
	} `json:"options"`
	Description         string                 `json:"description"`
	DescriptionEntities []models.MessageEntity `json:"description_entities"`
	Explanation         string                 `json:"explanation"`
	ExplanationEntities []models.MessageEntity `json:"explanation_entities"`
	Media               media                  `json:"media"`
	ExplanationMedia    media                  `json:"explanation_media"`
}

type game struct {
	media
	Title       string                 `json:"title"`
	Description string                 `json:"description"`
	Text        string                 `json:"text"`
	Entities    []models.MessageEntity `json:"text_entities"`
}

// lenient decodes as much of raw as fits T. The standard decoder passes over a field of the wrong type and goes on,
// as long as no type within T has a decoder of its own that fails.
func lenient[T any](raw json.RawMessage) T {
	var value T
	_ = json.Unmarshal(raw, &value)
	return value
}

// decode reads a message, and leaves out only those fields that it cannot read.
func decode(raw json.RawMessage) *message {
	m := lenient[message](raw)
	values := lenient[map[string]json.RawMessage](raw)
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool {
		return string(value) == "null" || string(value) == "false"
	})
	m.fields = slices.Sorted(maps.Keys(values))
	return &m
}

func (m *message) has(field string) bool { return slices.Contains(m.fields, field) }

// isService reports whether Telegram wrote the message itself, to tell of something that has happened.
func (m *message) isService() bool { return slices.ContainsFunc(serviceFields, m.has) }

// serviceFields are the fields that make a message a service message.
var serviceFields = strings.Fields(`
	new_chat_members new_chat_member new_chat_participant left_chat_member left_chat_participant
	new_chat_title new_chat_photo delete_chat_photo chat_background_set chat_owner_left chat_owner_changed
	group_chat_created supergroup_chat_created channel_chat_created migrate_to_chat_id migrate_from_chat_id
	message_auto_delete_timer_changed pinned_message proximity_alert_triggered boost_added
	successful_payment refunded_payment gift unique_gift gift_upgrade_sent ton_wallet_transfer
	users_shared user_shared chat_shared connected_website write_access_allowed passport_data web_app_data
	checklist_tasks_done checklist_tasks_added poll_option_added poll_option_deleted
	direct_message_price_changed paid_message_price_changed paid_messages_waived
	forum_topic_created forum_topic_edited forum_topic_closed forum_topic_reopened
	general_forum_topic_hidden general_forum_topic_unhidden giveaway_created giveaway_completed
	community_chat_added community_chat_joined community_chat_removed managed_bot_created
	suggested_post_approved suggested_post_approval_failed suggested_post_declined suggested_post_paid
	suggested_post_refunded video_chat_scheduled video_chat_started video_chat_ended video_chat_participants_invited
	voice_chat_scheduled voice_chat_started voice_chat_ended voice_chat_participants_invited`)

// metadataFields are the fields that say something about a message, and are not its content.
var metadataFields = strings.Fields(`
	message_id ephemeral_message_id message_thread_id is_topic_message direct_messages_topic chat date edit_date
	from sender_chat sender_boost_count sender_business_bot sender_tag author_signature receiver_user via_bot
	business_connection_id guest_bot_caller_user guest_bot_caller_chat guest_query_id
	origin forward_origin is_automatic_forward forward_from forward_from_chat forward_from_message_id
	forward_signature forward_sender_name forward_date
	reply_to_message external_reply quote reply_to_story reply_to_checklist_task_id reply_to_poll_option_id
	has_protected_content is_from_offline is_paid_post paid_star_count suggested_post_info media_group_id effect_id
	entities caption_entities show_caption_above_media has_media_spoiler link_preview_options reply_markup`)
