package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pantheon/harness"
	"pantheon/internal/config"
)

// candidate is a persona that Init offers.
type candidate struct {
	harness.Found
	proposed bool
	tokens   []string // the bridge's variables that name it
}

// selection tracks which personas have been chosen, and which are still to be asked about.
type selection struct {
	workspace string
	unusable  []harness.Found // their files' names cannot name a persona
	open      []candidate     // not asked about yet
	chosen    []harness.Found
}

// propose finds the candidates, and proposes those that have a harness or a bot. One that has only a definition is
// proposed only if no candidate has either: most such files are subagents, and each persona costs a running session.
func propose(choices Choices, bridge config.Variables) *selection {
	found := harness.Survey(choices.Workspace)
	tokens := tokensIn(bridge, namesOf(found))
	hasHarness := slices.ContainsFunc(found, func(p harness.Found) bool { return isHarnessed(p) && config.CheckName(p.Name) == nil })
	wanted := choices.Personas
	if len(wanted) == 0 {
		wanted = tokens.personas(namesOf(found), hasHarness)
	}
	s := &selection{workspace: choices.Workspace}
	for _, p := range harness.Survey(choices.Workspace, wanted...) {
		isWanted := slices.ContainsFunc(wanted, func(name string) bool { return config.Prefix(name) == config.Prefix(p.Name) })
		c := candidate{Found: p, tokens: tokens.variablesOf(p.Name)}
		ownsHarness := len(choices.Personas) == 0 && isHarnessed(p)
		nothingBetter := !hasHarness && len(wanted) == 0
		c.proposed = isWanted || ownsHarness || nothingBetter
		if config.CheckName(p.Name) == nil {
			s.open = append(s.open, c)
		} else {
			s.unusable = append(s.unusable, p)
		}
	}
	return s
}

// isHarnessed reports whether a persona has a harness or is OpenClaw's. A lone file in .claude/agents may be a subagent.
func isHarnessed(p harness.Found) bool {
	return p.Harness != "" || p.Definition != "" && !p.HasNamedFile
}

// report says what was found.
func (s *selection) report(dialogue *Dialogue) {
	if len(s.open) > 0 {
		dialogue.say("Found for %s:", s.workspace)
	}
	for _, c := range s.open {
		if c.DefinitionOf == "" {
			reportPersona(c.Found, c.tokens, dialogue)
		}
	}
	for _, p := range s.unusable {
		if p.DefinitionOf == "" {
			dialogue.say("Left out %s: %v. Add it with `pantheon add NAME --harness FILE`.", strings.Join(p.Files(), ", "), config.CheckName(p.Name))
		}
	}
}

func reportPersona(p harness.Found, tokens []string, dialogue *Dialogue) {
	title := p.Name
	if p.DisplayName != "" {
		title += " (" + p.DisplayName + ")"
	}
	dialogue.say("  %s", title)
	row := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			dialogue.say("    %-10s  %s", label, text)
		}
	}
	var commands []string
	for _, command := range p.Commands {
		commands = append(commands, "/"+command.Name)
	}
	row("harness", p.HarnessFiles()...)
	row("definition", p.Definition)
	if len(p.Files()) == 0 {
		row("files", "none yet, so it gets starter files")
	}
	row("commands", commands...)
	row("tokens", tokens...)
	if p.Checklist != "" {
		job := harness.ChecklistJob(p.Checklist)
		row("job", fmt.Sprintf("%s, which works through %s (%s)", job.Name, p.Checklist, job.Schedule))
	}
	for _, note := range p.Notes {
		row("note", note)
	}
}

// askFirst asks about the personas that come ahead of the other questions. At a terminal, that is all of them.
func (s *selection) askFirst(dialogue *Dialogue) {
	if dialogue.asks() && !dialogue.atTerminal() {
		s.askScript(dialogue)
		return
	}
	s.open = slices.DeleteFunc(s.open, func(c candidate) bool { return c.DefinitionOf != "" })
	s.askRest(dialogue)
	if len(s.chosen) == 0 {
		s.askForStarters(true, dialogue)
	}
}

// askScript asks the first questions when the answers are piped in. Scripts rely on their number and order, and an answer
// that reached the wrong question could grant trust. There is one question for each NAME.md or NAME-channel.md, and then
// one for the starters, unless such a file was taken. In deciding whether one was taken, an empty answer counts as a yes
// for a NAME-channel.md, or for any file if the workspace has no NAME-channel.md.
func (s *selection) askScript(dialogue *Dialogue) {
	isChannelFile := func(p harness.Found) bool { return strings.HasSuffix(strings.ToLower(p.Harness), "-channel.md") }
	anyChannelFile := slices.ContainsFunc(s.unusable, isChannelFile) ||
		slices.ContainsFunc(s.open, func(c candidate) bool { return isChannelFile(c.Found) })
	var later []candidate
	fileTaken := false
	for _, c := range s.open {
		if !c.HasNamedFile {
			later = append(later, c)
			continue
		}
		yes, accepted := s.askAbout(c, dialogue)
		if accepted {
			yes = isChannelFile(c.Found) || !anyChannelFile
		}
		fileTaken = fileTaken || yes
	}
	s.open = later
	if !fileTaken {
		s.askForStarters(s.isEmpty(), dialogue)
	}
}

// askRest asks about the candidates that are still open.
func (s *selection) askRest(dialogue *Dialogue) {
	for _, c := range s.open {
		if !slices.Contains(namesOf(s.chosen), c.Name) {
			s.askAbout(c, dialogue)
		}
	}
	s.open = nil
}

func (s *selection) askAbout(c candidate, dialogue *Dialogue) (yes, accepted bool) {
	source := cmp.Or(strings.Join(c.Files(), ", "), "with starter files")
	if c.DefinitionOf != "" {
		source += ", which is " + c.DefinitionOf + "'s definition"
	}
	yes, accepted = dialogue.confirmOrAccept(fmt.Sprintf("Keep a session running for %s (%s)?", c.Name, source), c.proposed)
	switch {
	case yes:
		s.chosen = append(s.chosen, c.Found)
	case dialogue.err != nil || c.DefinitionOf != "":
		return yes, accepted
	case isHarnessed(c.Found) || c.proposed:
		dialogue.say("Left out %s. `pantheon add %[1]s` adds it later.", c.Name)
	default:
		dialogue.say("Left out %s, which has no harness and may be a subagent. `pantheon add %[1]s` adds it later.", c.Name)
	}
	return yes, accepted
}

func (s *selection) askForStarters(proposed bool, dialogue *Dialogue) {
	if !dialogue.confirm("Write the starter personas "+strings.Join(harness.Starters(), " and ")+" into "+s.workspace+"?", proposed) {
		return
	}
	for _, name := range harness.Starters() {
		// A persona of that name that is found keeps its own files.
		isFound := slices.ContainsFunc(s.open, func(c candidate) bool { return c.Name == name && len(c.Files()) > 0 })
		if !isFound && !slices.Contains(namesOf(s.chosen), name) {
			s.chosen = append(s.chosen, harness.Found{Persona: harness.Persona{Name: name}})
		}
	}
}

// isEmpty reports whether no persona is chosen, and none is left to ask about.
func (s *selection) isEmpty() bool { return len(s.chosen) == 0 && len(s.open) == 0 }

// timezone returns the zone that a chosen persona's files name, or "".
func (s *selection) timezone() (zone string) {
	for _, p := range s.chosen {
		zone = cmp.Or(zone, p.Timezone)
	}
	return zone
}

func namesOf(personas []harness.Found) (names []string) {
	for _, p := range personas {
		names = append(names, p.Name)
	}
	return names
}
