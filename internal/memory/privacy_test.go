package memory_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/message/place"
)

var (
	public         = message.PublicScope
	terminal       = message.OwnerScope
	ownersDirect   = message.PrivateScope("slack:U0OWNER")
	guestsDirect   = message.PrivateScope("slack:U0GUEST")
	privateChannel = message.PrivateScope("slack:C0PRIVATE")
	everyScope     = []message.Scope{public, terminal, ownersDirect, guestsDirect, privateChannel}
)

func allowed(access memory.Access) (scopes []message.Scope) {
	for _, scope := range everyScope {
		if access.Allows(scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

func TestWhatMayBeRecalledWhere(t *testing.T) {
	for name, c := range map[string]struct {
		access memory.Access
		want   []message.Scope
	}{
		"the zero value":                {memory.Access{}, []message.Scope{public}},
		"an owner in a public channel":  {memory.AccessFor(public, message.Owner), []message.Scope{public}},
		"an owner in a private channel": {memory.AccessFor(privateChannel, message.Owner), []message.Scope{public, privateChannel}},
		"an owner's direct messages":    {memory.AccessFor(ownersDirect, message.Owner), []message.Scope{public, terminal, ownersDirect}},
		"a guest's direct messages":     {memory.AccessFor(guestsDirect, message.Guest), []message.Scope{public, guestsDirect}},
		"a chain with no known start":   {memory.AccessFor(ownersDirect, ""), []message.Scope{public, ownersDirect}},
		"the terminal":                  {memory.AccessFor(terminal, message.Owner), []message.Scope{public, terminal}},
		"a person at a shell":           {memory.FullAccess(), everyScope},
	} {
		assert.Equal(t, c.want, allowed(c.access), name)
		if listed, all := c.access.Scopes(); !all {
			assert.Subset(t, c.want, listed, "%s: a query must find no more than Allows does", name)
		}
	}
}

func TestAMessageWhoseScopeWasNeverSetIsPrivate(t *testing.T) {
	assert.False(t, memory.AccessFor(public, message.Owner).Allows(message.Message{}.Scope))
}

func TestATurnReadsPrivateThreadsOnlyInItsOwnChannel(t *testing.T) {
	at := func(text string) place.Place {
		parsed, err := place.Parse(text)
		require.NoError(t, err)
		return parsed
	}
	thread := at("slack:C0PRIVATE/1700000000.000100")
	assert.True(t, memory.Access{}.ForThread(thread, at("slack:C0PRIVATE/1700000000.000200")).Allows(privateChannel))
	assert.False(t, memory.Access{}.ForThread(thread, at("slack:C0PUBLIC")).Allows(privateChannel))
	assert.False(t, memory.Access{}.ForThread(thread, place.Place{}).Allows(privateChannel))
}
