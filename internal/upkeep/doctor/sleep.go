package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"pantheon/internal/launch"
	"pantheon/internal/proc"
)

var (
	neverSleeps = regexp.MustCompile(`(?m)^\s*SleepDisabled\s+1\b`)
	// idleSleep has the minutes after which an idle Mac sleeps on its present source of power. 0 is never.
	idleSleep = regexp.MustCompile(`(?m)^\s*sleep\s+(\d+)`)
)

// checkSleep checks whether this Mac will go to sleep, which stops the personas.
func (f *findings) checkSleep(ctx context.Context, keepAwake bool) {
	settings, err := pmset(ctx, "-g")
	var power string
	if err == nil {
		power, err = pmset(ctx, "-g", "batt")
	}
	if err != nil {
		f.warn("sleep", fmt.Sprintf("pmset does not say whether this Mac sleeps: %v", err), "See Energy or Battery in System Settings.")
		return
	}
	f.judgeSleep(settings, power, keepAwake)
}

func pmset(ctx context.Context, args ...string) (string, error) {
	program, err := launch.MacProgram("pmset")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	const maxOutput = 16 << 10
	return proc.Output(ctx, exec.CommandContext(ctx, program, args...), maxOutput)
}

// judgeSleep takes the output of `pmset -g` and of `pmset -g batt`.
func (f *findings) judgeSleep(settings, power string, keepAwake bool) {
	const lid = "; a closed lid still puts a laptop to sleep"
	minutes := idleSleep.FindStringSubmatch(settings)
	switch {
	case neverSleeps.MatchString(settings):
		f.pass("sleep", "sleep is disabled on this Mac")
	case minutes != nil && minutes[1] == "0":
		f.pass("sleep", "this Mac is set not to sleep when it is idle"+lid)
	case !keepAwake:
		f.warn("sleep", "keep_awake is off, so chats and jobs stop whenever this Mac is idle and sleeps", "Set keep_awake = true.")
	case strings.Contains(power, "'Battery Power'"):
		f.warn("sleep", "this Mac runs on its battery, so chats and jobs stop whenever it is idle and sleeps", "Plug it in.")
	default:
		f.pass("sleep", "the watchdog keeps this Mac awake on mains power"+lid)
	}
}
