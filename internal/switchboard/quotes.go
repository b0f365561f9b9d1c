package switchboard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pantheon/internal/chat"
	"pantheon/internal/home"
)

// The bounds of what one message points at.
const (
	quoteBytes  = 40_000
	quotesBytes = 80_000
	quotedFiles = 20
)

// quote is a message that an owner or a guest points at, by replying to it, forwarding it or linking to it. An
// outsider's words reach a persona only as a quote.
type quote struct {
	chat.Inbound
	// relation begins the quote's line, as in "Forwarded from".
	relation string
}

// quotesOf returns a message, and what that forwards.
func (in *ingestion) quotesOf(relation string, inbound chat.Inbound) []quote {
	return append([]quote{{inbound, relation}}, in.forwardsOf("That message forwards", inbound)...)
}

func (in *ingestion) forwardsOf(relation string, inbound chat.Inbound) (quotes []quote) {
	for _, forwarded := range inbound.Forwarded {
		if in.standingOf(inbound).isOutsider() {
			forwarded.User = "" // an outsider could forge the author, to pass words off as an owner's
		}
		quotes = append(quotes, quote{forwarded, relation})
	}
	return quotes
}

const openingRelation = "The thread began with"

// quotes returns all that the message points at. opening is the post that its thread hangs from, if a persona needs that.
func (in *ingestion) quotes(opening *chat.Inbound) []quote {
	quotes := in.forwardsOf("Forwarded from", in.Inbound.Inbound)
	if in.Quoted != nil && in.Excerpt != "" {
		excerpt := chat.Inbound{User: in.Quoted.User, UserName: in.Quoted.UserName, FromBot: in.Quoted.FromBot, Text: in.Excerpt}
		quotes = append(quotes, quote{excerpt, "Selected from the words of"})
	}
	if in.Quoted != nil && (in.Quoted.HasContent() || in.Excerpt == "") {
		quotes = append(quotes, in.quotesOf("In reply to", *in.Quoted)...)
	}
	if opening != nil {
		quotes = append(quotes, in.quotesOf(openingRelation, *opening)...)
	}
	return quotes
}

// fetchedQuote is a quote as the persona reads it, with its files.
type fetchedQuote struct {
	text  string
	files attachments
}

type fetchedQuotes []fetchedQuote

// fetchQuotes renders the quotes that fit in the bounds, puts their files in the personas' inboxes, and counts the rest.
func (in *ingestion) fetchQuotes(ctx context.Context, quotes []quote, personas []string) (all fetchedQuotes) {
	bytesLeft, filesLeft := quotesBytes, quotedFiles
	for i, q := range quotes {
		if bytesLeft <= 0 {
			return append(all, fetchedQuote{text: fmt.Sprintf("(Further messages that are left out: %d.)", len(quotes)-i)})
		}
		lookup, cancel := context.WithTimeout(ctx, lookupLimit)
		fetched := fetchedQuote{text: in.quoteLine(lookup, q, min(quoteBytes, bytesLeft))}
		cancel()
		wanted := q.Files[:min(len(q.Files), filesLeft)]
		if len(wanted) < len(q.Files) {
			fetched.text += indent(fmt.Sprintf("\n(Files that are left out: %d.)", len(q.Files)-len(wanted)))
		}
		fetched.files = in.fetchFiles(ctx, wanted, personas)
		bytesLeft -= len(fetched.text)
		filesLeft -= len(wanted)
		all = append(all, fetched)
	}
	return all
}

func (in *ingestion) quoteLine(ctx context.Context, q quote, maxBytes int) string {
	line := q.relation + " " + in.speech(ctx, q.Inbound, maxBytes)
	if q.Link != "" {
		line += indent("\nLink: " + q.Link)
	}
	return line
}

func (all fetchedQuotes) describe(folder home.Folder) string {
	var lines []string
	for _, q := range all {
		lines = append(lines, q.text+indent(strings.TrimSuffix("\n"+q.files.describe(folder), "\n")))
	}
	return strings.Join(lines, "\n")
}

func (all fetchedQuotes) failures() (reasons []string) {
	for _, q := range all {
		reasons = slices.Concat(reasons, q.files.failures())
	}
	return reasons
}
