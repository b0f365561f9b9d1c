package switchboard

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/progress"
)

// clockRounds is how many intervals pass before an edit that changes only the time. Edits count towards a chat's rate limit.
const clockRounds = 3

// progressPost is one progress message, from before it is posted until it has been removed.
type progressPost struct {
	sb      *Switchboard
	key     progressKey
	work    atomic.Pointer[progress.Work] // the work's latest state; nil until follow is called
	changed wakeup
	ended   chan struct{}
	end     func()

	// Only run's goroutine uses the rest.
	record         store.ProgressPost
	headline, body string // as the chat shows them
	shownAt        time.Time
}

func newProgressPost(sb *Switchboard, record store.ProgressPost) *progressPost {
	p := &progressPost{
		sb:      sb,
		key:     progressKey{record.Message, record.AfterAnswer},
		changed: newWakeup(),
		ended:   make(chan struct{}),
		record:  record,
	}
	p.end = sync.OnceFunc(func() { close(p.ended) })
	return p
}

func (p *progressPost) follow(work progress.Work) {
	p.work.Store(&work)
	p.changed.notify()
}

func (p *progressPost) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// run shows the message until it is ended, and then removes it. If ctx ends first, the record stays for the next watchdog.
func (p *progressPost) run(ctx context.Context) {
	p.keepShowing(ctx)
	select {
	case <-p.ended:
		p.keepRemoving(ctx)
	case <-ctx.Done():
	}
}

// keepShowing keeps the message up to date until it is ended or ctx ends. It returns early if the service refuses a
// call, as it does when a person has deleted the message.
func (p *progressPost) keepShowing(ctx context.Context) {
	timing := p.sb.Timing
	for failures := 0; ; {
		select {
		case <-p.changed:
		case <-p.ended:
			return
		case <-ctx.Done():
			return
		}
		wait := timing.ProgressEvery
		if err := p.show(ctx); err == nil {
			failures = 0
		} else if failure := chat.ErrorOf(err); failure.Kind == chat.Refused {
			p.sb.Log.Info("a progress message is no longer shown", "persona", p.record.Persona, "why", failure)
			return
		} else {
			failures++
			wait = max(wait, timing.backoff(failures, failure))
		}
		wakeup(p.ended).await(ctx, wait)
	}
}

// show posts or edits the message, if it has anything new to say.
func (p *progressPost) show(ctx context.Context) error {
	conn := p.conn()
	if conn == nil || p.hasEnded() {
		return nil
	}
	work := p.work.Load()
	known, err := p.sb.people(ctx, conn.service)
	if err != nil {
		return err
	}
	headline := work.Headline(time.Now())
	body := work.Body(known.role(work.Asker), p.sb.Turns.Remark(work.Persona, work.ID))
	isClockDue := headline != p.headline && time.Since(p.shownAt) >= clockRounds*p.sb.Timing.ProgressEvery
	if body == p.body && !isClockDue {
		return nil
	}
	content := p.record.Progress
	content.Text = headline + "\n" + body
	if work.CanStop() && !conn.settings.SendOnly { // the watchdog gets no button presses from a send-only bot
		content.Buttons = []approval.Button{stopButton(p.record)}
	}
	if err := p.send(ctx, conn, content); err != nil {
		return err
	}
	p.headline = headline
	p.body = body
	p.shownAt = time.Now()
	return nil
}

// send records a new message before it is posted, so that no crash can hide it.
func (p *progressPost) send(ctx context.Context, conn *botConn, content chat.Progress) error {
	if content.ChatID != "" {
		_, err := conn.bot.ShowProgress(ctx, content)
		return err
	}
	if err := p.sb.Store.PutProgressPost(ctx, p.record); err != nil {
		return err
	}
	call, cancel := outliving(ctx)
	defer cancel()
	posted, err := conn.bot.ShowProgress(call, content)
	if err != nil {
		p.record.Unsure = p.record.Unsure || chat.ErrorOf(err).Kind == chat.MaybeSent
		return err
	}
	p.record.Place = posted.Place
	p.record.ChatID = posted.ChatID
	return p.sb.Store.PutProgressPost(ctx, p.record)
}

// keepRemoving tries until the message and its record are gone, or ctx ends.
func (p *progressPost) keepRemoving(ctx context.Context) {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := p.remove(ctx)
		if err == nil {
			return
		}
		pause(ctx, p.sb.Timing.backoff(failures, chat.ErrorOf(err)))
	}
}

var errNotIdentified = &chat.Error{Kind: chat.Retryable, Text: "the bot has not been identified yet"}

// remove gives up on a message that the service will never remove, or whose bot is no longer configured.
func (p *progressPost) remove(ctx context.Context) error {
	settings, _ := p.sb.config.Load().Persona(p.record.Persona) // a removed persona gives the zero value, which has no bot
	if conn := p.conn(); conn != nil {
		if err := conn.bot.RemoveProgress(ctx, p.record.Progress); err != nil && chat.ErrorOf(err).Kind != chat.Refused {
			return err
		}
	} else if bot, _ := settings.Bot(p.record.Place.Service); !bot.Absent() {
		return errNotIdentified
	}
	return p.sb.Store.DeleteProgressPost(ctx, p.record)
}

// conn returns the message's bot, or nil while that cannot post.
func (p *progressPost) conn() *botConn {
	conn := p.sb.connOf(p.record.Persona, p.record.Place.Service)
	if conn == nil || conn.whoAmI().User == "" {
		return nil
	}
	return conn
}
