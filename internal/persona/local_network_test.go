package persona

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent"
)

func TestOnlyAConnectionThatNeverOpenedPointsAtTheLocalNetwork(t *testing.T) {
	warningFor := func(cause string) string {
		return Server{Server: agent.Server{Name: "nas", State: agent.Failed, Cause: CauseOnLocalNetwork(cause)}}.warning("pm").Text
	}
	assert.Contains(t, warningFor("EHOSTUNREACH"), "Privacy & Security > Local Network")
	assert.Contains(t, warningFor("ECONNRESET"), "is not connected (ECONNRESET)")
}
