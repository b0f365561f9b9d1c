package switchboard

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"pantheon/internal/chat"
	"pantheon/internal/config"
	"pantheon/internal/message/place"
	"pantheon/internal/store"
	"pantheon/internal/switchboard/route"
)

// choose decides who answers the message. It asks the router if the rules leave that open.
func (in *ingestion) choose(ctx context.Context, plain chat.PlainText) (route.Choice, error) {
	choice, reachable, err := in.applyRules(ctx, plain)
	if in.isRevision() && (choice.Rule == route.Router || choice.Rule == route.Thread && len(in.earlier) > 0) {
		// An edited message that names nobody stays with the persona that first got it, even if another owns the thread now.
		choice.To = nil
		for _, m := range in.earlier {
			choice.To = []string{m.To}
		}
	} else if choice.Rule == route.Router && len(reachable) > 0 {
		choice.To = []string{in.askRouter(ctx, in.config.Chats[in.service].DefaultPersona, reachable, choice.Text)}
	}
	return choice, err
}

// applyRules applies the routing rules, and sets in.owned. It also returns the personas that the router may choose
// from.
func (in *ingestion) applyRules(ctx context.Context, plain chat.PlainText) (route.Choice, []config.Persona, error) {
	settings := in.config.Chats[in.service]
	owner, err := in.sb.Store.ThreadOwner(ctx, in.Place)
	former, formerErr := in.sb.Store.FormerPlace(ctx, in.Place.WithoutThread())
	in.owned = owner != ""
	m := route.Message{
		Text:        plain.Text,
		Mentions:    in.Mentions,
		Addressee:   in.Addressee,
		ThreadOwner: cmp.Or(owner, in.personaOf(in.Starter)),
		Routed:      slices.Contains(settings.RoutedChannels, in.Place.Channel) || slices.Contains(settings.RoutedChannels, former.Channel),
	}
	if in.Text == "" && len(in.Forwarded) > 0 && m.ThreadOwner == "" && err == nil {
		// A comment on a forward comes just before it, as a message of its own, and says whom both are for.
		m.ThreadOwner, err = in.sb.Store.LastAddressed(ctx, in.Place, in.User, in.At.Add(-maxGapInAct))
	}
	if in.Direct {
		m.DirectTo = in.By
	} else if in.Quoted != nil {
		if repliedTo := in.personaOf(in.Quoted.User); repliedTo != "" {
			// A reply to a persona's post addresses it, whoever owned the thread and whoever else is named.
			m.ThreadOwner = repliedTo
			m.Addressee = ""
		}
		m.RepliesToOther = in.Quoted.User != "" && in.Quoted.User != in.User && !in.Quoted.FromBot
	}
	personas, reachable := in.candidates(former)
	choice := route.Choose(m, personas)
	if choice.Rule == route.Mention && in.canDropMention(plain) {
		choice.Text = plain.Rest
	}
	return choice, reachable, errors.Join(err, formerErr)
}

// candidates returns every persona as the routing rules see it, and those whose bots listen on this service.
// former is the place that the group was before it got a new id, by which the configuration may still know it.
func (in *ingestion) candidates(former place.Place) (personas []route.Persona, reachable []config.Persona) {
	for _, p := range in.config.Personas {
		known := route.Persona{
			Name:        p.Name,
			DisplayName: p.DisplayName,
			Overhears:   slices.Contains(p.AutoChannels, in.Place.WithoutThread()) || slices.Contains(p.AutoChannels, former),
		}
		i := slices.IndexFunc(in.bots, func(bot store.Bot) bool { return bot.Persona == p.Name })
		// A persona on its agent's own plugin gets its messages from there.
		if bot, has := p.Bot(in.service); has && !bot.SendOnly && i >= 0 {
			known.Handle = in.bots[i].Handle
			reachable = append(reachable, p)
		}
		personas = append(personas, known)
	}
	return personas, reachable
}

// canDropMention reports whether the message mentions only one user, and has some content without that mention.
func (in *ingestion) canDropMention(plain chat.PlainText) bool {
	mentionsOne := len(slices.Compact(slices.Clone(in.Mentions))) == 1
	return mentionsOne && (plain.Rest != "" || len(in.Files) > 0 || len(in.Forwarded) > 0)
}

// askRouter returns the router's choice. It falls back on the preferred persona, or else on the first.
func (in *ingestion) askRouter(ctx context.Context, preferred string, among []config.Persona, text string) string {
	fallback := among[0]
	if i := slices.IndexFunc(among, func(p config.Persona) bool { return p.Name == preferred }); i >= 0 {
		fallback = among[i]
	}
	if len(among) == 1 || text == "" {
		return fallback.Name
	}
	through, _ := in.config.Router(fallback) // the configuration has checked that there is one
	name, err := in.sb.AskRouter(ctx, through, among, text)
	if err != nil {
		in.sb.Log.Warn("the router failed, so the default persona answers", "persona", fallback.Name, "error", err)
		return fallback.Name
	}
	return name
}
