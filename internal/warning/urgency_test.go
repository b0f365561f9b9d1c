package warning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/message/place"
	"pantheon/internal/warning"
)

func TestOnlyWhatStopsAnswersUntilAPersonStepsInIsUrgent(t *testing.T) {
	for code, want := range map[warning.Code]bool{
		warning.Login: true, warning.Dialog: true, warning.AgentExits: true, warning.BadToken.On(place.Slack): true,
		warning.LoginExpiring: false, warning.Limited: false, warning.JobFailing: false, warning.NoHistory.On(place.Slack): false,
	} {
		assert.Equal(t, want, warning.Warning{Code: code}.IsUrgent(), code)
	}
	optional := warning.New(warning.MCPFailed, "It is not connected.", "")
	required := optional
	required.HasRequiredServer = true
	assert.False(t, optional.IsUrgent())
	assert.True(t, warning.Join(warning.MCPFailed, []warning.Warning{optional, required}).IsUrgent())
}
