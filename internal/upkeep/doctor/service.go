package doctor

import (
	"context"
	"fmt"

	"pantheon/internal/home"
	"pantheon/launchagents"
)

func (f *findings) checkService(_ context.Context, h home.Home, watchdog int) {
	if watchdog != 0 {
		f.pass("watchdog", fmt.Sprintf("it runs as pid %d, and these checks ran in its environment", watchdog))
	} else {
		f.fail("watchdog", "it does not run, so these checks ran in this shell's environment, which a service does not have",
			"Run `pantheon up`, and then this again.")
	}
	service, installed := launchagents.Installed(string(h))
	if !installed {
		f.pass("service", "none is installed, so nothing starts at login; `pantheon install` changes that")
	} else if program, err := service.Program(); err != nil {
		f.fail("service", fmt.Sprintf("its %s file cannot start Pantheon: %v", service.Manager, err), "Run `pantheon install` again.")
	} else {
		f.pass("service", fmt.Sprintf("%s starts %s at login", service.Manager, program))
	}
}
