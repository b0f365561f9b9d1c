package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/message"

	"golang.org/x/text/unicode/norm"
)

// The limits on notes, searches and excerpts.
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
	ID      int64         `json:"id"`
	Persona string        `json:"persona"`
	At      time.Time     `json:"at"`
	Place   string        `json:"place"`
	Scope   message.Scope `json:"scope"`
	From    string        `json:"from"`
	Prompt  string        `json:"prompt"`
	Reply   string        `json:"reply"`
}

// QueryTerms returns the terms to search for. Of a long text it keeps the start and the end, where a question usually is.
func QueryTerms(text string) []string {
	terms := Terms(text)
	if len(terms) > maxTerms {
		return slices.Concat(terms[:maxTerms/2], terms[len(terms)-maxTerms/2:])
	}
	return terms
}

// Line formats the episode on one line. A long prompt or reply is cut to the part that best matches query.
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
	start := bestWindow(runes, terms)
	shown := string(runes[start:min(start+maxShown, len(runes))]) + "…"
	if start > 0 {
		return "…" + shown
	}
	return shown
}

// bestWindow returns the start of the first window of maxShown characters that contains the most terms.
func bestWindow(runes []rune, terms []string) int {
	var best, most int
	for start := 0; start+maxShown/2 < len(runes); start += maxShown / 2 {
		window := strings.ToLower(string(runes[start:min(start+maxShown, len(runes))]))
		found := 0
		for _, term := range terms {
			if strings.Contains(window, term) {
				found++
			}
		}
		if found > most {
			best = start
			most = found
		}
	}
	return best
}
