package command

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"pantheon/internal/control"
	"pantheon/internal/cron"
)

// Models is what !model works with.
type Models interface {
	Model(ctx context.Context, name string) (control.Model, error)
	ChooseModel(ctx context.Context, name, model string) (control.Model, error)
	// RenamedTo returns the present name of the persona that once had a name, or "" if none had it.
	RenamedTo(former string) string
}

// modelName matches a model's name. It allows no leading dash, because the name goes on the agent's command line.
var modelName = regexp.MustCompile(`^\w[\w.:/@\[\]-]*$`)

// model shows a persona's model, or changes it.
func (c *Commands) model(ctx context.Context, command Command) (string, error) {
	// The persona's name may be left out, so a former name in its place would be taken for a model.
	if word, _ := cutWord(command.Text); command.Named == "" {
		if renamed := c.Personas.RenamedTo(asName(word)); renamed != "" {
			return "", fmt.Errorf("%s is now called %s, as in `!%s %[2]s`", asName(word), renamed, Model)
		}
	}
	name := command.Persona()
	if name == "" {
		return "", fmt.Errorf("say which persona, as in `!%s NAME`, or `!%[1]s NAME sonnet` to change its model", Model)
	}
	if len(command.Words) == 0 {
		model, err := c.Personas.Model(ctx, name)
		return describeModel(name, model) + fmt.Sprintf(" To change it, send for example `!model %s sonnet`.", name), err
	}
	wanted, err := parseModel(command.Text)
	if err != nil {
		return "", err
	}
	model, err := c.Personas.ChooseModel(ctx, name, wanted)
	return describeModel(name, model), err
}

// parseModel returns "" for the word "default".
func parseModel(text string) (string, error) {
	const maxBytes = 200
	wanted := strings.Trim(text, "`")
	if !modelName.MatchString(wanted) || len(wanted) > maxBytes {
		return "", errors.New("a model's name is one word, such as `sonnet`, or `default` for the one in the configuration")
	}
	return cron.OwnModel(wanted), nil
}

func describeModel(name string, model control.Model) string {
	inWords := func(model string) string {
		if model == "" {
			return "its agent's default"
		}
		return "`" + model + "`"
	}
	text := fmt.Sprintf("%s's model is %s.", name, inWords(model.Name))
	if model.NeedsRestart {
		text += " It restarts with its conversation as soon as it is idle, and has that model from then on."
	}
	if model.Name != model.Configured {
		text += fmt.Sprintf(" `!model %s default` goes back to %s.", name, inWords(model.Configured))
	}
	return text
}
