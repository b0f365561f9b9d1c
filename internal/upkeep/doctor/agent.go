package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
	"pantheon/internal/launch"
	"pantheon/internal/proc"
)

const runLimit = 30 * time.Second

func run(ctx context.Context, program string, env config.Variables, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, runLimit, fmt.Errorf("no answer within %s", runLimit))
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = "/"
	command.Env = launch.EnvList(env)
	const maxOutput = 200
	output, err := proc.Output(ctx, command, maxOutput)
	return strings.TrimSpace(output), err
}

func (f *findings) checkAgent(ctx context.Context, h home.Home, p config.Persona, program agent.Agent, env config.Variables, live control.Persona) {
	path, err := launch.FindProgram(p.Command, env["PATH"])
	if err != nil {
		f.failLaunch("agent", err, h)
		return
	}
	version, err := run(ctx, path, env, "--version")
	traits := program.Traits()
	switch number := agent.Version(version); {
	case err != nil:
		f.fail("agent", fmt.Sprintf("%s does not run: %v", path, err), "Install it again, or correct `command`.")
		return
	case traits.TooOld(number):
		f.fail("agent", traits.WhyTooOld(number), traits.Upgrade)
		return
	case number != traits.TestedVersion:
		f.pass("agent", fmt.Sprintf("%s is %s; Pantheon was tested with %s, and `pantheon doctor --selftest` tries this one", path, number, traits.TestedVersion))
	default:
		f.pass("agent", path+" is "+number)
	}
	if spec, _ := h.Persona(p.Name).Spec().Read(); spec.Program == path {
		path = spec.Executable() // the sessions may be using an earlier version
	}
	f.checkLogin(ctx, p, program, path, env, live)
}

// checkDelivery says which way the messages take. Only a watchdog knows that.
func (f *findings) checkDelivery(p config.Persona, live control.Persona) {
	switch {
	case live.Delivery == agent.ByMod:
		f.pass("delivery", "through the mod")
	case live.Delivery == agent.ByKeys && p.Can.Mod && p.Delivery == config.AutoDelivery:
		f.warn("delivery", "by keys, which is slower and waits for a draft, because "+live.WhyKeys,
			fmt.Sprintf("Remove the cause, if there is one, and run `pantheon restart %s`. Or set delivery = \"keys\".", p.Name))
	case live.Delivery == agent.ByKeys:
		f.pass("delivery", "by keys, because "+live.WhyKeys)
	}
}
