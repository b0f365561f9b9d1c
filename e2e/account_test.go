package e2e

import (
	"time"

	"github.com/stretchr/testify/require"

	"pantheon/internal/testkit/account"
)

// subscribed holds the persona keys that have Claude Code use the login of subscribe.
const subscribed = account.PersonaKeys

// subscribe stores a made-up login to a plan, such as "max". flags is a JSON object of the account's feature flags.
func (w *world) subscribe(plan, flags string) {
	require.NoError(w.t, account.Subscribe(w.User, plan, flags))
}

// storeLogin replaces the login with one that lapses after the given time.
func (w *world) storeLogin(lasts time.Duration) {
	require.NoError(w.t, account.StoreLogin(w.User, "max", lasts))
}
