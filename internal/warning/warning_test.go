package warning_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/warning"
)

func TestAChatGetsItsOwnRemedyWhereThereIsOne(t *testing.T) {
	plain := warning.New(warning.Busy, "ops is busy.", "Wait.")
	both := warning.New(warning.Busy, "pm is busy.", "Run `pantheon restart pm`.").WithChatRemedy("Send `!restart pm`.")
	joined := warning.Join(warning.Busy, []warning.Warning{plain, both})
	assert.Equal(t, "ops is busy. Wait.\npm is busy. Send `!restart pm`.", joined.InChat())
	assert.Equal(t, "ops is busy. Wait.\npm is busy. Run `pantheon restart pm`.", joined.Text)

	encoded, err := json.Marshal(joined)
	require.NoError(t, err)
	assert.NotContains(t, string(encoded), "!restart")
}
