package slack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"pantheon/internal/chat"
)

// event is the part of an Events API payload that matters. The library's own types differ for each kind of event.
type event struct {
	slackapi.Msg
	ChannelType string          `json:"channel_type"`
	Blocks      json.RawMessage `json:"blocks"` // left undecoded, so that a new kind of block cannot lose a message
}

// click is the part of an interactive payload that matters.
type click struct {
	User, Channel struct{ ID string }
	Container     struct {
		Message string `json:"message_ts"`
		Thread  string `json:"thread_ts"`
	}
	Actions []struct{ Value string }
}

// heard gives each click a key of its own, as Slack sends none twice.
func (c click) heard() chat.Inbound {
	heard := heardOf(c.Channel.ID, false, slackapi.Msg{User: c.User.ID, Timestamp: c.Container.Message, ThreadTimestamp: c.Container.Thread})
	heard.Key, heard.At, heard.Button = "slack:click:"+rand.Text(), time.Now(), c.Actions[0].Value
	return heard
}

// Listen ends where the library would connect again by itself, since each gap needs a catch-up.
func (b *Bot) Listen(ctx context.Context, listener chat.Listener) error {
	if err := b.checkAppToken(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	socket := socketmode.New(b.api, socketmode.OptionPingInterval(b.PingLimit))
	var runErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runErr = socket.RunContext(ctx)
	}()
	defer func() { cancel(); <-ended }()

	for {
		var received socketmode.Event
		select {
		case <-ended:
			return b.socketTrouble(runErr)
		case received = <-socket.Events:
		}
		switch data := received.Data.(type) {
		case *slackapi.ConnectingEvent:
			if data.ConnectionCount > 0 {
				return errors.New("the socket was closed, or fell silent")
			}
		case *slackapi.ConnectionErrorEvent:
			return b.socketTrouble(data.ErrorObj)
		case *socketmode.ErrorBadMessage:
			// Slack would go on sending what the library cannot decode.
			received.Request = &socketmode.Request{}
			_ = json.Unmarshal(data.Message, received.Request) // without an id there is nothing to acknowledge
		}
		switch request := received.Request; {
		case request == nil:
		case request.Type == socketmode.RequestTypeHello:
			listener.Connected(request.NumConnections > 1)
		case request.EnvelopeID != "":
			if err := hand(request.Payload, listener); err != nil {
				return err
			}
			if err := socket.AckCtx(ctx, request.EnvelopeID, nil); err != nil {
				return err
			}
		}
	}
}

func hand(payload json.RawMessage, listener chat.Listener) error {
	var outer struct {
		Event event
		click
	}
	_ = json.Unmarshal(payload, &outer) // a field of a strange type leaves the others good
	if len(outer.Actions) > 0 {
		return listener.Receive(outer.heard())
	}
	e := outer.Event
	if e.Type != "message" && e.Type != "app_mention" || e.Edited != nil || !isSpeech(e.Msg) {
		return nil
	}
	return listener.Receive(heardOf(e.Channel, e.ChannelType == "im", e.Msg))
}
