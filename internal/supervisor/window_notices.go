package supervisor

import (
	"context"

	"pantheon/internal/control"
	"pantheon/internal/usage"
)

// AlertOnFullWindows tells the owner of each window that is nearly used up, once for each account and period.
func (s *Supervisor) AlertOnFullWindows(ctx context.Context) error {
	settings := s.Config()
	now := s.Now().In(settings.Location)
	personasOf := map[string][]string{}
	for _, name := range settings.Names() {
		account := s.loopOf(name).published.Load().account
		personasOf[account] = append(personasOf[account], name)
	}
	for account, personas := range personasOf {
		for _, window := range s.windowsOf(account).Current(now) {
			subject := "window " + account + " " + string(window.Kind)
			told, err := s.Store.Value(ctx, subject)
			if err != nil {
				return err
			}
			period, notice := usage.Alert(window, told, personas, now)
			if period == told {
				continue
			}
			if err := s.Store.AlertOnce(ctx, now, subject, period, notice); err != nil {
				return err
			}
		}
	}
	return nil
}

// whyNoWindows is the reason to give if no persona on the account has a reading.
func (r *report) whyNoWindows() control.WhyNoWindows {
	if r.kind == nil {
		return control.NoAnswerYet
	}
	return usage.WhyNoWindows(r.Persona, r.kind.Traits(), r.contextSize)
}
