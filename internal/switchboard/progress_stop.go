package switchboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/approval"
	"pantheon/internal/chat"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

const (
	// stopPrefix and the id of a progress message make the value of its Stop button.
	stopPrefix = "stop-turn/"
	// resumeInterval is how often Stop tries again, while the message is between two turns.
	resumeInterval = 100 * time.Millisecond

	nothingToStop = "That turn has already ended, so nothing was stopped."
)

func stopButton(record store.ProgressPost) approval.Button {
	return approval.Button{Label: "Stop", Value: stopPrefix + record.ID}
}

// prepareStop reports whether the message is a press of a progress message's Stop button.
func (in *ingestion) prepareStop(ctx context.Context, plain chat.PlainText) (bool, error) {
	id, isStop := strings.CutPrefix(in.Button, stopPrefix)
	if !isStop {
		return false, nil
	}
	records, err := in.sb.Store.ProgressPosts(ctx)
	if err != nil {
		return true, err
	}
	at := slices.IndexFunc(records, func(record store.ProgressPost) bool { return record.ID == id })
	if at < 0 {
		in.notify(in.By, nothingToStop)
		in.afterCommit = in.removePressedPost
		return true, nil
	}
	record := records[at]
	origin, err := in.sb.Store.ChatOrigin(ctx, record.Message)
	if err != nil {
		return true, err
	}
	if in.people.role(in.User) != message.Owner && in.User != origin.Asker {
		in.notify(in.By, "Only an owner, or the person who asked, can stop this.")
		return true, nil
	}
	reason := cmp.Or(message.SafeName(plain.Speaker), in.User) + " pressed Stop"
	in.afterCommit = func(ctx context.Context) {
		in.stopTurn(ctx, record, reason)
		if record.Unsure {
			in.removePressedPost(ctx)
		}
	}
	return true, nil
}

// removePressedPost removes the progress message whose Stop button was pressed. It is for one whose id was lost in a
// crash. A Telegram bot cannot search for a message, so there only a press reveals the id.
func (in *ingestion) removePressedPost(ctx context.Context) {
	_ = in.bot.RemoveProgress(ctx, chat.Progress{Place: in.Place, ChatID: in.ID}) // the next press tries again
}

// stopTurn stops the turn, or tells the sender why it could not. It posts nothing on success, since the turn's own
// outcome says that it was stopped.
func (in *ingestion) stopTurn(ctx context.Context, record store.ProgressPost, reason string) {
	text := in.sb.stopWork(ctx, record, reason)
	if text == "" || ctx.Err() != nil {
		return
	}
	if err := in.sb.Store.EnqueuePost(ctx, time.Now(), in.notice(in.By, text)); err != nil {
		in.sb.storeFailed(err)
	}
}

// stopWork stops the turn that a progress message shows, or else returns why it has not. A message is back in the queue for
// a moment when its sender has added to it, so a press waits briefly for the next turn.
func (s *Switchboard) stopWork(ctx context.Context, record store.ProgressPost, reason string) string {
	deadline := time.Now().Add(s.Timing.ProgressEvery)
	for {
		served, err := s.Store.Message(ctx, record.Message)
		if err != nil || served.State.Ended() != record.AfterAnswer {
			return nothingToStop
		}
		stopped, err := s.Turns.StopTurn(ctx, record.Persona, record.Message, reason)
		switch {
		case err != nil:
			return err.Error() + "."
		case stopped:
			return ""
		case record.AfterAnswer:
			return nothingToStop
		case time.Now().After(deadline) || !pause(ctx, resumeInterval):
			return fmt.Sprintf("%s is not working on this just now. While it waits, `!cancel` takes it back.", record.Persona)
		}
	}
}
