package markup

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/markup/markuptest"
)

func TestHostileInputIsQuick(t *testing.T) {
	for _, markdown := range append(markuptest.Hostile(maxSource), strings.Repeat("[a](", 1<<18), strings.Repeat(">", 1<<20)) {
		start := time.Now()
		assert.NotEmpty(t, Split(Parse(markdown), Limits{Units: 3800, Styles: 90}))
		assert.Less(t, time.Since(start), 30*time.Second, "%.12q", markdown) // generous, for the race detector
	}
}
