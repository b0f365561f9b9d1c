package command_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFormerNameIsNotTakenForAModel(t *testing.T) {
	write, watchdog := newChat(t)
	for _, text := range []string{"!model tech", "!model @Tech sonnet"} {
		assert.Equal(t, "Not done: tech is now called cto, as in `!model cto`.", write("ann", text))
	}
	write("ann", "!model haiku")
	write("ann", "!model cto tech")
	assert.Equal(t, []string{"pm gets haiku", "cto gets tech"}, watchdog.calls)
}
