package fakechat

import (
	"cmp"
	"encoding/json"
	"errors"
	"unicode/utf8"
)

const (
	maxButtons     = 25
	maxButtonLabel = 75
	maxActionID    = 255
	maxButtonValue = 2000
)

// slackButton is a button as a click reports it.
type slackButton struct {
	Type     string `json:"type"`
	BlockID  string `json:"block_id"`
	ActionID string `json:"action_id"`
	Value    string `json:"value"`
	Label    struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"text"`
}

type slackRef struct {
	ID string `json:"id"`
}

type slackClick struct {
	Type      string         `json:"type"`
	App       string         `json:"api_app_id"`
	Team      slackRef       `json:"team"`
	User      slackRef       `json:"user"`
	Channel   slackRef       `json:"channel"`
	Container slackContainer `json:"container"`
	Message   *slackMessage  `json:"message"`
	Actions   []*slackButton `json:"actions"`
}

type slackContainer struct {
	Type    string `json:"type"`
	Channel string `json:"channel_id"`
	TS      string `json:"message_ts"`
	Thread  string `json:"thread_ts,omitempty"`
}

func (r *slackShown) actions(b block) error {
	if len(b.Elements) == 0 || len(b.Elements) > maxButtons {
		return errors.New("an actions block has 1 to 25 buttons")
	}
	fits := func(text string, limit int) bool { return text != "" && utf8.RuneCountInString(text) <= limit }
	for _, e := range b.Elements {
		button := &slackButton{Type: e.Type, BlockID: cmp.Or(b.BlockID, "auto"), ActionID: e.ActionID, Value: e.Value}
		switch style := string(e.Style); {
		case e.Type != "button":
			return errors.New("an actions block holds only buttons")
		case json.Unmarshal(e.Text, &button.Label) != nil || button.Label.Type != "plain_text" || !fits(button.Label.Text, maxButtonLabel):
			return errors.New("a button's label is plain_text of 1 to 75 characters")
		case !fits(e.ActionID, maxActionID) || find(r.buttons, func(o *slackButton) bool { return o.ActionID == e.ActionID }) != nil:
			return errors.New("a button needs an action_id of its own, of at most 255 characters")
		case !fits(e.Value, maxButtonValue):
			return errors.New("a button's value has 1 to 2,000 characters")
		case style != "" && style != `"primary"` && style != `"danger"`:
			return errors.New("a button's style is primary or danger")
		}
		r.buttons = append(r.buttons, button)
	}
	return nil
}

// Click presses a button that post has or once had. Slack never retries a
// click, so it is lost unless a socket is open.
func (s *Slack) Click(user string, post Post, label string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := s.mustMessageLocked(post.Channel, post.ID)
	bot := s.botOfUserLocked(message.User)
	button := must(find(message.buttons, func(b *slackButton) bool { return b.Label.Text == label }), label)
	click := slackClick{
		Type: "block_actions", App: bot.app, Team: slackRef{slackTeam},
		User: slackRef{must(s.users[user], user).ID}, Channel: slackRef{post.Channel},
		Container: slackContainer{Type: "message", Channel: post.Channel, TS: post.ID, Thread: message.ThreadTS},
		Message:   message, Actions: []*slackButton{button},
	}
	socket := bot.liveSocket()
	if s.muted || socket == nil {
		return
	}
	frame := slackFrame{Type: "interactive", Envelope: s.idLocked("envelope-"), Payload: encode(click)}
	s.envelopes[frame.Envelope] = &delivery{event: slackEvent{bot: bot, Event: slackMessage{Type: click.Type, Channel: post.Channel, TS: post.ID}}}
	s.unacked++
	socket.send(frame)
}
