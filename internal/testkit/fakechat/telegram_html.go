package fakechat

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	// htmlToken is a tag, an entity, a run of text, or else one character that should have been escaped.
	htmlToken = regexp.MustCompile(`<(/?)([\w-]+)((?:\s+[\w-]+(?:="[^"<>]*"|='[^'<>]*')?)*)\s*>|&(?:lt|gt|amp|quot|#\d+|#x[[:xdigit:]]+);|[^<>&]+|.`)
	htmlTags  = strings.Fields("b strong i em u ins s strike del a code pre blockquote span tg-spoiler tg-emoji")
	href      = regexp.MustCompile(`href="([^"]*)"`)
	username  = regexp.MustCompile(`\B@[A-Za-z]\w{3,}`)
)

// telegramShown is what Telegram shows of a message.
type telegramShown struct {
	text       string
	bold, code []string
	pings      bool
	entities   int
	links      []entity

	open   []string // the tags not yet closed, outermost first
	starts []int    // where in text each of them began
}

func readTelegramText(raw, mode string) (telegramShown, error) {
	if mode == "" {
		return telegramShown{text: raw, pings: username.MatchString(raw)}, nil
	}
	var r telegramShown
	if !strings.EqualFold(mode, "HTML") {
		return r, fmt.Errorf("the fake reads only HTML, not %s", mode)
	}
	offset := 0
	for _, match := range htmlToken.FindAllStringSubmatch(raw, -1) {
		token := match[0]
		closing := match[1] != ""
		tag := strings.ToLower(match[2])
		attributes := match[3]
		var err error
		switch {
		case closing:
			err = r.end(tag)
		case tag != "":
			err = r.begin(tag, attributes)
		case token == "<" || token == ">" || token == "&":
			err = fmt.Errorf("unescaped %q", token)
		default:
			r.text += html.UnescapeString(token)
			isCode := r.inside("code") || r.inside("pre")
			if !isCode && username.MatchString(token) {
				r.pings = true
			}
		}
		if err != nil {
			return r, fmt.Errorf("%w at byte offset %d", err, offset)
		}
		offset += len(token)
	}
	if len(r.open) > 0 {
		return r, fmt.Errorf("can't find end tag corresponding to start tag %q", r.open[0])
	}
	return r, nil
}

func (r *telegramShown) inside(tag string) bool { return slices.Contains(r.open, tag) }

// mayNest reports whether a tag may begin inside the tags that are open.
func (r *telegramShown) mayNest(tag string) bool {
	switch {
	case r.inside("code"):
		return false
	case r.inside("pre"):
		return tag == "code"
	case tag == "blockquote" || tag == "a":
		return !r.inside(tag)
	}
	return true
}

func (r *telegramShown) begin(tag, attributes string) error {
	switch {
	case !slices.Contains(htmlTags, tag), tag == "span" && !strings.Contains(attributes, "tg-spoiler"):
		return fmt.Errorf("unsupported start tag %q", tag)
	case !r.mayNest(tag):
		return fmt.Errorf("tag %q cannot be nested here", tag)
	}
	if !r.inside("pre") {
		r.entities++
	}
	r.pings = r.pings || tag == "a" && strings.Contains(attributes, "tg://user")
	if address := href.FindStringSubmatch(attributes); tag == "a" && address != nil {
		r.links = append(r.links, entity{Type: "text_link", Offset: utf16Length(r.text), URL: html.UnescapeString(address[1])})
	}
	r.open = append(r.open, tag)
	r.starts = append(r.starts, len(r.text))
	return nil
}

func (r *telegramShown) end(tag string) error {
	last := len(r.open) - 1
	if last < 0 || r.open[last] != tag {
		return fmt.Errorf("unmatched end tag %q", tag)
	}
	inner := r.text[r.starts[last]:]
	r.open = r.open[:last]
	r.starts = r.starts[:last]
	switch {
	case tag == "a" && len(r.links) > 0:
		link := &r.links[len(r.links)-1]
		link.Length = utf16Length(inner)
		if link.URL == inner {
			r.links = r.links[:len(r.links)-1] // a link that shows its own address gets a url entity, as a typed address does
		}
	case tag == "b", tag == "strong":
		r.bold = append(r.bold, inner)
	case tag == "pre", tag == "code" && !r.inside("pre"):
		r.code = append(r.code, inner)
	}
	return nil
}
