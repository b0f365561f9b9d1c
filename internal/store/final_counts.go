package store

import "pantheon/internal/agent"

// addFinalCounts stores the token counts that the mod has reported for a turn's replies. The same replies may be read
// from the transcript before or after this.
func (t *tx) addFinalCounts(persona string, counts []agent.Tokens) {
	for _, tokens := range counts {
		t.exec("INSERT INTO final_counts (persona, at, input, output, cache_write, cache_read) VALUES (?, ?, ?, ?, ?, ?)",
			persona, t.now, tokens.Input, tokens.Output, tokens.CacheWrite, tokens.CacheRead)
	}
	if len(counts) > 0 {
		t.finishReplies(persona)
	}
}

// finishReplies gives each recent unfinished reply its final count of output tokens. The mod reports no reply ids, so a
// reply is matched to the next final count with the same input, cache-write and cache-read tokens. If several counts of
// one turn match and their outputs differ, the reply stays unfinished.
func (t *tx) finishReplies(persona string) {
	t.exec(`UPDATE replies SET output = matched.output, unfinished = 0 FROM (
			SELECT r.id, min(f.output) AS output FROM replies r CROSS JOIN final_counts f USING (persona, input, cache_write, cache_read)
			WHERE r.persona = ? AND r.unfinished AND r.at > ? AND f.at = (SELECT min(at) FROM final_counts
				WHERE (persona, input, cache_write, cache_read) = (r.persona, r.input, r.cache_write, r.cache_read) AND at >= r.at)
			GROUP BY r.id HAVING min(f.output) = max(f.output)
		) matched WHERE replies.id = matched.id`, persona, t.now-recent.Milliseconds())
}
