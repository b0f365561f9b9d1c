package harness

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pantheon/internal/config"
)

const (
	harnessDir    = ".claude/skills"
	harnessSuffix = "-channel.md"
	definitionDir = ".claude/agents"
)

var (
	frontMatter     = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)---`)
	descriptionLine = regexp.MustCompile(`(?m)^description:[ \t]*(.*)$`)
)

// Discover finds the harnesses and definitions in a workspace, with paths
// relative to it. A name comes from a file's name, and may not be a valid one.
func Discover(workspace string) []Persona {
	found := map[string]Persona{}
	scan := func(dir, suffix string, set func(p *Persona, path string)) {
		entries, _ := os.ReadDir(filepath.Join(workspace, dir)) // most projects lack one of the two
		for _, entry := range entries {
			stem, matches := strings.CutSuffix(strings.ToLower(entry.Name()), suffix)
			if !matches || entry.IsDir() || strings.HasPrefix(stem, ".") {
				continue
			}
			name := strings.Join(strings.Fields(stem), "-")
			path := filepath.Join(dir, entry.Name())
			p := found[name]
			p.Name = name
			set(&p, path)
			if p.Description == "" {
				p.Description = description(filepath.Join(workspace, path))
			}
			found[name] = p
		}
	}
	scan(definitionDir, ".md", func(p *Persona, path string) { p.Definition = path })
	scan(harnessDir, harnessSuffix, func(p *Persona, path string) { p.Harness = path })
	return slices.SortedFunc(maps.Values(found), func(a, b Persona) int { return strings.Compare(a.Name, b.Name) })
}

// description returns the description in a file's front matter, as one line of limited length.
func description(path string) string {
	const maxRunes = 200
	text, _ := config.ReadText(path) // a description is optional
	head := frontMatter.FindStringSubmatch(text)
	if head == nil {
		return ""
	}
	var fields struct {
		Description string `yaml:"description"`
	}
	if err := yaml.Unmarshal([]byte(head[1]), &fields); err != nil {
		// People write a colon in a bare value, which is not YAML.
		if line := descriptionLine.FindStringSubmatch(head[1]); line != nil {
			fields.Description = line[1]
		}
	}
	runes := []rune(strings.Join(strings.Fields(fields.Description), " "))
	return string(runes[:min(len(runes), maxRunes)])
}
