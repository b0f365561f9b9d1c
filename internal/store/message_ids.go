package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"pantheon/internal/message"
)

// ErrAmbiguous is the error for a prefix that several messages' ids have.
var ErrAmbiguous = errors.New("is the start of several messages' ids")

// maxCandidates is how many of those messages the error lists.
const maxCandidates = 10

// FullID returns the id of the one message whose id starts with prefix, in either case of letters.
// Otherwise the error is ErrNotFound or ErrAmbiguous. The latter lists the candidates, but not their texts, since it may go to a chat.
func (s *Store) FullID(ctx context.Context, prefix message.ID) (message.ID, error) {
	if prefix == "" {
		return "", ErrNotFound
	}
	start := strings.ToLower(string(prefix))
	found, err := collect(ctx, s.db, func(m *message.Message) []any { return []any{&m.ID, &m.To, &m.State} },
		"SELECT id, persona, state FROM messages WHERE id >= ?1 AND id < ?2 ORDER BY id = ?1 DESC, seq DESC LIMIT ?3",
		start, start+string(utf8.MaxRune), maxCandidates+1)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", ErrNotFound
	case len(found) == 1 || string(found[0].ID) == start:
		return found[0].ID, nil
	}
	var candidates []string
	for _, m := range found {
		candidates = append(candidates, fmt.Sprintf("%s (to %s, %s)", m.ID, m.To, m.State))
	}
	if len(candidates) > maxCandidates {
		candidates[maxCandidates] = "and older ones"
	}
	return "", fmt.Errorf("%q %w: %s", prefix, ErrAmbiguous, strings.Join(candidates, ", "))
}
