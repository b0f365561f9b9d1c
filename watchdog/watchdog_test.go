package watchdog

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStopDuringTheStartIsNoError(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	assert.NoError(t, Run(ctx, Options{Home: t.TempDir()}))
}
