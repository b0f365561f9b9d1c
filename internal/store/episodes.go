package store

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"pantheon/internal/memory"
	"pantheon/internal/message"
	"pantheon/internal/persona"
)

const selectEpisodes = "SELECT id, persona, at, place, scope, sender, prompt, reply FROM episodes "

func episodeFields(e *memory.Episode) []any {
	return []any{&e.ID, &e.Persona, millis{&e.At}, &e.Place, &e.Scope, &e.From, &e.Prompt, &e.Reply}
}

// indexTokens prefixes each term with the persona's name, so that a search cannot match another persona's episodes.
func indexTokens(persona string, terms []string) []string {
	prefix := hex.EncodeToString([]byte(persona)) + "x"
	all := make([]string, len(terms))
	for i, term := range terms {
		all[i] = prefix + term
	}
	return all
}

// remember stores a finished turn as an episode. If both are stored, the message that opened
// the turn is read last, so its sender, scope and text override those of the message that the turn served.
func (t *tx) remember(name string, turn persona.Remembered) {
	episode := memory.Episode{
		Persona: name,
		At:      time.UnixMilli(t.now),
		Scope:   turn.Scope,
		From:    "at the terminal",
		Prompt:  turn.Prompt,
		Reply:   turn.Reply,
	}
	related, err := collect(t.ctx, t.sql, messageFields, selectMessages+"WHERE id IN (?1, ?2) ORDER BY id = ?1", turn.Opener, turn.Serves)
	t.err = cmp.Or(t.err, err)
	for _, m := range related {
		episode.From = m.From.Name + " (" + string(m.From.Role) + ")"
		episode.Scope = m.Scope
		if m.Origin.Route == message.ToChat {
			episode.Place = m.Origin.Address
		}
		whole, err := withJoined(t.ctx, t.sql, m)
		t.err = cmp.Or(t.err, err)
		episode.Prompt = whole.Text
	}
	t.addEpisode(turn.Conversation, episode)
}

func (t *tx) addEpisode(conversation string, e memory.Episode) {
	const maxKept = 32_000
	truncate := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxKept)], "") }
	t.exec("INSERT INTO episodes (persona, at, conversation, scope, place, sender, prompt, reply) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		e.Persona, e.At.UnixMilli(), conversation, e.Scope, e.Place, e.From, truncate(e.Prompt), truncate(e.Reply))
	terms := indexTokens(e.Persona, append(memory.Terms(e.Prompt), memory.Terms(e.Reply)...))
	t.exec("INSERT INTO episode_terms (rowid, terms) VALUES (last_insert_rowid(), ?)", strings.Join(terms, " "))
}

// AddEpisodes stores episodes that are in no conversation.
func (s *Store) AddEpisodes(ctx context.Context, episodes []memory.Episode) error {
	return s.transact(ctx, time.Time{}, func(t *tx) {
		for _, episode := range episodes {
			t.addEpisode("", episode)
		}
	})
}

// Search is a search of one persona's episodes.
type Search struct {
	Persona, Text string
	Limit         int
	Access        memory.Access
	// Conversation, if set, leaves out the episodes that happened in that conversation or were already recalled in it.
	Conversation string
}

// Search returns the episodes that match, the best first.
func (s *Store) Search(ctx context.Context, search Search) ([]memory.Episode, error) {
	number := func(n *int64) []any { return []any{n} }
	newest, err := collect(ctx, s.db, number, "SELECT coalesce(max(id), 0) FROM episodes")
	if err != nil {
		return nil, err
	}
	allowed, allScopes := search.Access.Scopes()
	scopes, _ := json.Marshal(allowed) // a scope always encodes
	hitsOf := func(terms ...string) []int64 {
		hits, queryErr := collect(ctx, s.db, number, `SELECT e.id FROM episode_terms t JOIN episodes e ON e.id = t.rowid
			WHERE episode_terms MATCH ? AND (? OR e.scope IN (SELECT value FROM json_each(?))) ORDER BY t.rowid DESC LIMIT ?`,
			`"`+strings.Join(terms, `" "`)+`"`, allScopes, string(scopes), memory.MaxHits)
		err = cmp.Or(err, queryErr)
		return hits
	}
	best := memory.Rank(indexTokens(search.Persona, memory.QueryTerms(search.Text)), hitsOf, newest[0], search.Limit)
	// Ranking comes before filtering. Otherwise a conversation that has the best episodes would be given ever worse ones.
	var found []memory.Episode
	for _, id := range best {
		episode, queryErr := collect(ctx, s.db, episodeFields, selectEpisodes+`WHERE id = ?1 AND (?2 = '' OR conversation != ?2
			AND NOT EXISTS (SELECT 1 FROM recalled WHERE conversation = ?2 AND what = ?3))`, id, search.Conversation, strconv.FormatInt(id, 10))
		found = append(found, episode...)
		err = cmp.Or(err, queryErr)
	}
	return found, err
}

// Episodes returns up to limit of a persona's episodes whose ids are greater than after, oldest first.
func (s *Store) Episodes(ctx context.Context, persona string, after int64, limit int) ([]memory.Episode, error) {
	return collect(ctx, s.db, episodeFields, selectEpisodes+"WHERE id > ? AND persona = ? ORDER BY id LIMIT ?", after, persona, limit)
}

// Forget deletes a persona's episodes by id. Without ids it deletes all of them, and the persona's notes too.
// It returns the number of episodes that it deleted.
func (s *Store) Forget(ctx context.Context, persona string, ids []int64) (count int, err error) {
	err = s.transact(ctx, time.Time{}, func(t *tx) {
		list, _ := json.Marshal(append([]int64{}, ids...)) // numbers always encode
		const chosen = " FROM episodes WHERE persona = ?1 AND (?2 = '[]' OR id IN (SELECT value FROM json_each(?2)))"
		t.err = t.sql.QueryRowContext(t.ctx, "SELECT count(*)"+chosen, persona, string(list)).Scan(&count)
		t.exec("DELETE FROM episode_terms WHERE rowid IN (SELECT id"+chosen+")", persona, string(list))
		t.exec("DELETE"+chosen, persona, string(list))
		t.exec("DELETE FROM notes WHERE persona = ? AND ?", persona, len(ids) == 0)
	})
	return count, err
}
