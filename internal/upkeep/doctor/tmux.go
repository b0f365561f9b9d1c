package doctor

import (
	"context"

	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/tmux"
)

// tmuxOf returns the home's server. It is marked as managed, because no check may start it.
func tmuxOf(h home.Home) tmux.Server {
	return tmux.Server{Socket: h.TmuxSocket(), ConfigFile: h.TmuxConfig(), Env: launch.EnvList(launch.TmuxEnv()), Managed: true}
}

func (f *findings) checkTmux(ctx context.Context, h home.Home) {
	version, err := tmux.Version(ctx)
	if err != nil {
		f.fail("tmux", err.Error(), "Install tmux 3.2 or later, where the watchdog's PATH finds it.")
		return
	}
	switch mismatch, found := tmuxOf(h).Mismatch(ctx); {
	case !found:
		f.pass("tmux", version)
	case mismatch.Server == "":
		f.fail("tmux", mismatch.String(), tmux.Remedy)
	default:
		f.warn("tmux", mismatch.String(), tmux.Remedy)
	}
}
