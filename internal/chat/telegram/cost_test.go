//go:build !race

package telegram

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/testkit/cost"
)

func TestDecodingCostsInProportionToTheMessage(t *testing.T) {
	nested := func(n int, before, after string) string {
		return strings.Repeat(before, n) + `"needle"` + strings.Repeat(after, n)
	}
	for name, fields := range map[string]func(n int) string{
		"nested quotations": func(n int) string { return rich(nested(n, `{"type":"blockquote","text":"a\nb","blocks":[`, `]}`)) },
		"nested unknowns":   func(n int) string { return rich(nested(n, `{"type":"novel","note":"a","inner":[`, `]}`)) },
		"nested rich text": func(n int) string {
			return rich(`{"text":` + nested(n, `{"type":"url","url":"u","text":["a",`, `]}`) + `}`)
		},
		"a ragged table": func(n int) string {
			return rich(`{"type":"table","cells":[[` + strings.Repeat(`"a",`, n) + `"needle"]` + strings.Repeat(`,["b"]`, n) + `]}`)
		},
		"overlapping entities": func(n int) string {
			both := entity("code", 0, n) + "," + entity("mention", 0, n) + ","
			return typed(strings.Repeat("`@", n)+"needle", strings.Repeat(both, n)+"null")
		},
	} {
		allocated := func(n int) uint64 {
			input := fields(n)
			return cost.Allocated(func() { assert.Contains(t, converted(t, input).Text, "needle", name) })
		}
		assert.Less(t, allocated(4000), 14*allocated(500), name)
	}
}
