//go:build !race

package slack

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pantheon/internal/testkit/cost"
)

func TestDecodingCostsInProportionToTheMessage(t *testing.T) {
	for name, fieldsOf := range map[string]func(n int) string{
		"many blocks": func(n int) string {
			return `"text": "` + strings.Repeat("word ", n) + `", "blocks": [` + strings.Repeat(section("word more")+",", n) + `null]`
		},
		"a ragged table": func(n int) string {
			return `"blocks": [{"type": "table", "rows": [` + strings.Repeat(`["a"],`, n) + `[` + strings.Repeat(`"b",`, n) + `"c"]]}]`
		},
		"tables within tables": func(n int) string {
			return `"blocks": [` + strings.Repeat(`{"type": "table", "rows": [[`, 12) + `"` + strings.Repeat(`|\n`, n) + `"` + strings.Repeat(`]]}`, 12) + `]`
		},
		"ever deeper tables": func(n int) string {
			return `"blocks": [` + strings.Repeat(`{"type": "table", "rows": [[`, n/300) + `"a"` + strings.Repeat(`]]}`, n/300) + `]`
		},
		"many forwards": func(n int) string {
			return `"attachments": [` + strings.Repeat(`{"is_share": true, "text": "a"},`, n) + `null]`
		},
	} {
		allocated := func(n int) uint64 {
			fields := fieldsOf(n)
			return cost.Allocated(func() { decoded(t, fields) })
		}
		require.Less(t, allocated(4000), 30*allocated(400), name)
	}
}
