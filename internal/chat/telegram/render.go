package telegram

import (
	"strings"

	"pantheon/internal/chat/markup"
)

// Telegram takes 4,096 units and about 100 entities. At 6 bytes a unit for the
// longest escape, plus the tags, a part also keeps under its 32,768 raw bytes.
var partLimits = markup.Limits{Units: 3900, Styles: 90}

var (
	htmlText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	htmlAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
)

// part is one post, in Telegram's HTML and, should that be refused, as plain text.
type part struct {
	html, plain string
}

// render turns markdown into posts: none if it is blank, and none that is blank.
func render(markdown string) []part {
	var parts []part
	for _, p := range markup.Split(markup.Parse(markdown), partLimits) {
		parts = append(parts, part{html: partHTML(p), plain: p.Plain()})
	}
	return parts
}

func partHTML(p markup.Part) string {
	var out strings.Builder
	for i, b := range p {
		out.WriteString(p.Gap(i))
		if b.Quoted && (i == 0 || !p[i-1].Quoted) {
			out.WriteString("<blockquote>")
		}
		out.WriteString(blockHTML(b))
		if b.Quoted && (i == len(p)-1 || !p[i+1].Quoted) {
			out.WriteString("</blockquote>")
		}
	}
	return out.String()
}

func blockHTML(b markup.Block) string {
	inner := textHTML(b.Text)
	switch {
	case b.Kind != markup.Code:
		return b.Marker() + inner
	case b.Language != "":
		inner = `<code class="language-` + b.Language + `">` + inner + "</code>"
	}
	return tagged("pre", inner)
}

func textHTML(t markup.Text) string {
	var out strings.Builder
	for i, s := range t {
		if t.StartsLink(i) {
			out.WriteString(`<a href="` + htmlAttribute.Replace(s.Link) + `">`)
		}
		out.WriteString(spanHTML(s))
		if t.EndsLink(i) {
			out.WriteString("</a>")
		}
	}
	return out.String()
}

func spanHTML(s markup.Span) string {
	html := htmlText.Replace(s.Text)
	// Code combines with no other entity, and a link matters more than its font.
	if s.Code && s.Link == "" {
		return tagged("code", html)
	}
	if s.Strike {
		html = tagged("s", html)
	}
	if s.Italic {
		html = tagged("i", html)
	}
	if s.Bold {
		html = tagged("b", html)
	}
	return html
}

func tagged(name, inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }
