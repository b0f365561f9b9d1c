// Package mcpconfig reads definitions of MCP servers, in the form of .mcp.json.
package mcpconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"pantheon/internal/config"
)

var variable = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// Definition is one server's JSON, as it was written. It may hold secrets.
type Definition struct{ json.RawMessage }

// File is the content of a file such as .mcp.json.
type File struct {
	Servers map[string]Definition `json:"mcpServers"`
}

// Read reads and checks a file that a person has written. Its errors quote no value from the file.
func Read(path string) (File, error) {
	var file File
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return file, errors.New("not a file")
	}
	text, err := config.ReadText(path)
	if err != nil {
		return file, err
	}
	err = json.Unmarshal([]byte(text), &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return file, fmt.Errorf("line %d is not JSON", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"))
	}
	if err != nil || file.Servers == nil {
		return file, errors.New(`it must read {"mcpServers": {"NAME": {…}}}`)
	}
	for name, definition := range file.Servers {
		if parts := definition.parts(); parts.Command == "" && (parts.URL == "" || parts.Type == "") {
			return file, fmt.Errorf(`its server %q needs a "command", or else a "url" and a "type" such as "http"`, name)
		}
	}
	return file, nil
}

type parts struct {
	Type, Command, URL string
	Args               []string
}

func (d Definition) parts() (p parts) {
	_ = json.Unmarshal(d.RawMessage, &p) // what has the wrong type counts as missing
	return p
}

// Compact is the definition without its layout.
func (d Definition) Compact() string {
	text, _ := json.Marshal(d.RawMessage) // it was read as JSON
	return string(text)
}

// Remote reports whether the server is reached by an address.
func (d Definition) Remote() bool { return d.parts().URL != "" }

// Missing names the variables that the definition uses without a default, and that env lacks.
func (d Definition) Missing(env config.Variables) (names []string) {
	for _, match := range variable.FindAllStringSubmatch(string(d.RawMessage), -1) {
		if _, set := env[match[1]]; !set && match[2] == "" && !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

// Slack reports whether the server is for Slack, and whether it has a bot's token and no user's.
func (d Definition) Slack(env config.Variables) (isSlack, asBot bool) {
	value := func(use string) string { return cmp.Or(env[variable.FindStringSubmatch(use)[1]], use) }
	text := variable.ReplaceAllStringFunc(string(d.RawMessage), value)
	asUser := strings.Contains(text, "xoxp-") || strings.Contains(text, "xoxc-")
	asBot = strings.Contains(text, "xoxb-") && !asUser
	p := d.parts()
	p.URL = variable.ReplaceAllStringFunc(p.URL, value)
	mentionsSlack := strings.Contains(strings.ToLower(p.URL+p.Command+strings.Join(p.Args, " ")), "slack")
	return asUser || asBot || mentionsSlack, asBot
}
