package markup

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark is quadratic in nesting and in a block's brackets and delimiters,
// so markup past these bounds stays as it was written.
const (
	maxSource  = 128 << 10
	maxMarks   = 2000 // tries at inline markup in one block
	maxNesting = 16   // a quote counts once, a list twice
)

const numberAttribute = "number"

var itemNumber = regexp.MustCompile(`^\s*(\d+)[.)]`)

// syntax has no HTML and no link references: both would swallow text. Nor has
// it underlined headings: by "---" under a line, a model means a rule.
var syntax = parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(parser.NewThematicBreakParser(), 1),
		util.Prioritized(container{parser.NewListParser()}, 2),
		util.Prioritized(numbered{parser.NewListItemParser()}, 3),
		util.Prioritized(parser.NewCodeBlockParser(), 4),
		util.Prioritized(parser.NewATXHeadingParser(), 5),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
		util.Prioritized(container{parser.NewBlockquoteParser()}, 7),
		util.Prioritized(parser.NewParagraphParser(), 8),
	),
	parser.WithInlineParsers(
		util.Prioritized(bounded{parser.NewCodeSpanParser()}, 1),
		util.Prioritized(bounded{taskBox{}}, 2),
		util.Prioritized(bounded{parser.NewLinkParser()}, 3),
		util.Prioritized(bounded{parser.NewAutoLinkParser()}, 4),
		util.Prioritized(bounded{urlGuard{}}, 5),
		util.Prioritized(bounded{emphasis('*')}, 6),
		util.Prioritized(bounded{emphasis('_')}, 7),
		util.Prioritized(bounded{emphasis('~')}, 8),
	),
	parser.WithParagraphTransformers(util.Prioritized(tables{}, 1)),
)

// container opens no list or quote past maxNesting, and no list at a year, as
// in the date "2026. 12. 25.".
type container struct{ parser.BlockParser }

func (c container) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n.Parent() != nil; n = n.Parent() {
		depth++
	}
	// Between a list's items the inner parser opens nothing, but must still be called, because it resets its state there.
	number, _ := leadingNumber(reader)
	if parent.Kind() != ast.KindList && (depth >= maxNesting || number >= 1000) {
		return nil, parser.NoChildren
	}
	return c.BlockParser.Open(parent, reader, pc)
}

// numbered keeps the number that an item was written with.
type numbered struct{ parser.BlockParser }

func (n numbered) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	number, ok := leadingNumber(reader)
	item, state := n.BlockParser.Open(parent, reader, pc)
	if item != nil && ok {
		item.SetAttributeString(numberAttribute, number)
	}
	return item, state
}

func leadingNumber(reader text.Reader) (int, bool) {
	line, _ := reader.PeekLine()
	match := itemNumber.FindSubmatch(line)
	if match == nil {
		return 0, false
	}
	number, err := strconv.Atoi(string(match[1]))
	return number, err == nil
}

// marks counts the tries in the block being parsed.
type marks struct {
	block ast.Node
	tries int
}

var marksKey = parser.NewContextKey()

// bounded parses nothing in a block after maxMarks.
type bounded struct{ parser.InlineParser }

func (b bounded) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	seen, ok := pc.Get(marksKey).(*marks)
	if !ok || seen.block != parent {
		seen = &marks{block: parent}
		pc.Set(marksKey, seen)
	}
	seen.tries++
	if seen.tries > maxMarks {
		return nil
	}
	return b.InlineParser.Parse(parent, block, pc)
}

func (b bounded) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := b.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// taskBox parses a task list's box. It needs a space after the box, so that "[x](address)" stays a link.
// goldmark's own parser is in a package that takes a millisecond to start, which every hook would pay.
type taskBox struct{}

func (taskBox) Trigger() []byte { return []byte{'['} }

func (taskBox) Parse(parent ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	box, _, _ := strings.Cut(strings.ToLower(string(line[:min(len(line), len("[x] "))])), "]")
	item, listed := parent.Parent().(*ast.ListItem)
	startsItem := listed && item.FirstChild() == parent && !parent.HasChildren()
	if !startsItem {
		return nil
	}
	isBox := (box == "[x" || box == "[ ") && len(line) >= len("[x]")
	if !isBox {
		return nil
	}
	if len(line) > len("[x]") && !util.IsSpace(line[len("[x]")]) {
		return nil
	}
	block.Advance(len(line) - len(bytes.TrimLeft(line[len("[x]"):], " \t")))
	return extast.NewTaskCheckBox(box == "[x")
}

// emphasis parses runs of one delimiter.
type emphasis byte

func (e emphasis) Trigger() []byte { return []byte{byte(e)} }

func (e emphasis) IsDelimiter(b byte) bool { return b == byte(e) }

func (emphasis) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (e emphasis) OnMatch(length int) ast.Node {
	if e == '~' {
		return extast.NewStrikethrough()
	}
	return ast.NewEmphasis(length)
}

func (e emphasis) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	run := parser.ScanDelimiter(line, before, 1, e)
	run.Segment = segment.WithStop(segment.Start + run.Length)
	block.Advance(run.Length)

	after := ' '
	if run.Length < len(line) {
		after, _ = utf8.DecodeRune(line[run.Length:])
	}
	arithmetic := asciiDigit(before) && asciiDigit(after) || run.Length == 1 && asciiWord(before) && asciiWord(after)
	if e == '*' && arithmetic || e == '~' && run.Length != 2 {
		return ast.NewTextSegment(run.Segment)
	}
	// CommonMark wants a space outside a run that has punctuation inside it,
	// and Chinese, Japanese and Korean put none there.
	if e != '_' && (wide(before) || wide(after)) {
		run.CanOpen = !unicode.IsSpace(after)
		run.CanClose = !unicode.IsSpace(before)
	}
	pc.PushDelimiter(run)
	return run
}
