package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
)

func TestCommandsKeepTheirOrderAndReplaceTheDefault(t *testing.T) {
	c, err := load(t, minimal+`commands = { week = "Plan the week", day = "오늘" }
[personas.ops]
harness = "ops.md"
[personas.bare]
harness = "bare.md"
commands = {}
[defaults.commands]
status = "Report"
`, "")
	require.NoError(t, err)
	assert.Equal(t, []config.MenuCommand{{Name: "week", Description: "Plan the week"}, {Name: "day", Description: "오늘"}}, c.Personas[0].Commands)
	assert.Equal(t, []config.MenuCommand{{Name: "status", Description: "Report"}}, c.Personas[1].Commands)
	assert.Empty(t, c.Personas[2].Commands)
}

func TestCommandsThatTelegramWouldRefuseAreMistakes(t *testing.T) {
	var tooMany string
	for i := range 98 {
		tooMany += fmt.Sprintf("commands.c%d = 'x'\n", i)
	}
	for keys, want := range map[string]string{
		`commands = ["status"]`:                           "must be a table",
		`commands."/status" = "x"`:                        "without the slash",
		`commands.plan-week = "x"`:                        `"plan-week" cannot name a command`,
		`commands.pantheon = "x"`:                         "answers /pantheon itself",
		`commands.a = " "`:                                "a needs a description",
		`commands.a = "` + strings.Repeat("x", 257) + `"`: "1 to 256 characters",
		tooMany: "has 98 entries",
	} {
		_, err := load(t, minimal+keys, "")
		require.ErrorContains(t, err, want)
		assert.Contains(t, err.Error(), "pantheon.toml:4:")
	}
}
