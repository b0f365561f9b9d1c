package supervisor

import (
	"context"
	"fmt"
	"strings"

	"pantheon/internal/agent"
	"pantheon/internal/config"
	"pantheon/internal/persona"
)

// NextModRequest answers a poll by the mod in a persona's launch. It returns nil if no request comes within pollLimit.
func (s *Supervisor) NextModRequest(ctx context.Context, name, launch string, after int) (*agent.ModRequest, error) {
	l := s.existingLoop(name)
	if l == nil {
		return nil, fmt.Errorf("the watchdog does not run a persona %q", name)
	}
	return l.mod.poll(ctx, launch, after)
}

// submit hands a prompt or a slash command to the mod.
func (l *loop) submit(ctx context.Context, submission persona.Submit) error {
	text, err := l.prepare(ctx, submission.Message, agent.ByMod)
	if err != nil {
		return err
	}
	request := agent.ModRequest{ID: submission.Request, Kind: agent.SubmitPrompt, Text: text}
	if submission.Message.Command != "" {
		request = agent.ModRequest{ID: submission.Request, Kind: agent.RunCommand}
		request.Command, request.Args, _ = strings.Cut(strings.TrimPrefix(text, "/"), " ")
	}
	l.mod.offer(l.State.Launch, request)
	l.postponeCapture()
	return nil
}

// serveMod tells the state whether the mod listens, which may lead to a submission. It must follow a sync.
func (l *loop) serveMod(ctx context.Context) error {
	if exit := l.runner.Exit; exit != nil && l.desired.spec.Way == agent.ByMod && l.runningAgent().RejectsMod(exit.Output) {
		if err := l.apply(ctx, persona.ModRejected{}); err != nil {
			return err
		}
	}
	// An earlier watchdog may have committed a submission, and ended before the mod took it. The mod takes no id twice.
	if delivery := l.State.Delivery; delivery.Phase == persona.Submitted && !l.mod.hasOffered(delivery.Request) {
		if err := l.submit(ctx, persona.Submit{Message: delivery.Message, Request: delivery.Request}); err != nil {
			return err
		}
	}
	return l.apply(ctx, persona.Synced{
		ModListening: l.mod.isListening(l.State.Launch),
		Ready:        l.State.MaySkipCapture() && l.runningAgent().IsReadyForMod(l.session()),
	})
}

// whyNoMod says why the next launch goes without the mod. It is empty if that launch has the mod.
func (l *loop) whyNoMod() string {
	d := &l.desired
	if d.agent == nil {
		return "the persona is not configured"
	}
	traits := d.agent.Traits()
	switch {
	case !traits.Mod:
		return traits.Title + " has no mods"
	case d.persona.Delivery == config.KeysDelivery:
		return `its configuration says delivery = "keys"`
	case traits.TooOldForMod(d.program.Version):
		return fmt.Sprintf("the mod needs %s %s or later, and this is %s", traits.Title, traits.ModSince, d.program.Version)
	case d.program.WhyKeys != "":
		return d.program.WhyKeys
	}
	return l.State.WhyModFailed(d.program.Version)
}

// nextWay returns how the next launch will get its messages: by the mod or by keys.
func (l *loop) nextWay() agent.Way {
	if l.whyNoMod() == "" {
		return agent.ByMod
	}
	return agent.ByKeys
}

// way returns the way of the running process, or else of the next one. For keys, it says why that is not the mod.
func (l *loop) way() (way agent.Way, why string) {
	why = l.whyNoMod()
	isRunning := l.State.Process.Live() && !l.State.OpenedAt.IsZero()
	switch {
	case isRunning && l.State.Mod.Launched, !isRunning && why == "":
		return agent.ByMod, ""
	case why == "":
		return agent.ByKeys, "its session was started without the mod, and gets it at its next start"
	}
	return agent.ByKeys, why
}
