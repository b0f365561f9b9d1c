package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"pantheon/internal/agent"
)

// Use is some of a persona's turns and tokens, all from one day.
type Use struct {
	Persona string
	// Job names the job whose runs have used the turns and tokens. It is empty for any other work.
	Job string
	// Day is a date such as 2030-01-31.
	Day    string
	Turns  int
	Tokens agent.Tokens
	// Unfinished is the number of replies whose output is counted only in part.
	Unfinished int
	// Unsplit are tokens that an earlier release has counted, of unknown kind and job.
	Unsplit int
}

// jobOfReply is the SQL for the job that the reply r belongs to. It looks up the reply's turn by id, among the ended
// turns and then in the persona's state. If the id is not known, it takes the turn that was running at the reply's time.
const jobOfReply = `coalesce(
	(SELECT job FROM turns WHERE persona = r.persona AND id = r.turn AND id != ''),
	(SELECT coalesce(m.sender_name, '') FROM personas p
		LEFT JOIN messages m ON m.id = p.state ->> '$.turn.cause.serves' AND m.sender_role = 'job'
		WHERE p.name = r.persona AND p.state ->> '$.turn.id' = r.turn),
	(SELECT iif(ended_at >= r.at, job, '') FROM turns WHERE persona = r.persona AND began_at <= r.at ORDER BY began_at DESC LIMIT 1),
	'')`

// UseBetween returns what all personas have used from the day of first to the day of last, in first's zone.
// It asks for one day at a time, so that a long period holds up no other work on the database.
func (s *Store) UseBetween(ctx context.Context, first, last time.Time) ([]Use, error) {
	var all []Use
	for i := 0; ctx.Err() == nil; i++ {
		noon := time.Date(first.Year(), first.Month(), first.Day()+i, 12, 0, 0, 0, first.Location())
		if midnightOf(noon).After(last) {
			return all, nil
		}
		uses, err := s.useOn(ctx, noon)
		if err != nil {
			return nil, err
		}
		all = append(all, uses...)
	}
	return nil, ctx.Err()
}

func (s *Store) useOn(ctx context.Context, noon time.Time) ([]Use, error) {
	date := noon.Format(time.DateOnly)
	start := midnightOf(noon).UnixMilli()
	end := midnightOf(noon.AddDate(0, 0, 1)).UnixMilli()
	tokenFields := func(u *Use) []any {
		return []any{&u.Persona, &u.Job, &u.Tokens.Input, &u.Tokens.Output, &u.Tokens.CacheWrite, &u.Tokens.CacheRead, &u.Unfinished}
	}
	tokens, tokensErr := collect(ctx, s.db, tokenFields, "SELECT persona, "+jobOfReply+`,
		sum(input), sum(output), sum(cache_write), sum(cache_read), sum(unfinished)
		FROM replies r WHERE at >= ? AND at < ? GROUP BY 1, 2`, start, end)
	turns, turnsErr := collect(ctx, s.db, func(u *Use) []any { return []any{&u.Persona, &u.Job, &u.Turns} },
		"SELECT persona, job, count(*) FROM turns WHERE began_at >= ? AND began_at < ? GROUP BY 1, 2", start, end)
	unsplit, unsplitErr := collect(ctx, s.db, func(u *Use) []any { return []any{&u.Persona, &u.Unsplit} },
		"SELECT persona, tokens FROM usage WHERE day = ?", date)
	uses := slices.Concat(tokens, turns, unsplit)
	for i := range uses {
		uses[i].Day = date
	}
	return uses, errors.Join(tokensErr, turnsErr, unsplitErr)
}

func midnightOf(day time.Time) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, day.Location())
}

// Today returns a persona's turns and tokens on the day of now.
func (s *Store) Today(ctx context.Context, persona string, now time.Time) (turns, tokens int, err error) {
	midnight := midnightOf(now)
	err = s.db.QueryRowContext(context.WithoutCancel(ctx), `SELECT (SELECT count(*) FROM turns WHERE persona = ?1 AND began_at >= ?2),
		coalesce((SELECT sum(input + output + cache_write + cache_read) FROM replies WHERE persona = ?1 AND at >= ?2), 0) +
		coalesce((SELECT tokens FROM usage WHERE persona = ?1 AND day = ?3), 0)`, persona, midnight.UnixMilli(), now.Format(time.DateOnly)).Scan(&turns, &tokens)
	return turns, tokens, err
}
