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

// inbound converts a click. Each click gets a random key, as Slack sends none twice.
func (c click) inbound() chat.Inbound {
	inbound := inboundOf(c.Channel.ID, false, slackapi.Msg{User: c.User.ID, Timestamp: c.Container.Message, ThreadTimestamp: c.Container.Thread})
	inbound.Key = "slack:click:" + rand.Text()
	inbound.At = time.Now()
	inbound.Button = c.Actions[0].Value
	return inbound
}

// Listen holds one socket. It returns where the library would reconnect by itself, since each gap needs a catch-up.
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
	defer func() {
		cancel()
		<-ended
	}()

	for {
		var received socketmode.Event
		select {
		case <-ended:
			return b.classifySocket(runErr)
		case received = <-socket.Events:
		}
		switch data := received.Data.(type) {
		case *slackapi.ConnectingEvent:
			if data.ConnectionCount > 0 {
				return errors.New("the socket was closed, or fell silent")
			}
		case *slackapi.ConnectionErrorEvent:
			return b.classifySocket(data.ErrorObj)
		case *socketmode.ErrorBadMessage:
			// Slack would go on sending what the library cannot decode.
			received.Request = &socketmode.Request{}
			_ = json.Unmarshal(data.Message, received.Request) // without an id there is nothing to acknowledge
		}
		request := received.Request
		if request == nil {
			continue
		}
		switch {
		case request.Type == socketmode.RequestTypeHello:
			listener.Connected(request.NumConnections > 1)
		case request.EnvelopeID != "":
			if err := deliver(request.Payload, listener); err != nil {
				return err
			}
			if err := socket.AckCtx(ctx, request.EnvelopeID, nil); err != nil {
				return err
			}
		}
	}
}

// deliver passes a payload to the listener if it is a click or a new message.
func deliver(payload json.RawMessage, listener chat.Listener) error {
	var outer struct {
		Event event
		click
	}
	_ = json.Unmarshal(payload, &outer) // a field of an unexpected type does not stop the others from being decoded
	if len(outer.Actions) > 0 {
		return listener.Receive(outer.inbound())
	}
	e := outer.Event
	isMessage := e.Type == "message" || e.Type == "app_mention"
	if !isMessage || e.Edited != nil || !isSpeech(e.Msg) {
		return nil
	}
	return listener.Receive(inboundOf(e.Channel, e.ChannelType == "im", e.Msg))
}
