package slack

import (
	"context"
	"encoding/json"
	"errors"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"pantheon/internal/chat"
)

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

// deliver passes a payload to the listener, unless it is of no concern.
func deliver(payload json.RawMessage, listener chat.Listener) error {
	if inbound, matters := decodePayload(payload); matters {
		return listener.Receive(inbound)
	}
	return nil
}
