package supervisor

import (
	"context"
	"errors"

	"pantheon/internal/home"
	"pantheon/internal/upkeep/rearrange"
)

// BeginChange records a rename or a removal, and stops the persona. It then has the watchdog's services start again, and the
// change is made in between. flush is called before that if the persona's bots are about to go.
func (s *Supervisor) BeginChange(ctx context.Context, change home.Change, flush func()) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := rearrange.Begin(ctx, s.Home, change); err != nil {
		return err
	}
	defer s.RestartServices()
	// The change would do this itself, but ending an agent takes time, in which the other personas are still served.
	var err error
	if change.Remove {
		err = s.retire(change.Persona, rearrange.ReasonRemoved)
		if err == nil {
			err = s.Store.CancelMessagesTo(ctx, s.Now(), change.Persona, rearrange.ReasonRemoved)
		}
		flush()
	} else {
		err = errors.Join(s.retire(change.Persona, ""), s.retire(change.NewName, ""))
	}
	if err != nil {
		s.Log.Warn("cannot stop a persona in good order", "persona", change.Persona, "error", err)
	}
	return nil
}
