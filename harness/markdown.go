package harness

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"pantheon/internal/config"
)

var (
	frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)---[^\n]*`)
	fieldLine   = regexp.MustCompile(`(?m)^([\w-]+):[ \t]*(.*)$`)
	comment     = regexp.MustCompile(`(?s)<!--.*?-->`)
	headingLine = regexp.MustCompile(`^(#{1,6}) +(.*?)[ #]*$`)
	underline   = regexp.MustCompile(`^(?:={3,}|-{3,})$`)
	listMarker  = regexp.MustCompile(`^(?:[-*+•·]|\d+[.)]) +`)
	labelLine   = regexp.MustCompile(`^([^:：]{1,30})[:：](.*)$`)
	link        = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	notInSlug   = regexp.MustCompile(`[^a-z0-9]+`)
)

// document is a Markdown file. It is read by lines, since people list things in ways that Markdown does not call a list.
type document struct {
	fields map[string]string // of the front matter, by the slug of the key
	lines  []line
}

// line is a line of a document's body, without the space around it.
type line struct {
	text   string // without a heading's marks
	level  int    // of a heading, or 0
	fenced bool
}

func readDocument(path string) (document, error) {
	text, err := config.ReadText(path)
	// Terminals, editors and chat programs leave these in text that is pasted from them.
	text = strings.NewReplacer("\u00a0", " ", "\u3000", " ", "\u200b", "", "\ufeff", "").Replace(norm.NFC.String(ansi.Strip(text)))
	var doc document
	if head := frontMatter.FindStringSubmatch(text); head != nil {
		doc.fields = parseFields(head[1])
		text = text[len(head[0]):]
	}
	doc.lines = parseLines(comment.ReplaceAllString(text, ""))
	return doc, err
}

func parseFields(head string) map[string]string {
	fields := map[string]string{}
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(head), &nodes); err != nil {
		// People write a colon in a bare value, which is not YAML.
		for _, match := range fieldLine.FindAllStringSubmatch(head, -1) {
			fields[slug(match[1])] = match[2]
		}
	}
	for key, node := range nodes {
		var value string
		if node.Decode(&value) == nil {
			fields[slug(key)] = value
		}
	}
	return fields
}

func parseLines(body string) (lines []line) {
	fenced := false
	for text := range strings.Lines(body) {
		text = strings.TrimSpace(strings.ReplaceAll(text, "\t", "  "))
		heading := headingLine.FindStringSubmatch(text)
		last := len(lines) - 1
		switch {
		case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"):
			fenced = !fenced
		case fenced:
			lines = append(lines, line{text: text, fenced: true})
		case heading != nil:
			lines = append(lines, line{text: heading[2], level: len(heading[1])})
		case underline.MatchString(text) && last >= 0 && lines[last].canBeUnderlined():
			lines[last].level = 1
			if text[0] == '-' {
				lines[last].level = 2
			}
		default:
			lines = append(lines, line{text: text})
		}
	}
	return lines
}

func (l line) canBeUnderlined() bool {
	return l.text != "" && l.level == 0 && !l.fenced && !listMarker.MatchString(l.text) && !strings.Contains(l.text, "|")
}

// field returns a value of the front matter, as one line.
func (d document) field(key string) string { return oneLine(d.fields[key]) }

// labelled returns the value after the first of these labels that has one, as in "- **Name:** Mina". The value may
// stand on the next line. One in brackets is a template's placeholder.
func labelled(lines []line, labels ...string) string {
	for i, l := range lines {
		match := labelLine.FindStringSubmatch(plain(l.text))
		if l.fenced || match == nil || !slices.Contains(labels, strings.ToLower(strings.TrimSpace(match[1]))) {
			continue
		}
		value := plain(match[2])
		if value == "" {
			value = continuation(lines[i+1:])
		}
		if value != "" && !strings.ContainsAny(value[:1], "([<{") {
			return value
		}
	}
	return ""
}

// continuation returns the first of these lines that has text, unless that starts something of its own.
func continuation(lines []line) string {
	for _, l := range lines {
		if l.text == "" {
			continue
		}
		if l.level > 0 || listMarker.MatchString(l.text) || underline.MatchString(l.text) || labelLine.MatchString(l.text) {
			return ""
		}
		return plain(l.text)
	}
	return ""
}

// plain returns a line without its list marker, links and emphasis.
func plain(text string) string {
	text = link.ReplaceAllString(listMarker.ReplaceAllString(strings.TrimSpace(text), ""), "$1")
	text = strings.NewReplacer("**", "", "`", "", `\|`, "|", `\_`, "_", "<br>", " ").Replace(text)
	return strings.Trim(oneLine(text), "*_ ")
}

// oneLine returns a text with single spaces, and without the control characters that a terminal would obey.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// slug returns a text's Latin letters and digits in lower case, without accents, and with a hyphen between words.
func slug(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text))
	return strings.Trim(notInSlug.ReplaceAllString(text, "-"), "-")
}
