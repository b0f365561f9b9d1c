package markup

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxLink leaves room in one post for both a link's address and its label.
const maxLink = 1800

const (
	// Letters outside ASCII belong to an address only after a separator:
	// anywhere else they are the sentence going on, as in "example.com에서".
	urlWord = `[^\x00-\x7f\pP\pZ\pS\pC]+`
	urlText = `[/=#_+-]` + urlWord + `|[\w.~:/?#@!$&'+,;=%-]`
	urlTail = `://(?:` + urlText + `|\((?:` + urlText + `|` + urlWord + `)*\))+`

	sentenceEnd = `.,:;!?'_~`
)

// These are slow to compile, so they are compiled at first use. Every hook starts this program, and needs neither.
var (
	bareURL     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i:https?)` + urlTail) })
	leadingTail = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + urlTail) })
)

func linkable(address string) bool {
	u, err := url.Parse(address)
	if err != nil || len(html.EscapeString(address)) > maxLink || strings.ContainsFunc(address, unicode.IsSpace) {
		return false
	}
	switch u.Scheme {
	case "http", "https":
		return u.Host != ""
	case "mailto":
		return u.Opaque != ""
	}
	return false
}

// spells reports whether label already tells the reader the address.
func spells(label, address string) bool { return label == address || "mailto:"+label == address }

// linkify makes links of the bare addresses in s.
func linkify(s Span) Text {
	if s.Code || s.Link != "" {
		return Text{s}
	}
	var out Text
	done := 0
	for _, at := range bareURL().FindAllStringIndex(s.Text, -1) {
		link := s.Style
		link.Link = strings.TrimRight(s.Text[at[0]:at[1]], sentenceEnd)
		if linkable(link.Link) {
			out = out.with(s.Text[done:at[0]], s.Style).with(link.Link, link)
			done = at[0] + len(link.Link)
		}
	}
	return out.with(s.Text[done:], s.Style)
}

func (t Text) with(text string, style Style) Text {
	if text == "" {
		return t
	}
	return append(t, Span{text, style})
}

// urlGuard steps over a bare address, so that its underscores are no emphasis.
type urlGuard struct{}

func (urlGuard) Trigger() []byte { return []byte{':'} }

func (urlGuard) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	length := len(strings.TrimRight(string(leadingTail().Find(line)), sentenceEnd))
	if length == 0 {
		return nil
	}
	block.Advance(length)
	return ast.NewTextSegment(segment.WithStop(segment.Start + length))
}
