package telegram

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// style is a kind of formatting that is written out in Markdown. Where two begin together, the lower one is outside.
type style int

const (
	quotation style = iota
	link
	struck
	bold
	italic
	subscript
	superscript
	codeBlock
	code
	styles // their number
)

// span is a style over a range of bytes. detail is a link's address or a code block's language.
type span struct {
	style      style
	start, end int
	detail     string
}

// mention is a lower-case handle or a user id, and the byte at which its mention starts.
type mention struct {
	handle string
	start  int
}

// styledText is text with its formatting beside it, whether that came as entities or as rich text.
type styledText struct {
	text     string
	spans    []span
	mentions []mention
}

// entityStyles leaves out bold and italic, which do not change what the words say.
var entityStyles = map[models.MessageEntityType]style{
	models.MessageEntityTypeBlockquote:           quotation,
	models.MessageEntityTypeExpandableBlockquote: quotation,
	models.MessageEntityTypeTextLink:             link,
	models.MessageEntityTypeStrikethrough:        struck,
	models.MessageEntityTypePre:                  codeBlock,
	models.MessageEntityTypeCode:                 code,
}

// maxMention is more bytes than a command and a handle have together.
const maxMention = 128

// withEntities reads entities, which count in UTF-16 units. It ignores one that does not lie within the text.
func withEntities(text string, entities []models.MessageEntity) styledText {
	styled := styledText{text: text}
	var byteOfUnit []int
	for at, r := range text {
		for range utf16.RuneLen(r) {
			byteOfUnit = append(byteOfUnit, at)
		}
	}
	byteOfUnit = append(byteOfUnit, len(text))
	for _, entity := range entities {
		if entity.Offset < 0 || entity.Length < 0 || entity.Length >= len(byteOfUnit)-entity.Offset {
			continue
		}
		start, end := byteOfUnit[entity.Offset], byteOfUnit[entity.Offset+entity.Length]
		switch entity.Type {
		case models.MessageEntityTypeMention, models.MessageEntityTypeBotCommand:
			styled.mention(handleIn(text[start:end]), start)
		case models.MessageEntityTypeTextMention:
			if entity.User != nil && entity.User.ID != 0 {
				styled.mention(strconv.FormatInt(entity.User.ID, 10), start)
			}
		default:
			if style, marked := entityStyles[entity.Type]; marked {
				styled.spans = append(styled.spans, span{style, start, end, cmp.Or(entity.URL, entity.Language)})
			}
		}
	}
	return styled
}

// handleIn returns the handle in "@handle" or "/command@handle", or "".
func handleIn(words string) string {
	if len(words) > maxMention {
		return ""
	}
	_, handle, _ := strings.Cut(words, "@")
	return strings.ToLower(handle)
}

func (s *styledText) mention(handle string, start int) {
	if handle != "" {
		s.mentions = append(s.mentions, mention{handle, start})
	}
}

// addressee returns the handle whose mention begins the text, or "".
func (s styledText) addressee() string {
	first := len(s.text) - len(strings.TrimLeftFunc(s.text, unicode.IsSpace))
	if i := slices.IndexFunc(s.mentions, func(m mention) bool { return m.start <= first }); i >= 0 {
		return s.mentions[i].handle
	}
	return ""
}

// opening matches the mention and the command word with which a message may begin.
var opening = regexp.MustCompile(`^\s*(?:@\w+[\s:,]*)?(?:([!/][\w-]+)(?:@\w+)?(?:\s+|$))?`)

// keepingOpening returns the text with no formatting on its leading mention or command word, where a mark would hide
// them. A command of one line also loses the formatting that comes with an argument that was copied from a post.
func (s styledText) keepingOpening() styledText {
	match := opening.FindStringSubmatch(s.text)
	isCommand := match[1] != "" && !strings.Contains(strings.TrimSpace(s.text), "\n")
	var spans []span
	for _, sp := range s.spans {
		if isCommand && sp.style != link && sp.style != struck {
			continue
		}
		if sp.style != link {
			sp.start = max(sp.start, len(match[0]))
		}
		spans = append(spans, sp)
	}
	s.spans = spans
	return s
}

// onlyLinks returns the text with no formatting but its links.
func (s styledText) onlyLinks() styledText {
	s.spans = slices.DeleteFunc(slices.Clone(s.spans), func(sp span) bool { return sp.style != link })
	return s
}

// mark is the start or the end of a span, at a byte of the text.
type mark struct {
	at    int
	opens bool
	style style
	text  string
}

// markdown writes the text with its formatting. The text itself is not escaped, so a model reads what was typed.
func (s styledText) markdown() string {
	var out markWriter
	written := 0
	for _, m := range s.marks() {
		out.words(s.text[written:m.at])
		out.mark(m)
		written = m.at
	}
	out.words(s.text[written:])
	return out.String()
}

// marks returns the marks in the order in which they are written. A span that overlaps an earlier one of its style
// adds nothing unless it is a link, so each byte is looked at only once for each style.
func (s styledText) marks() []mark {
	spans := slices.Clone(s.spans)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end, int(a.style-b.style)) })
	var starts, ends []mark
	var reached [styles]int
	for _, sp := range spans {
		if sp.style == link {
			ends = append(ends, mark{at: sp.end, style: link, text: " (" + sp.detail + ")"})
			continue
		}
		inCode := sp.start < max(reached[code], reached[codeBlock])
		if sp.start >= sp.end || sp.start < reached[sp.style] || inCode {
			continue
		}
		reached[sp.style] = sp.end
		sp = sp.trimmed(s.text)
		if sp.start >= sp.end {
			continue
		}
		before, after := sp.delimiters(s.text[sp.start:sp.end])
		starts = append(starts, mark{sp.start, true, sp.style, before})
		ends = append(ends, mark{sp.end, false, sp.style, after})
	}
	// At one byte, spans end before others begin, and the one that began last ends first.
	slices.Reverse(ends)
	marks := slices.Concat(ends, starts)
	slices.SortStableFunc(marks, func(a, b mark) int { return a.at - b.at })
	return marks
}

// trimmed leaves out the space at a span's edges, beside which Markdown does not see a mark. Code keeps its indentation.
func (sp span) trimmed(text string) span {
	sp.end = sp.start + len(strings.TrimRightFunc(text[sp.start:sp.end], unicode.IsSpace))
	if sp.style != codeBlock {
		sp.start = sp.end - len(strings.TrimLeftFunc(text[sp.start:sp.end], unicode.IsSpace))
	}
	return sp
}

func (sp span) delimiters(inner string) (before, after string) {
	switch sp.style {
	case struck:
		return "~~", "~~"
	case bold:
		return "**", "**"
	case italic:
		return "*", "*"
	case subscript:
		return "<sub>", "</sub>"
	case superscript:
		return "<sup>", "</sup>"
	case code:
		if ticks := fence(inner, 1); len(ticks) > 1 {
			return ticks + " ", " " + ticks
		}
		return "`", "`"
	case codeBlock:
		ticks := fence(inner, 3)
		return ticks + oneLine(strings.ReplaceAll(sp.detail, "`", "")) + "\n", "\n" + ticks
	default:
		return "", ""
	}
}

// fence returns a run of backticks that is longer than any in text, and no shorter than least.
func fence(text string, least int) string {
	run := 0
	for _, r := range text {
		if r != '`' {
			run = 0
			continue
		}
		run++
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// markWriter writes words and marks, and gives a quotation or a code block lines of its own.
type markWriter struct {
	strings.Builder
	quoting bool
	midLine bool
	// owed is how many line breaks must come before the next words, because a block has just ended.
	owed int
}

func (w *markWriter) words(text string) {
	if text == "" {
		return
	}
	given := len(text) - len(strings.TrimLeft(text, "\n"))
	text = strings.Repeat("\n", max(0, w.owed-given)) + text
	w.owed = 0
	for line := range strings.Lines(text) {
		if w.quoting && !w.midLine {
			w.WriteString("> ")
		}
		w.WriteString(line)
		w.midLine = !strings.HasSuffix(line, "\n")
	}
}

func (w *markWriter) mark(m mark) {
	isBlock := m.style == quotation || m.style == codeBlock
	if isBlock && m.opens && w.midLine {
		w.words("\n")
	}
	w.words(m.text)
	switch {
	case m.style == quotation && m.opens:
		w.quoting = true
	case m.style == quotation:
		// Without an empty line, Markdown would count the sender's next words as quoted.
		w.quoting = false
		w.owed = 2
	case m.style == codeBlock && !m.opens:
		w.owed = 1
	}
}
