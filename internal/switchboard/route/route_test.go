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
	with := func(text string) Message { m := everything; m.Text = text; return m }
	for name, test := range map[string]struct {
		message Message
		want    Choice
	}{
		"prefix":              {with("!PM: plan\n  this"), Choice{Prefix, []string{"pm"}, "plan\n  this"}},
		"display name":        {with(" ！" + norm.NFD.String("기획자") + " 안녕"), Choice{Prefix, []string{"pm"}, "안녕"}},
		"longest name":        {with("!pm helper hi"), Choice{Prefix, []string{"cto"}, "hi"}},
		"prefix alone":        {with("!pm"), Choice{Prefix, []string{"pm"}, "!pm"}},
		"prefix with no bot":  {with("!ops hi"), Choice{Prefix, []string{"ops"}, "hi"}},
		"part of a word":      {with("!pmx hi"), Choice{Mention, []string{"cto"}, "!pmx hi"}},
		"each mention once":   {Message{Mentions: []string{"U2", "U9", "U1", "U2"}, DirectTo: "pm"}, Choice{Mention, []string{"cto", "pm"}, ""}},
		"direct":              {Message{Mentions: []string{"U9"}, DirectTo: "pm", ThreadOwner: "cto"}, Choice{Direct, []string{"pm"}, ""}},
		"thread":              {Message{ThreadOwner: "cto", Routed: true}, Choice{Thread, []string{"cto"}, ""}},
		"owner without a bot": {Message{ThreadOwner: "ops", Routed: true}, Choice{Rule: Router}},
		"nobody":              {Message{Text: "hi !pm"}, Choice{Rule: Nobody}},
	} {
		assert.Equal(t, test.want, Choose(test.message, personas), name)
	}

	for i := range personas {
		personas[i].Overhears = true
	}
	assert.Equal(t, Choice{Overheard, []string{"pm", "cto"}, ""}, Choose(Message{Routed: true}, personas))
	assert.Equal(t, Thread, Choose(Message{ThreadOwner: "pm"}, personas).Rule)
}
