package harness

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pantheon/internal/config"
)

const (
	harnessDir    = ".claude/skills"
	skillSuffix   = "-channel"
	skillFile     = "SKILL.md"
	harnessSuffix = skillSuffix + ".md"
	definitionDir = ".claude/agents"
)

// Found is a persona with all that its workspace says of it. Its paths are relative to the workspace.
type Found struct {
	Persona
	// MoreHarness has the other files of a harness that has several.
	MoreHarness []string
	Commands    []config.MenuCommand
	// Checklist is a file of things to check regularly. See ChecklistJob.
	Checklist string
	// Timezone is the owner's, if the workspace names a valid one.
	Timezone string
	// DefinitionOf names the persona that has this one's only file as its definition.
	DefinitionOf string
	// HasNamedFile is true if there is a file NAME.md or NAME-channel.md.
	HasNamedFile bool
	// Notes tell a person what could not be read or used.
	Notes []string

	// isOpenClaw keeps Describe from guessing a display name. OpenClaw states it in IDENTITY.md or SOUL.md, and a name in
	// the other files may be the owner's.
	isOpenClaw bool
}

// HarnessFiles returns every file of the harness.
func (f Found) HarnessFiles() []string {
	return withoutEmpty(append([]string{f.Harness}, f.MoreHarness...))
}

// Files returns the harness's files, and then the definition.
func (f Found) Files() []string { return withoutEmpty(append(f.HarnessFiles(), f.Definition)) }

func (f *Found) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// Discover finds the harnesses and definitions in a workspace, with paths
// relative to it. A name comes from a file's name, and may not be a valid one.
func Discover(workspace string) []Persona {
	var personas []Persona
	for _, found := range Survey(workspace) {
		if found.DefinitionOf == "" {
			personas = append(personas, found.Persona)
		}
	}
	return personas
}

// Survey finds the personas in a workspace, and reads their files with Describe. The result is sorted by name. It has an
// entry for each wanted name, without files if none fits that name. A wanted name matches one that differs only in - and _.
func Survey(workspace string, wanted ...string) []Found {
	found := scan(workspace)
	if p, exists := findOpenClaw(workspace, func(name string) bool { return found[name] != nil }); exists {
		found[p.Name] = &p
	}
	var claimants []string
	for _, name := range wanted {
		names := slices.Sorted(maps.Keys(found))
		i := slices.IndexFunc(names, func(other string) bool { return config.Prefix(other) == config.Prefix(name) })
		if found[name] == nil && i >= 0 {
			name = names[i]
		}
		found.get(name)
		claimants = append(claimants, name)
	}
	matchDefinitions(workspace, found, claimants)
	var all []Found
	for _, name := range slices.Sorted(maps.Keys(found)) {
		all = append(all, Describe(workspace, *found[name]))
	}
	return all
}

// foundByName holds the personas that a survey has found so far.
type foundByName map[string]*Found

// get returns the persona of that name, which it adds if need be.
func (f foundByName) get(name string) *Found {
	if f[name] == nil {
		f[name] = &Found{Persona: Persona{Name: name}}
	}
	return f[name]
}

// scan finds the harnesses and definitions whose file or folder is named after a persona.
func scan(workspace string) foundByName {
	found := foundByName{}
	for name, path := range entriesEndingIn(workspace, harnessDir, skillSuffix) {
		if file := findFile(filepath.Join(workspace, path), skillFile); file != "" {
			found.get(name).Harness = filepath.Join(path, file)
		}
	}
	for name, path := range entriesEndingIn(workspace, harnessDir, harnessSuffix) {
		if isFolder(filepath.Join(workspace, path)) {
			continue
		}
		p := found.get(name)
		if p.Harness != "" {
			p.note("%s is not used, as there is also %s.", p.Harness, path)
		}
		p.Harness = path
		p.HasNamedFile = true
	}
	for name, path := range entriesEndingIn(workspace, definitionDir, ".md") {
		if !isFolder(filepath.Join(workspace, path)) {
			p := found.get(name)
			p.Definition = path
			p.HasNamedFile = true
		}
	}
	return found
}

// entriesEndingIn returns the paths in dir that end in suffix, by the name that stands before it.
func entriesEndingIn(workspace, dir, suffix string) map[string]string {
	paths := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(workspace, dir)) // most projects lack one of the folders
	for _, entry := range entries {
		stem, matches := strings.CutSuffix(strings.ToLower(entry.Name()), suffix)
		if matches && !strings.HasPrefix(stem, ".") {
			paths[strings.Join(strings.Fields(stem), "-")] = filepath.Join(dir, entry.Name())
		}
	}
	return paths
}

// findFile returns the name by which dir holds a file, in whatever case, or "".
func findFile(dir, name string) string {
	entries, _ := os.ReadDir(dir) // a missing folder has no entries
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) && !isFolder(filepath.Join(dir, entry.Name())) {
			return entry.Name()
		}
	}
	return ""
}

// isFolder follows links, since skills are often linked in from elsewhere.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Describe reads a persona's files for its commands, and for the description and the display name if it has none.
func Describe(workspace string, p Found) Found {
	const maxDescription = 200
	var documents []document // those that may name the persona
	var listed []config.MenuCommand
	for _, path := range withoutEmpty(append([]string{p.Definition}, p.HarnessFiles()...)) {
		doc, err := readDocument(config.Resolve(workspace, path))
		if err != nil {
			p.note("Nothing was taken from %s: %v.", path, err)
		}
		if path == p.Definition || path == p.Harness {
			documents = append(documents, doc)
		}
		description := []rune(doc.field("description"))
		p.Description = cmp.Or(p.Description, string(description[:min(len(description), maxDescription)]))
		if path != p.Definition || p.Harness == "" {
			listed = addCommands(listed, doc)
		}
	}
	if p.DisplayName == "" && !p.isOpenClaw {
		p.DisplayName = displayName(p.Name, documents)
	}
	var leftOut []string
	p.Commands, leftOut = config.FitMenu(listed)
	if len(leftOut) > 0 {
		p.note("Telegram's menu cannot hold /%s.", strings.Join(leftOut, ", /"))
	}
	return p
}

func withoutEmpty(texts []string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
