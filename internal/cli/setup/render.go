package setup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pantheon/harness"
)

func (c *Choices) render() string {
	text := "# A running watchdog picks up edits to this file.\n" +
		entry("workspace", c.Workspace) + entry("trust_workspace", c.Trust) + entryIfSet("timezone", c.Timezone)
	if c.UsageReserve > 0 {
		text += entry("usage_reserve", c.UsageReserve)
	}
	text += "\n# Keys here apply to every persona that does not set them itself.\n[defaults]\n" +
		entry("permission_mode", c.PermissionMode) + entryIfSet("model", c.Model)
	if len(c.Dirs) > 0 {
		text += entry("dirs", c.Dirs)
	}
	if c.WebSearch {
		text += "\n[defaults.tools]\n" + entry("allow", []string{"WebSearch"})
	}
	return text
}

// table returns the TOML for a persona: its table, and the sub-tables for its commands and its job.
func table(p harness.Found) string {
	text := fmt.Sprintf("\n[personas.%s]\n", p.Name) + entryIfSet("display_name", p.DisplayName) + entryIfSet("description", p.Description)
	if len(p.MoreHarness) > 0 {
		text += entry("harness", p.HarnessFiles())
	} else {
		text += entryIfSet("harness", p.Harness)
	}
	text += entryIfSet("definition", p.Definition)
	if len(p.Commands) > 0 {
		text += fmt.Sprintf("\n[personas.%s.commands]\n", p.Name)
	}
	for _, command := range p.Commands {
		text += entry(command.Name, command.Description)
	}
	if p.Checklist != "" {
		job := harness.ChecklistJob(p.Checklist)
		text += fmt.Sprintf("\n[[personas.%s.jobs]]\n", p.Name)
		text += entry("name", job.Name) + entry("schedule", job.Schedule) + entry("prompt", job.Prompt)
		text += "# A run is skipped while the file has only headings, comments and empty items.\n"
		// The pattern has a byte order mark. Go's quoting makes that visible, in a form that TOML reads.
		var arguments []string
		for _, argument := range job.When {
			arguments = append(arguments, strconv.Quote(argument))
		}
		text += "when = [" + strings.Join(arguments, ", ") + "]\n"
	}
	return text
}

func entryIfSet(key, value string) string {
	if value == "" {
		return ""
	}
	return entry(key, value)
}

func entry[T string | bool | int | []string](key string, value T) string {
	line, _ := toml.Marshal(map[string]T{key: value}) // these types always encode
	return string(line)
}
