package harness

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	aboutIdentity = regexp.MustCompile(`(?i)identity|persona\b|who (?:you|am i)|정체성|페르소나|아이덴티티`)
	// introduction matches "You are NAME", where bold, quotes, brackets or a capital show that it is a name.
	introduction = regexp.MustCompile(`^(?:You are|You['’]re|Your name is|당신은|너는|(?:당신의|너의|네) 이름은) +` +
		`(?:\*\*([^*]+)\*\*|["“'‘]([^"”'’]+)["”'’]|(\pL+ ?\([^)]+\))|(\p{Lu}\pL+)[,.])`)
	nameDivider = regexp.MustCompile(`[()（）—–:|/,]| - `)
)

// titleWords are common in a document's title, and are never part of a persona's name.
var titleWords = strings.Fields(`channel harness persona agent skill telegram slack bot definition instructions rules guide
	identity overview commands draft claude 채널 하네스 페르소나 에이전트 스킬 텔레그램 슬랙 봇 정의 지침 규칙 운영 가이드 정체성 개요 소개 역할 명령어`)

// displayName returns what the documents call a persona, or "". A display name also addresses the persona in a chat,
// so a wrong name is worse than no name. A name that any document states outright wins over one that is inferred.
func displayName(name string, documents []document) string {
	for _, source := range []func(string, document) string{statedName, introducedName, titleName} {
		for _, doc := range documents {
			if found := source(name, doc); found != "" && found != name {
				return found
			}
		}
	}
	return ""
}

func statedName(name string, doc document) string {
	for _, key := range []string{"display-name", "displayname"} {
		if value := doc.field(key); value != "" {
			return strings.Trim(value, `"'“”‘’`)
		}
	}
	if other := otherName(name, labelled(identityLines(doc), "name", "display name", "이름", "표시 이름")); other != "" {
		return other
	}
	if strings.ContainsAny(doc.field("name"), "-_") {
		return "" // an id, such as myproject-pm
	}
	return otherName(name, withoutTitleWords(doc.field("name")))
}

func introducedName(name string, doc document) string {
	for _, l := range identityLines(doc) {
		if match := introduction.FindStringSubmatch(listMarker.ReplaceAllString(l.text, "")); match != nil && !l.fenced {
			return otherName(name, withoutTitleWords(strings.Join(match[1:], "")))
		}
	}
	return ""
}

// titleName reads a title such as "Sullivan (설리번)". Without the persona's name beside it, only a single word in
// another script counts: any other title may as well be a topic.
func titleName(name string, doc document) string {
	i := slices.IndexFunc(doc.lines, func(l line) bool { return l.level > 0 })
	if i < 0 || doc.lines[i].level != 1 {
		return ""
	}
	title := withoutTitleWords(plain(doc.lines[i].text))
	other := otherName(name, title)
	hasName := slices.ContainsFunc(nameParts(title), func(part string) bool { return slug(part) == slug(name) })
	isOtherScript := slug(other) == ""
	if hasName && (isOtherScript || strings.Contains(title, "(")) || isOtherScript && !strings.Contains(other, " ") {
		return other
	}
	return ""
}

// identityLines returns the lines that speak of the persona itself: those before the first section, and those of a
// section on its identity. Elsewhere a name may be the owner's or a colleague's.
func identityLines(doc document) (lines []line) {
	inside := true
	for _, l := range doc.lines {
		if l.level > 0 {
			inside = aboutIdentity.MatchString(l.text) || l.level == 1 && !slices.ContainsFunc(lines, func(l line) bool { return l.text != "" })
		}
		if inside {
			lines = append(lines, l)
		}
	}
	return lines
}

// otherName returns the first name in a text such as "Sullivan (설리번)" that is not the persona's own, or "".
func otherName(name, text string) string {
	const maxWords, maxRunes = 3, 35
	for _, part := range nameParts(text) {
		first, _ := utf8.DecodeRuneInString(part)
		isShort := len(strings.Fields(part)) <= maxWords && utf8.RuneCountInString(part) <= maxRunes
		isOwn := strings.EqualFold(strings.ReplaceAll(part, " ", "-"), name) || strings.HasSuffix(strings.ToLower(part), ".md")
		if isShort && !isOwn && !unicode.IsLower(first) {
			return part
		}
	}
	return ""
}

// nameParts splits a text at brackets and dashes, and takes the quotes and emoji off each part.
func nameParts(text string) (parts []string) {
	for _, part := range nameDivider.Split(text, -1) {
		parts = append(parts, strings.TrimFunc(part, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
	}
	return withoutEmpty(parts)
}

func withoutTitleWords(text string) string {
	words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ", ":", " : ").Replace(text))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains(titleWords, strings.ToLower(word)) || strings.HasSuffix(strings.ToLower(word), skillSuffix)
	}), " ")
}
