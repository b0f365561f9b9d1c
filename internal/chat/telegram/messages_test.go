package telegram

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/chat"
)

// inGroup returns a person's message in a basic group, with these fields.
func inGroup(fields string) *message {
	return decode(json.RawMessage(`{"message_id":7,"date":1000,"chat":{"id":-5,"type":"group","title":"Home"},` +
		`"from":{"id":42,"first_name":"Owner"},` + fields + `}`))
}

// converted converts a person's message that has these fields.
func converted(t require.TestingT, fields string) chat.Inbound {
	inbound, isMessage := new(Bot).inboundOf(inGroup(fields))
	require.True(t, isMessage, fields)
	return inbound
}

func entity(kind string, offset, length int) string {
	return fmt.Sprintf(`{"type":%q,"offset":%d,"length":%d,"url":""}`, kind, offset, length)
}

// typed returns the fields of a message with a text and its entities.
func typed(text string, entities string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`"text":%s,"entities":[%s]`, quoted, entities)
}

func TestEntitiesBecomeMarkdown(t *testing.T) {
	for name, c := range map[string]struct{ text, entities, want string }{
		"a hidden link":          {"😀 see this", `{"type":"text_link","offset":7,"length":4,"url":"https://a.example"}`, "😀 see this (https://a.example)"},
		"struck words":           {"pay 900 90", entity("strikethrough", 4, 4), "pay ~~900~~ 90"},
		"bold words":             {"very much", entity("bold", 0, 4), "very much"},
		"code with a backtick":   {"run a`b", entity("code", 4, 3), "run `` a`b ``"},
		"a code block":           {"see\n  x := 1\nok", `{"type":"pre","offset":4,"length":8,"language":"go"}`, "see\n```go\n  x := 1\n```\nok"},
		"a fence in a block":     {"a ``` b", entity("pre", 0, 7), "````\na ``` b\n````"},
		"a quotation":            {"one\ntwo\nmine", entity("blockquote", 0, 7), "> one\n> two\n\nmine"},
		"code in a quotation":    {"a\nb", entity("expandable_blockquote", 0, 3) + "," + entity("pre", 2, 1), "> a\n> ```\n> b\n> ```"},
		"a leading mention":      {"@pm_bot ls -l", entity("code", 0, 13), "@pm_bot `ls -l`"},
		"a copied command":       {"!restart pm", entity("code", 0, 11), "!restart pm"},
		"a name and a block":     {"!pm fix\nx()", entity("pre", 8, 3), "!pm fix\n```\nx()\n```"},
		"a path, not a command":  {"/etc/hosts is gone", entity("code", 0, 10), "`/etc/hosts` is gone"},
		"entities out of bounds": {"abc", entity("code", 2, 2) + "," + entity("code", -1, 2) + "," + entity("code", 1<<62, 1<<62), "abc"},
	} {
		assert.Equal(t, c.want, converted(t, typed(c.text, c.entities)).Text, name)
	}
}

func TestEachKindOfMessageIsRead(t *testing.T) {
	const clip = `{"file_id":"r","file_unique_id":"u","file_name":"cat.mp4","mime_type":"video/mp4","file_size":9}`
	const sizes = `[{"file_id":"s","file_unique_id":"s","width":1,"height":1},{"file_id":"r","file_unique_id":"u","width":9,"height":9}]`
	clipFile := []chat.File{{Ref: "r", ID: "u", Name: "cat.mp4", Type: "video/mp4", Size: 9}}
	photoFile := []chat.File{{Ref: "r", ID: "u", Name: "photo-u.jpg", Type: "image/jpeg"}}
	for _, c := range []struct {
		fields, text, unreadable string
		files                    []chat.File
	}{
		{fields: `"location":{"latitude":1.5,"longitude":2}`, text: "(a location) 1.5, 2"},
		{
			fields: `"location":{"latitude":1.5,"longitude":2},"venue":{"title":"Cafe","address":"1 Main St","location":{"latitude":1.5,"longitude":2}}`,
			text:   "(a venue) Cafe, 1 Main St, at 1.5, 2",
		},
		{fields: `"contact":{"first_name":"Front","last_name":"Desk","phone_number":"+1555"}`, text: "(a contact) Front Desk, +1555"},
		{fields: `"poll":{"question":"When?","options":[{"text":"Now","voter_count":2},{"text":"Later"}]}`, text: "(a poll) When?\n- Now (votes: 2)\n- Later"},
		{fields: `"checklist":{"title":"Shop","tasks":[{"text":"milk","completion_date":5},{"text":"tea"}]}`, text: "(a checklist) Shop\n- [x] milk\n- [ ] tea"},
		{fields: `"dice":{"emoji":"🎲","value":4}`, text: "(a throw) 🎲 4"},
		{fields: `"sticker":{"file_id":"r","emoji":"👍"}`, text: "(a sticker) 👍"},
		{fields: `"invoice":{"title":"Rent","description":"May"}`, text: "(an invoice) Rent\n\nMay"},
		{fields: `"game":{"title":"Chess","description":"Play","photo":` + sizes + `}`, text: "(a game) Chess\n\nPlay", files: photoFile},
		{fields: `"animation":` + clip + `,"document":` + clip, files: clipFile},
		{fields: `"photo":` + sizes + `,"caption":"run ls","caption_entities":[` + entity("code", 4, 2) + `]`, text: "run `ls`", files: photoFile},
		{fields: `"photo":` + sizes + `,"live_photo":{"file_id":"v","file_unique_id":"v"}`, files: photoFile},
		{fields: `"paid_media":{"paid_media":[{"type":"video","video":` + clip + `}]}`, files: clipFile},
		{fields: `"paid_media":{"paid_media":[{"type":"preview"}]},"caption":"look"`, text: "look", unreadable: "paid media"},
		{fields: `"story":{"id":1}`, unreadable: "a story"},
		{fields: `"hologram":{"depth":3},"effect_id":"1"`, unreadable: `a message of the kind "hologram"`},
		{fields: `"hologram":{},"caption":"look"`, text: "look", unreadable: `a message of the kind "hologram"`},
		{fields: `"a\"\n</b> @all":1`, unreadable: `a message of the kind "a_b_all"`},
		{fields: `"rich_message":{"blocks":[]}`, unreadable: `a message of the kind "rich_message"`},
		{fields: `"has_protected_content":true`, unreadable: "a message of an unknown kind"},
		{fields: `"text":"hi","mood":{"kind":"sunny"}`, text: "hi"},
		{fields: `"caption":"hi","video":` + clip + `,"mood":1`, text: "hi", files: clipFile},
		{fields: `"entities":7,"poll":"odd","venue":[],"media_group_id":{},"pinned_message":null,"text":"hi"`, text: "hi"},
	} {
		inbound := converted(t, c.fields)
		assert.Equal(t, c.text, inbound.Text, c.fields)
		assert.Equal(t, c.files, inbound.Files, c.fields)
		assert.Equal(t, c.unreadable, inbound.Unreadable, c.fields)
	}
}

func TestServiceMessagesAreNoMessages(t *testing.T) {
	for _, fields := range []string{`"new_chat_members":[{"id":1}]`, `"pinned_message":{"text":"hi"}`, `"forum_topic_closed":{}`, `"group_chat_created":true`} {
		_, isMessage := new(Bot).inboundOf(inGroup(fields))
		assert.False(t, isMessage, fields)
	}
}

func TestMentionsAndTheAddressee(t *testing.T) {
	const person = `{"type":"text_mention","offset":0,"length":3,"user":{"id":9}}`
	for _, c := range []struct {
		fields, addressee string
		mentions          []string
	}{
		{typed("@PM_bot hi", entity("mention", 0, 7)), "pm_bot", []string{"pm_bot"}},
		{typed("ask @pm_bot", entity("mention", 4, 7)), "", []string{"pm_bot"}},
		{typed("/go@pm_bot", entity("bot_command", 0, 10)), "pm_bot", []string{"pm_bot"}},
		{typed("Ops ask @pm_bot", person+","+entity("mention", 8, 7)), "9", []string{"9", "pm_bot"}},
		{rich(`{"type":"paragraph","text":[{"type":"bold","text":{"type":"mention","text":"@PM_bot","username":"PM_bot"}}," hi"]}`), "pm_bot", []string{"pm_bot"}},
		{rich(`{"type":"paragraph","text":"hi"},{"type":"paragraph","text":{"type":"text_mention","text":"Ops","user":{"id":9}}}`), "", []string{"9"}},
	} {
		inbound := converted(t, c.fields)
		assert.Equal(t, c.mentions, inbound.Mentions, c.fields)
		assert.Equal(t, c.addressee, inbound.Addressee, c.fields)
	}
}

func TestAForwardIsNotTheSendersWords(t *testing.T) {
	for from, want := range map[string]chat.Inbound{
		`"type":"user","sender_user":{"id":9,"first_name":"Landlord"}`:                   {User: "9", UserName: "Landlord"},
		`"type":"hidden_user","sender_user_name":"Tenant"`:                               {UserName: "Tenant"},
		`"type":"chat","sender_chat":{"id":-8,"title":"Club"},"author_signature":"host"`: {UserName: "Club (host)"},
		`"type":"channel","chat":{"title":"News","username":"news"},"message_id":3`:      {UserName: "News", Link: "https://t.me/news/3"},
		`"type":"satellite"`: {},
	} {
		inbound := converted(t, `"forward_origin":{`+from+`},"caption":"@pm_bot pay","caption_entities":[`+entity("mention", 0, 7)+`],`+
			`"document":{"file_id":"r","file_unique_id":"u","file_name":"bill.pdf"}`)
		want.Text = "@pm_bot pay"
		want.Files = []chat.File{{Ref: "r", ID: "u", Name: "bill.pdf"}}
		assert.Equal(t, []chat.Inbound{want}, inbound.Forwarded, from)
		assert.Empty(t, inbound.Text+inbound.Addressee, from)
		assert.Empty(t, inbound.Mentions, from)
		assert.Empty(t, inbound.Files, from)
	}
}

func TestAReplyBringsWhatItPointsAt(t *testing.T) {
	reply := func(fields string) chat.Inbound { return converted(t, `"text":"why?",`+fields) }

	post := reply(`"quote":{"text":"full"},"reply_to_message":{"message_id":3,"sender_chat":{"id":-9,"title":"Alerts"},` +
		rich(`{"type":"paragraph","text":"disk full"}`) + `,"reply_to_message":{"text":"deeper"}}`)
	require.NotNil(t, post.Quoted)
	assert.Equal(t, "disk full", post.Quoted.Text)
	assert.Equal(t, "Alerts", post.Quoted.UserName)
	assert.True(t, post.Quoted.FromBot)
	assert.Nil(t, post.Quoted.Quoted)
	assert.Equal(t, "full", post.Excerpt)

	forward := reply(`"reply_to_message":{"forward_origin":{"sender_user_name":"Tenant"},"text":"leak"}`)
	assert.Equal(t, []chat.Inbound{{UserName: "Tenant", Text: "leak"}}, forward.Quoted.Forwarded)

	external := reply(`"quote":{"rich_texts":[{"type":"code","text":"ls"}]},` +
		`"external_reply":{"origin":{"date":5,"sender_user_name":"Tenant"},"voice":{"file_id":"r","file_unique_id":"u"}}`)
	voice := chat.File{Ref: "r", ID: "u", Name: "voice.ogg", Type: "audio/ogg", Voice: true}
	assert.Equal(t, &chat.Inbound{UserName: "Tenant", At: time.Unix(5, 0), Files: []chat.File{voice}}, external.Quoted)
	assert.Equal(t, "`ls`", external.Excerpt)

	assert.Equal(t, "a story", reply(`"reply_to_story":{"id":1}`).Quoted.Unreadable)
	assert.Nil(t, reply(`"reply_to_message":{"from":{"id":1},"forum_topic_created":{"name":"Plans"}}`).Quoted)
}

// These keys are stored, so their form must not change. Different messages of one sender in one second need different keys.
func TestKeysInABasicGroup(t *testing.T) {
	keyOf := func(content string) string {
		return fmt.Sprintf("telegram:-5:42:1000:%.8x", sha256.Sum256([]byte(content)))
	}
	link := `{"type":"text_link","offset":0,"length":3,"url":"https://a.example"}`
	assert.Equal(t, keyOf("run (https://a.example) ls"), converted(t, typed("run ls", link+","+entity("code", 4, 2))).Key)
	assert.Equal(t, keyOf("seea.txt3"), converted(t, `"caption":"see","document":{"file_id":"r","file_name":"a.txt","file_size":3}`).Key)
	assert.Equal(t, keyOf("voice.ogg3"), converted(t, `"voice":{"file_id":"r","file_size":3}`).Key)

	keys := map[string]bool{}
	for _, fields := range []string{
		`"text":"yes"`,
		`"text":"yes","forward_origin":{"date":1,"sender_user":{"id":1}}`,
		`"text":"yes","forward_origin":{"date":1,"sender_user":{"id":2}}`,
		`"text":"yes","forward_origin":{"date":2,"sender_user":{"id":2}}`,
		`"text":"no","forward_origin":{"date":2,"sender_user":{"id":2}}`,
		`"voice":{"file_id":"a","file_unique_id":"a"},"forward_origin":{"date":2}`,
		`"voice":{"file_id":"b","file_unique_id":"b"},"forward_origin":{"date":2}`,
	} {
		key := converted(t, fields).Key
		assert.False(t, keys[key], fields)
		keys[key] = true
	}
}
