package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/control"
	"pantheon/internal/persona"
)

// model returns the model in force: an owner's choice, or else the configuration's. It is empty for the agent's own default.
func (l *loop) model() string {
	configured := l.desired.configuredModel
	return cmp.Or(l.State.ChosenModel.NameInForce(configured), configured)
}

// modelHasChanged reports whether the next launch needs other arguments for its model.
func (l *loop) modelHasChanged() bool {
	d := &l.desired
	return !d.removed && (d.persona.Model != l.model() || d.mixesModels != l.State.MixesModels)
}

// Model says which model a persona has.
func (s *Supervisor) Model(ctx context.Context, name string) (control.Model, error) {
	return s.askForModel(ctx, name, modelRequest{})
}

// ChooseModel changes a persona's model. An empty name means the configuration's.
func (s *Supervisor) ChooseModel(ctx context.Context, name, model string) (control.Model, error) {
	return s.askForModel(ctx, name, modelRequest{choice: &persona.ModelChosen{Name: model}})
}

func (s *Supervisor) askForModel(ctx context.Context, name string, request modelRequest) (control.Model, error) {
	s.Refresh()
	l, err := s.configuredLoop(name)
	if err != nil {
		return control.Model{}, err
	}
	return ask(ctx, l, request)
}

type modelRequest struct{ choice *persona.ModelChosen }

func (r modelRequest) perform(ctx context.Context, l *loop) (control.Model, error) {
	namesModel := func(arg string) bool { return arg == "-m" || arg == "--model" || strings.HasPrefix(arg, "--model=") }
	if slices.ContainsFunc(l.desired.persona.Args, namesModel) {
		return control.Model{}, control.UsageError(fmt.Errorf("%s's model is in its `args`, which overrule every choice: move it to the key `model`", l.name))
	}
	if r.choice != nil {
		if err := l.apply(ctx, *r.choice); err != nil {
			return control.Model{}, err
		}
		if err := l.refreshDesired(ctx); err != nil {
			return control.Model{}, err
		}
		l.captureSoon()
	}
	return control.Model{Name: l.model(), Configured: l.desired.configuredModel, NeedsRestart: l.State.Process.Live() && l.isOutdated()}, nil
}
