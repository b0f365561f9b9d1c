package command_test

import (
	"cmp"
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/control"
)

func (r *recorder) Model(context.Context, string) (control.Model, error) {
	return control.Model{Name: "opus", Configured: "opus"}, nil
}

func (r *recorder) ChooseModel(_ context.Context, name, model string) (control.Model, error) {
	r.calls = append(r.calls, name+" gets "+model)
	return control.Model{Name: cmp.Or(model, "opus"), Configured: "opus", NeedsRestart: true}, nil
}

func TestAModelsNameIsTakenAsAPhoneTypesIt(t *testing.T) {
	write, watchdog := newChat(t)
	assert.Contains(t, write("ann", "!model cto"), "cto's model is `opus`")
	assert.Contains(t, write("ann", "!model cto Sonnet"), "`!model cto default` goes back to `opus`")
	write("ann", "!model cto `claude-Opus-5[1m]`")
	write("ann", "!model cto Default")
	for _, slip := range []string{"--bare", "ctoo sonnet", "a;b"} {
		assert.Contains(t, write("ann", "!model cto "+slip), "Not done: a model's name is one word")
	}
	assert.Equal(t, []string{"cto gets sonnet", "cto gets claude-Opus-5[1m]", "cto gets "}, watchdog.calls)
}
