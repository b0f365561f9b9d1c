package switchboard

import (
	"context"
	"fmt"
	"slices"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/message/place"
	"pantheon/internal/warning"
)

// Status reports on a persona's bots.
func (s *Switchboard) Status(p config.Persona) (bots []chat.Status, warnings warning.List) {
	for _, bot := range p.Bots {
		status := chat.Status{Service: bot.Service, State: chat.Disconnected}
		if l := s.connOf(p.Name, bot.Service); l != nil && l.settings == bot {
			l.mu.Lock()
			if status.Bot, warnings = l.identity.Name, append(warnings, l.warnings...); l.connected {
				status.State = chat.Connected
			}
			l.mu.Unlock()
		}
		if bot.SendOnly {
			status.State, status.Note = chat.SendOnly, "Its messages go through the agent's own plugin, so they are not stored, queued, retried "+
				"or routed, there is no pairing, and nothing answers while the session is down."
		}
		if bot.Absent() {
			status.Note += fmt.Sprintf(" Nothing can be posted either until the plugin has its token, in %s/.env.", p.PluginDir())
		}
		bots = append(bots, status)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, shared := range s.warnings {
		if slices.ContainsFunc(p.Bots, func(bot config.Bot) bool {
			return shared.Code == warning.ChatStore || shared.Code == warning.NoOwner.On(bot.Service) && !bot.SendOnly
		}) {
			warnings = append(warnings, shared)
		}
	}
	return bots, warnings
}

func (s *Switchboard) warnOfOwners(ctx context.Context) error {
	for _, service := range place.Services {
		trouble := warning.Absent(warning.NoOwner.On(service))
		if slices.ContainsFunc(s.allConns(), func(l *botConn) bool { return l.service == service && !l.settings.SendOnly }) {
			known, err := s.people(ctx, service)
			if err != nil {
				return err
			}
			if len(known.owners) == 0 {
				trouble = warning.New(trouble.Code, fmt.Sprintf("Nobody may speak on %s, as it has no owner.", service.Title()), "Run `pantheon pair`.")
			}
		}
		s.mu.Lock()
		s.warnings.Set(s.Log, s.Now(), trouble)
		s.mu.Unlock()
	}
	return nil
}
