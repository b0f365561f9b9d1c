package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	agents "pantheon/internal/agent/all"
	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/warning"
)

const (
	roundTripLimit = 10 * time.Minute
	// hintAfter is how long a person waits before they are told what may be wrong.
	hintAfter    = 45 * time.Second
	pollInterval = 200 * time.Millisecond
)

var silenceHints = map[place.Service]string{
	place.Slack: "In the app's settings, App Home must allow messages in the Messages Tab, and Event Subscriptions must have message.im.",
}

// hasNoWatchdog asks the watchdog to reload, and reports whether none could be reached. If a watchdog refuses the new
// configuration, Start reports that.
func (c Chat) hasNoWatchdog(ctx context.Context) bool {
	return errors.Is(c.Client.Reload(ctx), control.ErrUnreachable)
}

// finish pairs an owner and waits for a round trip. Only that proves the set-up, since a bot with good tokens may still receive
// nothing.
func (c Chat) finish(ctx context.Context, bot chat.Identity, dialogue *Dialogue) error {
	if !c.Wait && c.hasNoWatchdog(ctx) {
		dialogue.say("No message has been tried. Run `pantheon up`, then `pantheon pair` if you are not an owner yet, and write to @%s.", bot.Name)
		return nil
	}
	if err := c.Start(ctx); err != nil {
		return err
	}
	began := time.Now()
	if err := c.pair(ctx, bot, dialogue); err != nil {
		return err
	}
	if !c.Wait {
		dialogue.say("No message has been tried: write to @%s, or run this again with --wait.", bot.Name)
		return nil
	}
	dialogue.say("Now send @%s any direct message. Waiting for that, and for its answer…", bot.Name)
	return c.awaitRoundTrip(ctx, began, dialogue)
}

// awaitRoundTrip waits until a direct message sent after began has been answered, and prints hints meanwhile.
func (c Chat) awaitRoundTrip(ctx context.Context, began time.Time, dialogue *Dialogue) error {
	ctx, cancel := context.WithTimeoutCause(ctx, roundTripLimit, errors.New("no direct message was answered, so the set-up is not known to work"))
	defer cancel()
	db, err := store.OpenReadOnly(ctx, c.Home.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	shown := map[string]bool{}
	for {
		exchanges, err := db.Exchanges(ctx, c.Service, c.Persona, began)
		if done, failure := roundTripResult(exchanges); done || err != nil {
			err = errors.Join(err, failure)
			if err == nil {
				dialogue.say("%s heard you and answered. It works.", c.Persona)
			}
			return err
		}
		for _, hint := range c.hints(ctx, len(exchanges) == 0 && time.Since(began) > hintAfter) {
			if !shown[hint] {
				shown[hint] = true
				dialogue.say("%s", hint)
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// pair prints a pairing code, unless the service has an owner already.
func (c Chat) pair(ctx context.Context, bot chat.Identity, dialogue *Dialogue) error {
	settings, err := config.Load(c.Home.Config(), c.Home.Secrets(), agents.Abilities())
	if err != nil {
		return err
	}
	paired, err := c.Client.Pairings(ctx)
	if err != nil {
		return err
	}
	hasPairedOwner := slices.ContainsFunc(paired, func(p control.Pairing) bool { return p.Service == c.Service })
	if len(settings.Chats[c.Service].Owners) > 0 || hasPairedOwner {
		return nil
	}
	if err := c.awaitConnection(ctx); err != nil {
		return err
	}
	requestedAt := time.Now()
	code, err := c.Client.PairingCode(ctx)
	if err != nil {
		return err
	}
	dialogue.say("To become the owner, send this code to @%s by direct message within ten minutes. %s", bot.Name, silenceHints[c.Service])
	fmt.Fprintln(c.Out, code.Code)
	if bot.PairingLink != "" {
		dialogue.say("Or open %s and tap Start.", bot.PairingLink+code.Code)
	}
	if !c.Wait {
		return nil
	}
	return c.AwaitPairing(ctx, requestedAt, code.Expires)
}

// awaitConnection waits until the bot is connected, so that nobody is told to write to a bot that would miss the message.
func (c Chat) awaitConnection(ctx context.Context) error {
	for began := time.Now(); time.Since(began) < hintAfter && ctx.Err() == nil; time.Sleep(pollInterval) {
		if slices.ContainsFunc(c.status(ctx).Chats, func(bot chat.Status) bool { return bot.Service == c.Service && bot.State == chat.Connected }) {
			return nil
		}
	}
	return fmt.Errorf("the watchdog has not connected %s's bot: `pantheon status` says why", c.Persona)
}

func (c Chat) status(ctx context.Context) control.Persona {
	status, _ := c.Client.Status(ctx) // the watchdog may be restarting
	for _, p := range status.Personas {
		if p.Name == c.Persona {
			return p
		}
	}
	return control.Persona{}
}

func (c Chat) hints(ctx context.Context, silent bool) (hints []string) {
	for _, active := range c.status(ctx).Warnings {
		// NoOwner lingers for a moment after the pairing, and Run has already reported Privacy.
		if !active.Code.IsAny(warning.NoOwner, warning.Privacy) {
			hints = append(hints, active.Text)
		}
	}
	if silent {
		hints = append(hints, "Nothing has come yet. Only an owner or a guest is heard: `pantheon logs` names anyone who was ignored. "+silenceHints[c.Service])
	}
	return hints
}

// roundTripResult reports whether any exchange has finished, and the error if that exchange failed.
func roundTripResult(exchanges []store.Exchange) (done bool, failure error) {
	for _, e := range exchanges {
		switch {
		case e.State.Ended() && e.State != message.Answered:
			return true, fmt.Errorf("the message arrived, but ended as %s: %s", e.State, e.Reason)
		case e.Answer == store.Refused:
			return true, errors.New("the message was answered, but the answer could not be posted: " + e.Refusal)
		case e.Answer == store.Posted:
			return true, nil
		}
	}
	return false, nil
}
