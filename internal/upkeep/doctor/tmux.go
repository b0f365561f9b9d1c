package doctor

import (
	"context"

	"pantheon/internal/home"
	"pantheon/internal/tmux"
)

func (f *findings) checkTmux(ctx context.Context, _ home.Home) {
	if version, err := tmux.Version(ctx); err != nil {
		f.fail("tmux", err.Error(), "Install tmux 3.2 or later, where the watchdog's PATH finds it.")
	} else {
		f.pass("tmux", version)
	}
}
