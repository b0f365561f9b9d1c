package switchboard

import (
	"context"
	"fmt"
	"time"

	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/place"
	"pantheon/internal/store"
)

const (
	// idle is a pause that a bell is meant to end.
	idle = 5 * time.Second
	// finishLimit lets a post that is under way end before a shutdown, so that its fate is known.
	finishLimit = 2 * time.Second
)

// setback is the failures in a row in one channel.
type setback struct {
	failures int
	until    time.Time
}

// keepPosting keeps each channel's order, and lets no channel hold up another.
func (l *line) keepPosting(ctx context.Context) {
	setbacks := map[string]setback{}
	for ctx.Err() == nil {
		wait := idle
		heads, err := l.board.Store.Unsaid(ctx)
		if err != nil {
			wait = l.board.Timing.MaxBackoff // the switchboard's own round warns of it
		}
		for _, saying := range heads {
			channel := saying.Place.Channel
			if saying.Persona != l.persona || saying.Place.Service != l.service || ctx.Err() != nil {
				continue
			}
			if rest := time.Until(setbacks[channel].until); rest > 0 {
				wait = min(wait, rest)
				continue
			}
			wait = 0
			err := l.postPart(ctx, saying)
			if err == nil {
				if delete(setbacks, channel); len(setbacks) == 0 {
					l.warn("posting", "")
				}
				continue
			}
			trouble, failures := chat.TroubleOf(err), setbacks[channel].failures+1
			setbacks[channel] = setback{failures, time.Now().Add(l.board.Timing.backoff(failures, trouble))}
			if ctx.Err() == nil && (failures > blip || trouble.Kind == chat.Unauthorised) {
				l.warn("posting", fmt.Sprintf("cannot post to %s: %s. The posts are kept, and it keeps trying", saying.Place.Outside(), trouble))
			}
			pause(ctx, trouble.Wait) // a limit may hold for the whole bot
		}
		l.posts.await(ctx, wait)
	}
}

// postPart records each try before it is made, so that a crash cannot hide it.
func (l *line) postPart(ctx context.Context, saying store.Saying) error {
	db := l.board.Store
	if saying.Kind == store.Delay {
		if m, err := db.Message(ctx, saying.Message); err == nil && m.State != message.Queued {
			saying.State = store.Dropped
			return db.EndSaying(ctx, time.Now(), saying, store.Ending{})
		}
	}
	tried := saying
	tried.Unsure = true
	if err := db.Progress(ctx, time.Now(), tried, place.Place{}); err != nil {
		return err
	}
	call, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishLimit, cancel) })()
	posted, err := l.bot.Post(call, saying.Post)
	defer l.signs.ring()
	if err != nil {
		switch trouble := chat.TroubleOf(err); trouble.Kind {
		case chat.Refused:
			return l.refused(ctx, saying, trouble)
		case chat.Unclear:
		default:
			_ = db.Progress(ctx, time.Now(), saying, place.Place{}) // at worst the next try is careful for nothing
		}
		return err
	}
	if posted.More {
		saying.Part, saying.Unsure = saying.Part+1, false
		return db.Progress(ctx, time.Now(), saying, posted.Thread)
	}
	if saying.State = store.Posted; saying.Kind != store.Notice {
		l.warn("refused", "")
	}
	l.mu.Lock()
	ending := store.Ending{Thread: posted.Thread, User: l.identity.User}
	l.mu.Unlock()
	if err := db.EndSaying(ctx, time.Now(), saying, ending); err != nil {
		return err
	}
	discard(saying)
	return nil
}

// refused tells those who would otherwise believe that it was posted, and gives its text to whom it was for.
func (l *line) refused(ctx context.Context, saying store.Saying, trouble *chat.Trouble) error {
	saying.State, saying.Reason = store.Refused, trouble.Text
	known, err := l.board.people(ctx, l.service)
	if err != nil {
		return err
	}
	var ending store.Ending
	_, awaited := l.board.awaited.Load(saying.ID)
	if awaited || saying.Kind == store.Notice || saying.Kind == store.Delay {
		l.log.Warn("a post was refused", "place", saying.Place, "why", trouble)
	} else {
		l.warn("refused", fmt.Sprintf("was not allowed to post to %s: %s", saying.Place, trouble))
		ending = l.afterRefusal(saying, known)
	}
	if err := l.board.Store.EndSaying(ctx, time.Now(), saying, ending); err != nil {
		return err
	}
	if len(ending.Sayings) == 0 || ending.Sayings[0].File == "" {
		discard(saying)
	}
	for _, next := range ending.Sayings {
		l.board.Changed(next.Persona)
	}
	l.board.Personas.Arrived(l.persona)
	return nil
}

func (l *line) afterRefusal(saying store.Saying, known people) (ending store.Ending) {
	why := fmt.Sprintf("%s could not post to %s: %s.", l.persona, saying.Place, saying.Reason)
	tell := func(by, user, text, file string) {
		ending.Sayings = append(ending.Sayings, store.Saying{Kind: store.Notice, Persona: by, Post: chat.Post{
			Place: place.Place{Service: l.service, Channel: user}, Text: message.Notice(text), File: file,
		}})
	}
	owner, reader := "", saying.Asker
	if len(known.owners) > 0 {
		owner = known.owners[0]
	}
	if reader == "" {
		reader = owner
	}
	direct := reader == saying.Place.Channel && saying.Place.Thread == ""
	if reader != "" && !direct {
		tell(l.persona, reader, why+" Here it is instead.\n\n"+saying.Text, saying.File)
	}
	if owner != "" && known.role(reader) != message.Owner {
		tell(l.persona, owner, why, "")
	} else if other := l.colleague(); direct && other != "" {
		tell(other, reader, why, "")
	}
	// A persona that is told of its own request might only make it again.
	if saying.Kind != store.Requested {
		m := message.Message{ID: message.NewID(), To: l.persona, From: message.Pantheon, SentAt: time.Now(), Text: fmt.Sprintf(
			"Notice: your reply to message %s was not posted to %s: %s. Do not post it again.", saying.Message, saying.Place, saying.Reason)}
		m.Cause.Chain = m.ID
		ending.Messages = append(ending.Messages, m)
	}
	return ending
}

// colleague returns another persona that is connected to the same service, if any is.
func (l *line) colleague() string {
	for _, other := range l.board.allLines() {
		if other != l && other.service == l.service && other.wasConnected() {
			return other.persona
		}
	}
	return ""
}
