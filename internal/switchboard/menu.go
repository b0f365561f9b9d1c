package switchboard

import (
	"context"
	"slices"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/switchboard/command"
)

// keepMenu makes the bot's command menu match the configuration, until ctx ends. A failure is only logged, because
// every command also works when it is typed.
func (conn *botConn) keepMenu(ctx context.Context) {
	bot, hasMenu := conn.bot.(chat.MenuBot)
	if !hasMenu || conn.settings.SendOnly {
		return
	}
	var settled []config.MenuCommand // the last menu that the service has taken, or will never take
	failures := 0
	for {
		wait := conn.sb.Timing.Tick
		p, err := conn.sb.config.Load().Persona(conn.persona)
		if menu := command.MenuOf(p); err == nil && !slices.Equal(menu, settled) {
			if failure := conn.setMenu(ctx, bot, menu, failures); failure == nil || failure.Kind == chat.Refused {
				settled = menu
				failures = 0
			} else {
				failures++
				wait = conn.sb.Timing.backoff(failures, failure)
			}
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

// setMenu makes one try. Of several failures in a row, it logs only the first.
func (conn *botConn) setMenu(ctx context.Context, bot chat.MenuBot, menu []config.MenuCommand, earlierFailures int) *chat.Error {
	err := bot.SetMenu(ctx, menu)
	if err == nil {
		return nil
	}
	failure := chat.ErrorOf(err)
	if earlierFailures == 0 && ctx.Err() == nil {
		conn.log.Warn("the command menu could not be set", "why", failure)
	}
	return failure
}
