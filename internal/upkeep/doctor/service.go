package doctor

import (
	"context"
	"fmt"

	"pantheon/internal/home"
	"pantheon/launchagents"
)

func (f *findings) checkService(ctx context.Context, h home.Home, watchdog int) {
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
		f.checkStartup(ctx, service, program)
	}
}

// checkStartup asks the manager, because a service's files stay when somebody turns it off.
func (f *findings) checkStartup(ctx context.Context, service launchagents.Service, program string) {
	startup, err := service.Startup(ctx)
	if err != nil {
		f.fail("service", fmt.Sprintf("%s cannot say whether it starts Pantheon: %v", service.Manager, err),
			"Log in and run `pantheon install` again, or remove the service with `pantheon uninstall`.")
		return
	}
	switch startup {
	case launchagents.Disabled:
		f.fail("service", fmt.Sprintf("it is disabled in %s, so nothing starts at login", service.Manager), "Run `pantheon install` again.")
	case launchagents.AtLogin:
		f.pass("service", fmt.Sprintf("%s starts %s at login", service.Manager, program))
	case launchagents.WhileLoggedIn:
		f.warn("service", fmt.Sprintf("%s starts %s at login, but linger is off, so it stops at logout and does not start at boot", service.Manager, program),
			"Run `loginctl enable-linger`.")
	case launchagents.AtBoot:
		f.pass("service", fmt.Sprintf("%s starts %s at boot, and keeps it after logout", service.Manager, program))
	}
}
