package slack

import (
	"cmp"
	"context"
	"sync"
	"time"

	slackapi "github.com/slack-go/slack"
)

// names remembers what users and channels are called.
type names struct{ known sync.Map }

type name struct {
	text   string
	public bool
	at     time.Time
}

// of returns the cached name of an id. It asks again after a while, since a channel can be renamed or made private.
func (n *names) of(id string, ask func() (name, error)) name {
	const keep = 10 * time.Minute
	stored, _ := n.known.Load(id)
	old, _ := stored.(name)
	if time.Since(old.at) < keep {
		return old
	}
	found, err := ask()
	if err != nil || found.text == "" {
		return name{text: cmp.Or(old.text, id)}
	}
	found.at = time.Now()
	n.known.Store(id, found)
	return found
}

func (b *Bot) userName(ctx context.Context, id string) string {
	return b.names.of(id, func() (name, error) {
		user, err := b.api.GetUserInfoContext(ctx, id)
		if err != nil {
			return name{}, err
		}
		return name{text: cmp.Or(user.Profile.DisplayName, user.Profile.RealName, user.RealName, user.Name)}, nil
	}).text
}

func (b *Bot) channel(ctx context.Context, id string) name {
	return b.names.of(id, func() (name, error) {
		channel, err := b.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: id})
		if err != nil {
			return name{}, err
		}
		return name{text: channel.Name, public: !channel.IsPrivate && !channel.IsGroup && !channel.IsIM && !channel.IsMpIM}, nil
	})
}
