package fakechat

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	pingPeriod = time.Second
	maxSockets = 10
)

// retryWaits[n] is the wait for an ack after attempt n. Slack's own waits add up to six minutes.
var retryWaits = [...]time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second}

type slackFrame struct {
	Type           string          `json:"type"`
	Reason         string          `json:"reason,omitempty"`
	NumConnections int             `json:"num_connections,omitempty"`
	Connection     slackApp        `json:"connection_info,omitzero"`
	Envelope       string          `json:"envelope_id,omitempty"`
	Payload        json.RawMessage `json:"payload,omitempty"`
	RetryAttempt   int             `json:"retry_attempt,omitempty"`
	RetryReason    string          `json:"retry_reason,omitempty"`

	last bool // the socket closes after it
}

type socket struct {
	conn   *websocket.Conn
	frames chan slackFrame
	frozen atomic.Bool
}

// delivery is an event on its way. An ack of any of its envelopes ends it.
type delivery struct {
	event       slackEvent
	sent, acked bool
}

// Connected reports whether bot has a socket open.
func (s *Slack) Connected(bot Bot) bool { return s.Sockets(bot) > 0 }

// Sockets counts the open sockets of bot. A frozen one counts until its client closes it.
func (s *Slack) Sockets(bot Bot) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.botLocked(bot).sockets)
}

// Freeze makes the open sockets of bot stop all frames without closing. Until
// it opens another, the events raised for it are lost.
func (s *Slack) Freeze(bot Bot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, socket := range s.botLocked(bot).sockets {
		socket.frozen.Store(true)
	}
}

// Disconnect sends a disconnect frame on the sockets of bot and, unless the
// reason is "warning", closes them.
func (s *Slack) Disconnect(bot Bot, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.botLocked(bot)
	frame := slackFrame{Type: "disconnect", Reason: reason, last: reason != "warning"}
	for _, socket := range b.sockets {
		socket.send(frame)
	}
	if frame.last {
		b.sockets = nil
	}
}

// Unacked counts the events that await an ack. One that reached a socket
// counts until it is acknowledged; one that never did, until its last retry.
func (s *Slack) Unacked() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unacked
}

func (s *Slack) connectionsOpen(r slackRequest) slackReply {
	ticket := s.idLocked("ticket")
	s.tickets[ticket] = r.bot
	return slackReply{URL: "ws" + strings.TrimPrefix(s.origin, "http") + "/link/" + ticket}
}

// redeem returns the bot that a socket's ticket was made for, or nil if it may not connect. A ticket works once.
func (s *Slack) redeem(ticket string) *slackBot {
	s.mu.Lock()
	defer s.mu.Unlock()
	bot := s.tickets[ticket]
	delete(s.tickets, ticket)
	switch {
	case bot == nil:
		s.addViolationLocked(Call{Method: "socket"}, "the URL was used before, or never given out")
	case len(bot.sockets) >= maxSockets:
		s.addViolationLocked(Call{Bot: bot.Name, Method: "socket"}, "too many sockets")
	case !bot.revoked:
		return bot
	}
	return nil
}

func (s *Slack) serveSocket(w http.ResponseWriter, r *http.Request) {
	bot := s.redeem(r.PathValue("ticket"))
	if bot == nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	// slack-go claims the origin api.slack.com.
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	opened := &socket{conn: conn, frames: make(chan slackFrame, 4096)}
	s.mu.Lock()
	bot.sockets = append(bot.sockets, opened)
	opened.send(slackFrame{Type: "hello", NumConnections: len(bot.sockets), Connection: slackApp{App: bot.app}})
	s.mu.Unlock()

	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		if opened.frozen.Load() {
			return nil
		}
		return pong(data)
	})
	go opened.pump(r.Context().Done(), s.closed.Done())
	for {
		_, data, err := conn.ReadMessage()
		if err != nil {
			break
		}
		if !opened.frozen.Load() {
			// An interceptor that holds one ack must not make the next one late.
			go s.acknowledge(bot, data)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	bot.sockets = slices.DeleteFunc(bot.sockets, func(other *socket) bool { return other == opened })
}

// send never blocks: a client that has stopped reading loses frames.
func (k *socket) send(frame slackFrame) {
	select {
	case k.frames <- frame:
	default:
	}
}

// pump writes frames and pings until the reader or the service ends.
func (k *socket) pump(readerDone, serviceDone <-chan struct{}) {
	defer k.conn.Close()
	ping := time.NewTicker(pingPeriod)
	defer ping.Stop()
	for {
		select {
		case frame := <-k.frames:
			if k.write(websocket.TextMessage, encode(frame)) != nil || frame.last {
				return
			}
		case <-ping.C:
			if k.write(websocket.PingMessage, nil) != nil {
				return
			}
		case <-readerDone:
			return
		case <-serviceDone:
			return
		}
	}
}

func (k *socket) write(kind int, data []byte) error {
	if k.frozen.Load() {
		return nil
	}
	_ = k.conn.SetWriteDeadline(time.Now().Add(30 * time.Second))
	return k.conn.WriteMessage(kind, data)
}

func (b *slackBot) liveSocket() *socket {
	return find(b.sockets, func(k *socket) bool { return !k.frozen.Load() })
}

func (s *Slack) deliverLocked(event slackEvent, attempt int) {
	onlyFrozen := len(event.bot.sockets) > 0 && event.bot.liveSocket() == nil
	if s.muted || onlyFrozen {
		return
	}
	s.unacked++
	s.attemptLocked(&delivery{event: event}, attempt)
}

// attemptLocked sends an event if a socket is open, and tries again later unless an ack has come by then.
func (s *Slack) attemptLocked(d *delivery, attempt int) {
	if socket := d.event.bot.liveSocket(); socket != nil {
		frame := slackFrame{Type: "events_api", Envelope: s.idLocked("envelope-"), Payload: encode(d.event), RetryAttempt: attempt}
		if attempt > 0 {
			frame.RetryReason = "timeout"
		}
		d.sent = true
		s.envelopes[frame.Envelope] = d
		socket.send(frame)
	}
	if attempt == len(retryWaits) {
		if !d.sent {
			s.unacked--
		}
		return
	}
	time.AfterFunc(retryWaits[attempt], func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !d.acked && s.closed.Err() == nil {
			s.attemptLocked(d, attempt+1)
		}
	})
}

func (s *Slack) acknowledge(bot *slackBot, data []byte) {
	var frame slackFrame
	err := json.Unmarshal(data, &frame)
	call := Call{Bot: bot.Name, Method: "ack"}
	s.mu.Lock()
	envelope, known := s.envelopes[frame.Envelope]
	if err != nil || !known || envelope.event.bot != bot {
		s.addViolationLocked(call, "no such envelope: "+strconv.Quote(string(data)))
		s.mu.Unlock()
		return
	}
	s.mu.Unlock()

	inner := envelope.event.Event
	call.Args = url.Values{"envelope_id": {frame.Envelope}, "type": {inner.Type}, "channel": {inner.Channel}, "ts": {inner.TS}}
	if s.recordCall(call) != (Fault{}) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !envelope.acked {
		envelope.acked = true
		s.unacked--
	}
}
