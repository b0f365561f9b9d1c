package setup

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"pantheon/harness"
)

func (c *Choices) render() string {
	text := "# A running watchdog picks up edits to this file.\n" +
		entry("workspace", c.Workspace) + entry("trust_workspace", c.Trust)
	if c.UsageReserve > 0 {
		text += entry("usage_reserve", c.UsageReserve)
	}
	text += "\n# Keys here apply to every persona that does not set them itself.\n[defaults]\n" +
		entry("permission_mode", c.PermissionMode)
	if len(c.Dirs) > 0 {
		text += entry("dirs", c.Dirs)
	}
	return text
}

func table(p harness.Persona, displayName string) string {
	text := fmt.Sprintf("\n[personas.%s]\n", p.Name)
	for _, pair := range [][2]string{
		{"display_name", displayName},
		{"description", p.Description},
		{"harness", p.Harness},
		{"definition", p.Definition},
	} {
		if pair[1] != "" {
			text += entry(pair[0], pair[1])
		}
	}
	return text
}

func entry[T string | bool | int | []string](key string, value T) string {
	line, _ := toml.Marshal(map[string]T{key: value}) // these types always encode
	return string(line)
}
