package fakechat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxBlocks       = 50
	maxMarkdown     = 12000
	maxTableRows    = 100
	maxTableColumns = 20
)

// blockChildren lists what each container may hold; "" is the message itself.
var blockChildren = map[string][]string{
	"":                       {"rich_text", "section", "header", "context", "divider", "markdown", "table", "actions"},
	"section":                {"mrkdwn", "plain_text"},
	"header":                 {"plain_text"},
	"context":                {"mrkdwn", "plain_text"},
	"table":                  {"raw_text", "rich_text"},
	"rich_text":              {"rich_text_section", "rich_text_list", "rich_text_quote", "rich_text_preformatted"},
	"rich_text_list":         {"rich_text_section"},
	"rich_text_section":      inlineElements,
	"rich_text_quote":        inlineElements,
	"rich_text_preformatted": {"text", "link"},
}

var (
	inlineElements = []string{"text", "link", "emoji", "user", "usergroup", "channel", "broadcast"}
	// maxBlockText limits a text object by the block that holds it.
	maxBlockText = map[string]int{"section": 3000, "context": 3000, "header": 150}

	controlPing = regexp.MustCompile(`<(!(channel|here|everyone|subteam\^)|@[UW])`)
	barePing    = regexp.MustCompile(`\B@(channel|here|everyone)\b`)
	control     = regexp.MustCompile(`<(?:[^<>|]*\|)?([^<>]*)>`)
	unescaper   = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

	// In a span, groups 1 and 2 are code and group 3 is bold. mrkdwn's
	// asterisks count only at word boundaries, which group 4 takes in.
	markdownSpan = regexp.MustCompile("(?s)```(?:\\w*\n)?(.+?)\n?```|`([^`\n]+)`|\\*\\*([^*\n]+)\\*\\*()")
	mrkdwnSpan   = regexp.MustCompile("(?s)```\n?(.+?)\n?```|`([^`\n]+)`|\\B\\*([^*\n]+)\\*($|[^\\pL\\pN])")
)

// block is any node of Block Kit.
type block struct {
	Type     string          `json:"type"`
	Text     json.RawMessage `json:"text"`  // a string, or in a section or header a text object
	Style    json.RawMessage `json:"style"` // flags, or in a list its kind
	Elements []block         `json:"elements"`
	Rows     [][]block       `json:"rows"`
	URL      string          `json:"url"`
	Name     string          `json:"name"`
	Indent   int             `json:"indent"`
	Offset   int             `json:"offset"`
	Verbatim bool            `json:"verbatim"`
	BlockID  string          `json:"block_id"`
	ActionID string          `json:"action_id"`
	Value    string          `json:"value"`
}

// slackShown is what Slack shows of a message. Its methods read one kind of block each, and fail where Slack refuses it.
type slackShown struct {
	text           strings.Builder
	bold, code     []string
	buttons        []*slackButton
	pings          bool
	tables         int
	markdownLength int
}

// slackVisible returns a text as it is shown: without Slack's escapes, and with the label of each <address|label>.
func slackVisible(text string) string { return unescaper.Replace(control.ReplaceAllString(text, "$1")) }

// readSpans reads a text in which span matches the bold parts and the code.
func (r *slackShown) readSpans(text string, span *regexp.Regexp) {
	r.pings = r.pings || controlPing.MatchString(text)
	r.text.WriteString(span.ReplaceAllStringFunc(slackVisible(text), func(match string) string {
		groups := span.FindStringSubmatch(match)
		if code := groups[1] + groups[2]; code != "" {
			r.code = append(r.code, code)
			return code
		}
		r.bold = append(r.bold, groups[3])
		return groups[3] + groups[4]
	}))
}

func (r *slackShown) markdown(text string) error {
	r.markdownLength += utf8.RuneCountInString(text)
	if r.markdownLength > maxMarkdown {
		return errors.New("over 12,000 characters of Markdown")
	}
	r.pings = r.pings || barePing.MatchString(text)
	r.readSpans(text, markdownSpan)
	return nil
}

func (r *slackShown) blocks(raw string) error {
	var blocks []block
	if err := json.Unmarshal([]byte(raw), &blocks); err != nil {
		return err
	}
	if len(blocks) > maxBlocks {
		return errors.New("over 50 blocks")
	}
	return r.children("", blocks, "\n")
}

func (r *slackShown) children(parent string, children []block, separator string) error {
	if len(children) == 0 {
		return fmt.Errorf("%s is empty", cmp.Or(parent, "the message"))
	}
	for i, child := range children {
		if !slices.Contains(blockChildren[parent], child.Type) {
			return fmt.Errorf("%s cannot hold %q", cmp.Or(parent, "a message"), child.Type)
		}
		wouldAddEmptyLine := separator == "\n" && strings.HasSuffix(r.text.String(), "\n")
		if i > 0 && !wouldAddEmptyLine {
			r.text.WriteString(separator)
		}
		if err := r.read(parent, child); err != nil {
			return err
		}
	}
	return nil
}

func (r *slackShown) read(parent string, b block) error {
	switch b.Type {
	case "rich_text", "context":
		return r.children(b.Type, b.Elements, "\n")
	case "rich_text_section", "rich_text_quote":
		return r.children(b.Type, b.Elements, "")
	case "rich_text_preformatted":
		start := r.text.Len()
		err := r.children(b.Type, b.Elements, "")
		r.code = append(r.code, r.text.String()[start:])
		return err
	case "rich_text_list":
		return r.list(b)
	case "actions":
		return r.actions(b)
	case "table":
		return r.table(b)
	case "section", "header":
		var object block
		if err := json.Unmarshal(b.Text, &object); err != nil {
			return fmt.Errorf("the text of a %s: %w", b.Type, err)
		}
		return r.children(b.Type, []block{object}, "")
	case "user", "usergroup", "broadcast":
		r.pings = true
	case "emoji":
		r.text.WriteString(":" + b.Name + ":")
	case "divider", "channel": // these add no text
	default:
		return r.leaf(parent, b)
	}
	return nil
}

func (r *slackShown) list(b block) error {
	ordered := string(b.Style) == `"ordered"`
	hasStyle := ordered || string(b.Style) == `"bullet"`
	if len(b.Elements) == 0 || b.Indent > 8 || !hasStyle {
		return errors.New("a list needs items, a style and an indent of at most 8")
	}
	for i, item := range b.Elements {
		marker := "• "
		if ordered {
			marker = fmt.Sprintf("%d. ", b.Offset+i+1)
		}
		r.text.WriteString(strings.Repeat("  ", max(b.Indent, 0)) + marker)
		if err := r.children(b.Type, []block{item}, ""); err != nil {
			return err
		}
		r.text.WriteString("\n")
	}
	return nil
}

func (r *slackShown) table(b block) error {
	r.tables++
	if r.tables > 1 {
		return errors.New("only one table is allowed")
	}
	if len(b.Rows) == 0 || len(b.Rows) > maxTableRows {
		return errors.New("a table has 1 to 100 rows")
	}
	for _, row := range b.Rows {
		if len(row) > maxTableColumns || len(row) != len(b.Rows[0]) {
			return errors.New("a table's rows have the same number of cells, at most 20")
		}
		if err := r.children(b.Type, row, "\t"); err != nil {
			return err
		}
		r.text.WriteString("\n")
	}
	return nil
}

// leaf reads a node whose text is a string.
func (r *slackShown) leaf(parent string, b block) error {
	var text string
	var style struct{ Bold, Code bool }
	if b.Text != nil && json.Unmarshal(b.Text, &text) != nil {
		return fmt.Errorf("malformed text in a %s element", b.Type)
	}
	if b.Style != nil && json.Unmarshal(b.Style, &style) != nil {
		return fmt.Errorf("malformed style in a %s element", b.Type)
	}
	text = cmp.Or(text, b.URL)
	if text == "" || b.Type == "link" && b.URL == "" {
		return fmt.Errorf("empty %s element", b.Type)
	}
	if limit := maxBlockText[parent]; limit > 0 && utf8.RuneCountInString(text) > limit {
		return fmt.Errorf("over %d characters in a %s", limit, parent)
	}
	switch b.Type {
	case "markdown":
		return r.markdown(text)
	case "mrkdwn":
		r.pings = r.pings || !b.Verbatim && barePing.MatchString(text)
		r.readSpans(text, mrkdwnSpan)
		return nil
	}
	if style.Bold || parent == "header" {
		r.bold = append(r.bold, text)
	}
	if style.Code {
		r.code = append(r.code, text)
	}
	r.text.WriteString(text)
	return nil
}
