package memory

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// The bounds.
const (
	MaxNote  = 2000 // characters
	NoteLife = 7 * 24 * time.Hour
	// MaxHits is how many of a term's latest episodes are looked at, which keeps a search's cost the same at any size.
	MaxHits  = 40
	maxTerms = 16
	maxShown = 500 // characters of a prompt, and of a reply
)

// Episode is a finished turn.
type Episode struct {
	ID      int64     `json:"id"`
	Persona string    `json:"persona"`
	At      time.Time `json:"at"`
	Place   string    `json:"place"`
	Scope   string    `json:"scope"`
	From    string    `json:"from"`
	Prompt  string    `json:"prompt"`
	Reply   string    `json:"reply"`
}

// QueryTerms keeps the start and the end of a long text, where a question usually is.
func QueryTerms(text string) []string {
	terms := Terms(text)
	if len(terms) > maxTerms {
		return slices.Concat(terms[:maxTerms/2], terms[len(terms)-maxTerms/2:])
	}
	return terms
}

// Ranking scores episodes by how rare the terms are that they have.
type Ranking struct {
	newest int64
	scores map[int64]float64
}

// NewRanking takes the id of the newest episode, which stands for how many there are.
func NewRanking(newest int64) *Ranking { return &Ranking{newest, map[int64]float64{}} }

// Weight is higher for a rarer term. Where its hits, newest first, were cut off, their spread tells how common it is.
func (r *Ranking) Weight(hits []int64) float64 {
	span := r.newest
	if len(hits) == MaxHits {
		span -= hits[MaxHits-1] - 1
	}
	return math.Log(1 + float64(span)/float64(max(len(hits), 1)))
}

// Add counts a weight for each of the hits.
func (r *Ranking) Add(hits []int64, weight float64) {
	for _, id := range hits {
		r.scores[id] += weight
	}
}

// Best returns the best ids, the newer of equals first, and none that is far behind the first.
func (r *Ranking) Best(limit int) []int64 {
	ids := slices.SortedFunc(maps.Keys(r.scores), func(a, b int64) int { return cmp.Or(cmp.Compare(r.scores[b], r.scores[a]), cmp.Compare(b, a)) })
	return slices.DeleteFunc(slices.Clone(ids[:min(len(ids), limit)]), func(id int64) bool { return r.scores[id] < r.scores[ids[0]]/3 })
}

// Line is the episode on one line, cut around what a query has found.
func (e Episode) Line(query string, zone *time.Location) string {
	terms := QueryTerms(query)
	return fmt.Sprintf("%s, %s: %s => %s", e.At.In(zone).Format("2006-01-02 15:04"), strings.TrimSpace(e.From+" "+e.Place),
		excerpt(e.Prompt, terms), cmp.Or(excerpt(e.Reply, terms), "(no reply)"))
}

func excerpt(text string, terms []string) string {
	runes := []rune(norm.NFC.String(strings.Join(strings.Fields(text[:min(len(text), maxIndexed)]), " ")))
	if len(runes) <= maxShown {
		return string(runes)
	}
	best, most := 0, 0
	for start := 0; start+maxShown/2 < len(runes); start += maxShown / 2 {
		window := strings.ToLower(string(runes[start:min(start+maxShown, len(runes))]))
		if found := len(slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return !strings.Contains(window, term) })); found > most {
			best, most = start, found
		}
	}
	return "…"[:min(best, 1)*len("…")] + string(runes[best:min(best+maxShown, len(runes))]) + "…"
}
