package approval

import (
	"regexp"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// leadingWords returns the plain words with which a simple command begins. It returns none for a command that chains,
// substitutes, redirects or assigns, and for one that another shell might read otherwise than the parser does.
func leadingWords(command string) []string {
	arguments := simpleCommand(command)
	for i, word := range arguments {
		isLast := i == len(arguments)-1
		isText := isLiteral(word.Parts) || isLast && isQuotedDocument(sourceOf(word, command))
		if !isText {
			return nil
		}
	}
	var words []string
	for _, word := range arguments {
		text := sourceOf(word, command)
		if !isPlainWord(text) {
			break
		}
		words = append(words, text)
	}
	return words
}

// simpleCommand returns the words of a script that is one call of a program and nothing else.
func simpleCommand(script string) []*syntax.Word {
	// The parser skips a carriage return and a NUL, and a shell may join an operator across a continued line.
	if strings.ContainsFunc(script, isStrayControl) || strings.Contains(script, "\\\n") {
		return nil
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 || len(file.Last) > 0 {
		return nil
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	hasOperator := statement.Negated || statement.Background || statement.Semicolon.IsValid() || len(statement.Redirs) > 0
	if !isCall || hasOperator || len(statement.Comments) > 0 || len(call.Assigns) > 0 {
		return nil
	}
	return call.Args
}

func isStrayControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func sourceOf(word *syntax.Word, script string) string {
	return script[word.Pos().Offset():word.End().Offset()]
}

// isPlainWord reports whether every shell reads a word just as it is written.
func isPlainWord(word string) bool {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+,", r)
	}
	return word != "" && !strings.ContainsFunc(word, isSpecial)
}

// isLiteral reports whether the parts of a word are text, quoted or not, with nothing to substitute.
func isLiteral(parts []syntax.WordPart) bool {
	for _, part := range parts {
		var literal bool
		switch part := part.(type) {
		case *syntax.Lit:
			literal = !hasBareDollar(part.Value)
		case *syntax.SglQuoted:
			literal = !part.Dollar
		case *syntax.DblQuoted:
			literal = !part.Dollar && isLiteral(part.Parts)
		}
		if !literal {
			return false
		}
	}
	return true
}

// hasBareDollar finds a dollar sign without a backslash. Zsh expands some that are text to Bash, as in $~name.
func hasBareDollar(text string) bool {
	return strings.Contains(strings.NewReplacer(`\\`, "", `\$`, "").Replace(text), "$")
}

// isQuotedDocument reports whether a word is exactly the form in which Claude Code passes a text of several lines:
//
//	"$(cat <<'EOF'
//	text
//	EOF
//	)"
//
// The quotes around the delimiter keep the text from being expanded.
func isQuotedDocument(word string) bool {
	parts := regexp.MustCompile(`(?s)^"\$\(cat <<'(\w+)'(\n.*)\n(\w+)\n[ \t]*\)"$`).FindStringSubmatch(word)
	if parts == nil {
		return false
	}
	delimiter, text, lastLine := parts[1], parts[2], parts[3]
	// Inside a substitution, Bash also ends the text at a line that only begins with the delimiter.
	endsEarly := strings.Contains(text, "\n"+delimiter)
	return lastLine == delimiter && !endsEarly && hasOnlyPlainParentheses(text)
}

// hasOnlyPlainParentheses reports whether each parenthesis is one of a pair with no quoting between the two.
// Bash 3.2, which macOS ships, finds the end of a substitution by counting parentheses and quotes, even in a here-document.
// So a stray parenthesis would end it early. A stray quote would make it run on, which is why only a last word may be a document.
func hasOnlyPlainParentheses(text string) bool {
	plainPair := regexp.MustCompile(`\([\pL\pN ,.:/@*+=_-]*\)`)
	return !strings.Contains(text, `\(`) && !strings.ContainsAny(plainPair.ReplaceAllString(text, ""), "()")
}
