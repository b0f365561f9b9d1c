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
		if conn := s.connOf(p.Name, bot.Service); conn != nil && conn.settings == bot {
			conn.mu.Lock()
			status.Bot = conn.identity.Name
			warnings = append(warnings, conn.warnings...)
			if conn.connected {
				status.State = chat.Connected
			}
			conn.mu.Unlock()
		}
		if bot.SendOnly {
			status.State = chat.SendOnly
			status.Note = "Its messages go through the agent's own plugin, so they are not stored, queued, retried " +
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
		if slices.ContainsFunc(p.Bots, func(bot config.Bot) bool { return concernsBot(shared, bot) }) {
			warnings = append(warnings, shared)
		}
	}
	return bots, warnings
}

// concernsBot reports whether one of the switchboard's own warnings affects a bot.
func concernsBot(shared warning.Warning, bot config.Bot) bool {
	if shared.Code == warning.ChatStore {
		return true
	}
	return shared.Code == warning.NoOwner.On(bot.Service) && !bot.SendOnly
}

// warnOfOwners warns of each service that has a listening bot and no owner.
func (s *Switchboard) warnOfOwners(ctx context.Context) error {
	for _, service := range place.Services {
		next := warning.Absent(warning.NoOwner.On(service))
		listens := func(conn *botConn) bool { return conn.service == service && !conn.settings.SendOnly }
		if slices.ContainsFunc(s.allConns(), listens) {
			known, err := s.people(ctx, service)
			if err != nil {
				return err
			}
			if len(known.owners) == 0 {
				next = warning.New(next.Code, fmt.Sprintf("Nobody may speak on %s, as it has no owner.", service.Title()), "Run `pantheon pair`.")
			}
		}
		s.mu.Lock()
		s.warnings.Set(s.Log, s.Now(), next)
		s.mu.Unlock()
	}
	return nil
}

// warnOfPrivacy warns of each bot that is in a group, and hears there only part of what is said to it.
func (s *Switchboard) warnOfPrivacy(ctx context.Context) error {
	for _, conn := range s.allConns() {
		privacy := conn.whoAmI().Privacy
		isAffected := privacy.Problem != "" && !conn.settings.SendOnly
		if isAffected {
			var err error
			if isAffected, err = s.Store.IsPlainMember(ctx, conn.service, conn.persona); err != nil {
				return err
			}
		}
		if isAffected {
			conn.warn(warning.Privacy, privacy.Problem, privacy.Remedy)
		} else {
			conn.clearWarning(warning.Privacy)
		}
	}
	return nil
}
