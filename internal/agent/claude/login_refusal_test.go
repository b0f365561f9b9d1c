package claude

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoginIsRefusedOnlyOnceRenewingHasNotHelped(t *testing.T) {
	const box = "\n\n────────\n❯ \n────────\n"
	for above, want := range map[string]string{
		"✻ 401 OAuth token has expired. · retrying in 7s · attempt 5/10":                  "401 OAuth token has expired.",
		"✻ Authentication failed · retrying in 4s · attempt 4/10":                         "Authentication failed",
		"✻ 401 OAuth token has expired. · retrying in 2s · attempt 3/10":                  "",
		"✻ API error · retrying in 1s · attempt 2/10":                                     "",
		"✻ 500 Internal error 401 · retrying in 7s · attempt 5/10":                        "",
		"∷ It said:\n  ✻ 401 No. · retrying in 7s · attempt 5/10\n\n✻ Thinking… (3s · ↓)": "",
	} {
		assert.Equal(t, want, loginRefusal("❯ hi\n\n"+above+box), above)
	}
}
