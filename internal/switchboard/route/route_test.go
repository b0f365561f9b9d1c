package route

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/unicode/norm"
)

func TestTheFirstMatchingRuleChooses(t *testing.T) {
	personas := []Persona{
		{Name: "pm", DisplayName: "기획자", Handle: "U1"},
		{Name: "cto", DisplayName: "PM Helper", Handle: "U2"},
		{Name: "ops", DisplayName: "ops"},
	}
	everything := Message{Mentions: []string{"U2"}, DirectTo: "cto", ThreadOwner: "cto", Routed: true}
	with := func(text string) Message {
		m := everything
		m.Text = text
		return m
	}
	for name, test := range map[string]struct {
		message Message
		want    Choice
	}{
		"prefix":               {with("!PM: plan\n  this"), Choice{Rule: Prefix, To: []string{"pm"}, Text: "plan\n  this"}},
		"display name":         {with(" ！" + norm.NFD.String("기획자") + " 안녕"), Choice{Rule: Prefix, To: []string{"pm"}, Text: "안녕"}},
		"longest name":         {with("!pm helper hi"), Choice{Rule: Prefix, To: []string{"cto"}, Text: "hi"}},
		"prefix alone":         {with("!pm"), Choice{Rule: Prefix, To: []string{"pm"}, Text: "!pm"}},
		"prefix with no bot":   {with("!ops hi"), Choice{Rule: Prefix, To: []string{"ops"}, Text: "hi"}},
		"part of a word":       {with("!pmx hi"), Choice{Rule: Mention, To: []string{"cto"}, Text: "!pmx hi"}},
		"each mention once":    {Message{Mentions: []string{"U2", "U9", "U1", "U2"}, DirectTo: "pm"}, Choice{Rule: Mention, To: []string{"cto", "pm"}}},
		"direct":               {Message{Mentions: []string{"U9"}, DirectTo: "pm", ThreadOwner: "cto"}, Choice{Rule: Direct, To: []string{"pm"}}},
		"thread":               {Message{ThreadOwner: "cto", Routed: true}, Choice{Rule: Thread, To: []string{"cto"}}},
		"owner without a bot":  {Message{ThreadOwner: "ops", Routed: true}, Choice{Rule: Router}},
		"for a colleague":      {Message{Mentions: []string{"U9"}, Addressee: "U9", ThreadOwner: "cto", Routed: true}, Choice{Rule: Nobody}},
		"reply to a colleague": {Message{RepliesToOther: true, ThreadOwner: "cto"}, Choice{Rule: Nobody}},
		"about a colleague":    {Message{Mentions: []string{"U9"}, ThreadOwner: "cto"}, Choice{Rule: Thread, To: []string{"cto"}, MayBeForOthers: true}},
		"for both":             {Message{Mentions: []string{"U9", "U1"}, Addressee: "U9"}, Choice{Rule: Mention, To: []string{"pm"}}},
		"nobody":               {Message{Text: "hi !pm"}, Choice{Rule: Nobody}},
	} {
		assert.Equal(t, test.want, Choose(test.message, personas), name)
	}

	for i := range personas {
		personas[i].Overhears = true
	}
	assert.Equal(t, Choice{Rule: Overheard, To: []string{"pm", "cto"}}, Choose(Message{Routed: true}, personas))
	assert.Equal(t, Thread, Choose(Message{ThreadOwner: "pm"}, personas).Rule)
}
