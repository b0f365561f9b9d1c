package watchdog

import (
	"context"
	"fmt"
	"time"
)

// tellOnce gives the owner a piece of news, unless the last one on that subject had the same id.
func (d *daemon) tellOnce(ctx context.Context, subject, id, news string) error {
	d.telling.Lock()
	defer d.telling.Unlock()
	last, err := d.store.Fact(ctx, subject)
	if err != nil || last == id {
		return err
	}
	return d.store.SetFact(ctx, time.Now(), subject, id, news)
}

// tellOfLoginExpiry passes the agent's notice on to the owner, who does not see the pane.
// Personas usually share one login, so the owner hears at most once a day.
func (l *loop) tellOfLoginExpiry(ctx context.Context, notice string) error {
	if notice == "" || notice == l.view.LoginExpiry {
		return nil
	}
	traits := l.running().Traits()
	news := fmt.Sprintf("%s's %s says: %q. Messages would wait from then on. %s.", l.name, traits.Title, notice, traits.HowToLogIn(l.name))
	l.log.Warn(news)
	return l.daemon.tellOnce(ctx, "login expiry", l.plan.day, news)
}
