package markup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/testkit/markuptest"
)

func TestHostileInputStillGivesParts(t *testing.T) {
	for _, markdown := range append(markuptest.Hostile(maxSource/16), strings.Repeat("[a](", maxSource), strings.Repeat(">", maxSource+1)) {
		assert.NotEmpty(t, Split(Parse(markdown), Limits{Units: 3800, Styles: 90}))
	}
}
