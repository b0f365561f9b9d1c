package harness

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pantheon/internal/config"
)

// matchDefinitions looks for a definition under another name, such as myproject-pm.md for pm, for each persona
// that lacks one and has a harness or is wanted.
func matchDefinitions(workspace string, found foundByName, wanted []string) {
	var lacking, spare []*Found
	for _, name := range slices.Sorted(maps.Keys(found)) {
		p := found[name]
		switch {
		case p.Definition == "":
			lacking = append(lacking, p)
		case p.Harness == "" && p.HasNamedFile && !slices.Contains(wanted, name):
			spare = append(spare, p)
		}
	}
	// The longest name chooses first, so that acme-dev-lead.md goes to dev-lead and not to lead.
	slices.SortStableFunc(lacking, func(a, b *Found) int { return cmp.Compare(len(b.Name), len(a.Name)) })
	for _, p := range lacking {
		best := bestDefinitions(workspace, *p, spare)
		if len(best) == 1 {
			p.Definition = best[0].Definition
			best[0].DefinitionOf = p.Name
		} else if len(best) > 1 {
			var files []string
			for _, other := range best {
				files = append(files, other.Definition)
			}
			p.note("Its definition could be %s, so none was taken: set `definition` to the right one.", strings.Join(files, " or "))
		}
	}
}

// likeness ranks the evidence that a definition belongs to a persona. A higher value is stronger evidence.
type likeness int

const (
	unrelated likeness = iota
	endsInName
	namedAfterProject
	mentionedByHarness
	declaresName
)

// bestDefinitions returns the unclaimed definitions that fit a persona best.
func bestDefinitions(workspace string, p Found, spare []*Found) (best []*Found) {
	harnessText, _ := config.ReadText(config.Resolve(workspace, p.Harness)) // Describe reports a file that cannot be read
	most := endsInName
	for _, other := range spare {
		if other.DefinitionOf != "" {
			continue
		}
		fit := likenessOf(workspace, p.Name, harnessText, *other)
		if fit > most {
			most = fit
			best = nil
		}
		if fit == most {
			best = append(best, other)
		}
	}
	return best
}

func likenessOf(workspace, name, harnessText string, other Found) likeness {
	definition, _ := readDocument(filepath.Join(workspace, other.Definition)) // Describe reports a file that cannot be read
	long := slug(other.Name)
	name = slug(name)
	project := slug(filepath.Base(workspace))
	switch {
	case name == "":
		return unrelated
	case slug(definition.field("name")) == name:
		return declaresName
	case strings.Contains("-"+long+"-", "-"+name+"-") && strings.Contains(harnessText, filepath.Base(other.Definition)):
		return mentionedByHarness
	case slices.Contains([]string{project + "-" + name, name + "-" + project, name + "-agent", name + "-persona"}, long):
		return namedAfterProject
	case strings.HasSuffix(long, "-"+name):
		return endsInName
	}
	return unrelated
}
