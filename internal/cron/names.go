package cron

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A readable name is short enough to be typed on a phone.
const (
	nameWords = 3
	nameRunes = 24
)

var (
	markdownFile = regexp.MustCompile(`([\p{L}\p{N}\p{M}_-]+)(?:/SKILL)?\.md\b`)
	fillerWords  = strings.Fields("a an and for in it me my of on please s the to you your")
)

// Names returns every name that the job answers to.
func (j Job) Names() []string { return append([]string{j.Name}, j.Aliases...) }

// AnswersTo reports whether name is the job's name or one of its aliases.
func (j Job) AnswersTo(name string) bool { return slices.Contains(j.Names(), name) }

// FirstName returns the job's first alias, or its name if it has none. That is the name under which the job was last
// registered, and it reveals nothing of the prompt.
func (j Job) FirstName() string {
	if len(j.Aliases) > 0 {
		return j.Aliases[0]
	}
	return j.Name
}

// ReadableName makes a name of the Markdown file that a prompt points to, or else of its first words.
func ReadableName(prompt string) string {
	prompt = norm.NFC.String(prompt)
	if file := markdownFile.FindStringSubmatch(prompt); file != nil {
		prompt = file[1]
	}
	isGap := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(prompt), isGap) {
		word = strings.TrimLeftFunc(word, unicode.IsMark) // what is left of an emoji
		if word == "" || slices.Contains(fillerWords, word) {
			continue
		}
		isTooLong := utf8.RuneCountInString(strings.Join(words, "-")+"-"+word) > nameRunes
		if len(words) == nameWords || len(words) > 0 && isTooLong {
			break
		}
		words = append(words, word)
	}
	if len(words) == 0 {
		return "job"
	}
	return fmt.Sprintf("%.*s", nameRunes, strings.Join(words, "-"))
}

// FreeName returns name, or NAME-2 and so on if that is taken.
func FreeName(name string, isTaken func(string) bool) string {
	free := name
	for n := 2; isTaken(free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}
