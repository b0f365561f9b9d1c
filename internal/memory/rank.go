package memory

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Rank returns the ids of the episodes that best match some terms, the best first. Rarer terms count for more.
// hitsOf returns up to MaxHits episodes that have all the given terms, the newest first.
// newest is the id of the newest episode, which serves as an estimate of the number of episodes.
func Rank(terms []string, hitsOf func(terms ...string) []int64, newest int64, limit int) []int64 {
	scores := map[int64]float64{}
	count := func(hits []int64) {
		for _, id := range hits {
			scores[id] += weight(hits, newest)
		}
	}
	commonTerms := map[string]float64{} // the weight of each term that has more hits than were read
	for _, term := range terms {
		hits := hitsOf(term)
		count(hits)
		if len(hits) == MaxHits {
			commonTerms[term] = weight(hits, newest)
		}
	}
	// An old episode may have nothing rare but its mix of words, so the two rarest common terms are also tried together.
	rarest := slices.SortedFunc(maps.Keys(commonTerms), func(a, b string) int { return cmp.Compare(commonTerms[b], commonTerms[a]) })
	if len(rarest) > 1 {
		count(hitsOf(rarest[0], rarest[1]))
	}
	return best(scores, limit)
}

// weight is higher for a rarer term. If its hits were cut off at MaxHits, how far back they reach tells how common it is.
func weight(hits []int64, newest int64) float64 {
	span := newest
	if len(hits) == MaxHits {
		span -= hits[MaxHits-1] - 1
	}
	return math.Log(1 + float64(span)/float64(max(len(hits), 1)))
}

// best returns up to limit ids by descending score, the newer first among equals.
// It leaves out any episode that has under a third of the top score.
func best(scores map[int64]float64, limit int) []int64 {
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
	var kept []int64
	for _, id := range ids {
		if len(kept) < limit && scores[id] >= scores[ids[0]]/3 {
			kept = append(kept, id)
		}
	}
	return kept
}
