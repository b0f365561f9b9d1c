package harness

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/config"
)

// separator stands between a command and its description.
const separator = `(?: *[:：—–→] *| +(?:-+|[-=]>|=) +| {2,})`

var (
	aboutCommands = regexp.MustCompile(`(?i)command|menu|shortcut|명령|커맨드|메뉴|단축`)
	forbidding    = regexp.MustCompile(`(?i)\b(?:never|not|don['’]t|forbidden|avoid)\b|금지`)
	aboutEffect   = regexp.MustCompile(`(?i)descr|\bdo(?:es)?\b|action|purpose|meaning|설명|동작|기능`)
	// commandStart does not match a path, such as /etc/hosts or /notes.md.
	commandStart = regexp.MustCompile(`^[^\pL\pN/~.]*/([\pL\pN][\pL\pN_-]*)(?:$|[^\pL\pN_/.-])`)
	// commandUsage matches what stands before a description: the command in code or bold with any aliases, or else
	// its name.
	commandUsage = regexp.MustCompile("^[^/`*]*(?:(?:\\**`/[^`]*`\\**|\\*\\*/[^*]*\\*\\*)(?:(?:,| or| /) )?)+|^[^/]*/[\\pL\\pN_-]+")
	arguments    = regexp.MustCompile("^(?: +`?(?:<[^>]*>|\\[[^\\]]*\\]|\\{[^}]*\\})`?)*")
	// After a bare name, any word or two before a separator are its arguments. After code or bold, only capitals are.
	afterBareName = regexp.MustCompile(`^(?: +\S+){0,2}?` + separator)
	afterMarkup   = regexp.MustCompile(`^(?: +[A-Z]+)*` + separator)
	cellBorder    = regexp.MustCompile("`[^`]*`|\\\\\\||\\|")
)

// addCommands adds the commands that a document lists, and that are not known yet. A slash also starts a path, so
// it looks only under a heading, a label or a table's header that speaks of commands, and at headings such as "## /today".
func addCommands(known []config.MenuCommand, doc document) []config.MenuCommand {
	var headings []line // those that the line stands under
	var label string    // the latest line under the last heading that introduces a list
	var header []string // of the table that the line is in
	for i, l := range doc.lines {
		cells := cellsOf(l.text)
		if l.level > 0 {
			headings = slices.DeleteFunc(headings, func(other line) bool { return other.level >= l.level })
			label = ""
		}
		if l.text != "" && (cells == nil || header == nil) {
			header = cells
		}
		command, isCommand := parseCommand(l.text)
		if cells != nil {
			command, isCommand = parseRow(cells, header)
		}
		isListed := l.level > 0 || introducesCommands(headings, label, header)
		isNew := !slices.ContainsFunc(known, func(other config.MenuCommand) bool { return other.Name == command.Name })
		if isCommand && isListed && isNew {
			if command.Description == "" && cells == nil {
				command.Description = descriptionBelow(doc.lines[i+1:])
			}
			command.Description = cmp.Or(command.Description, command.Name)
			known = append(known, command)
		}
		if l.level > 0 {
			headings = append(headings, l)
		} else if !isCommand && isLabel(l.text) {
			label = l.text
		}
	}
	return known
}

func isLabel(text string) bool {
	isBold := strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**")
	return isBold || strings.HasSuffix(plain(text), ":")
}

func introducesCommands(headings []line, label string, header []string) bool {
	titles := []string{label}
	for _, heading := range headings {
		// A document's title, such as "Commander", says nothing of its sections.
		if heading.level > 1 || len(headings) == 1 {
			titles = append(titles, heading.text)
		}
	}
	if slices.ContainsFunc(titles, forbidding.MatchString) {
		return false
	}
	return slices.ContainsFunc(append(titles, header...), aboutCommands.MatchString)
}

// parseCommand reads a line such as "- `/plan GOAL`: Propose steps".
func parseCommand(text string) (config.MenuCommand, bool) {
	text = listMarker.ReplaceAllString(text, "")
	match := commandStart.FindStringSubmatch(strings.ReplaceAll(text, `\_`, "_"))
	if match == nil {
		return config.MenuCommand{}, false
	}
	usage := commandUsage.FindString(text)
	rest := arguments.ReplaceAllString(text[len(usage):], "")
	if strings.HasSuffix(usage, "`") || strings.HasSuffix(usage, "*") {
		rest = afterMarkup.ReplaceAllString(rest, "")
	} else {
		rest = afterBareName.ReplaceAllString(rest, "")
	}
	return config.MenuCommand{Name: strings.ToLower(match[1]), Description: strings.TrimLeft(plain(rest), ": ")}, true
}

// parseRow reads a table's row. The description is in the column whose header says so, or else in the next one.
func parseRow(cells, header []string) (config.MenuCommand, bool) {
	column := max(slices.IndexFunc(header, aboutCommands.MatchString), 0)
	if column >= len(cells) {
		return config.MenuCommand{}, false
	}
	command, isCommand := parseCommand(cells[column])
	effect := slices.IndexFunc(header, aboutEffect.MatchString)
	if effect < 0 || effect == column {
		effect = column + 1
	}
	if effect < len(cells) {
		command.Description = plain(cells[effect])
	}
	return command, isCommand
}

// cellsOf returns the cells of a table's row, or nil for any other line. A bar in code or after a backslash is text.
func cellsOf(text string) (cells []string) {
	if listMarker.MatchString(text) || !strings.HasPrefix(text, "|") && !strings.Contains(text, " | ") {
		return nil
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|")
	start := 0
	for _, span := range cellBorder.FindAllStringIndex(text, -1) {
		if text[span[0]] == '|' {
			cells = append(cells, strings.TrimSpace(text[start:span[0]]))
			start = span[1]
		}
	}
	return append(cells, strings.TrimSpace(text[start:]))
}

// descriptionBelow returns the first line of text after a command that stands alone, unless it is the next command.
func descriptionBelow(lines []line) string {
	for _, l := range lines {
		if _, isCommand := parseCommand(l.text); isCommand || l.level > 0 {
			return ""
		}
		if l.text != "" {
			return plain(l.text)
		}
	}
	return ""
}
