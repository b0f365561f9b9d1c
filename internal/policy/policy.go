// Package policy decides which MCP tools a persona may call.
package policy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Kind says whose servers a persona gets.
type Kind string

// The kinds of policy.
const (
	Shared Kind = "shared" // the user's servers, and its own
	Own    Kind = "own"    // its own alone
	Hybrid Kind = "hybrid" // its own, and of the user's only what reads
)

// Policy is one persona's rules for tools. The hook reads it from a file, so fields are only added.
type Policy struct {
	Kind  Kind      `json:"kind"`
	Read  []Pattern `json:"read,omitempty"`
	Allow []Pattern `json:"allow,omitempty"`
	Deny  []Pattern `json:"deny,omitempty"`
	// Own names the persona's own servers. Bots names those of them that act on Slack as a bot.
	Own  []string `json:"own,omitempty"`
	Bots []string `json:"bots,omitempty"`
	// Slack names the servers that are for Slack, whatever they are called.
	Slack []string `json:"slack,omitempty"`
}

// Tool is one tool of one server.
type Tool struct {
	Server string `json:"server"`
	Name   string `json:"name"`
	// Users is true if the agent says that the server belongs to the user, and not to the persona. That overrides Policy.Own.
	Users bool `json:"users,omitempty"`
}

func (t Tool) String() string { return "mcp__" + Normal(t.Server) + "__" + t.Name }

// Ruling is the decision on one tool call. The zero value leaves the call to the agent's own permissions.
type Ruling struct {
	Denial  string // why it is refused
	Allowed bool   // it needs no approval
}

// Judge applies deny, then allow, then the kind of policy.
func (p Policy) Judge(tool Tool) Ruling {
	matches := func(pattern Pattern) bool { return pattern.matches(tool) }
	serverIn := func(servers []string) bool {
		return slices.ContainsFunc(servers, func(server string) bool { return Normal(server) == Normal(tool.Server) })
	}
	onSlack := serverIn(p.Slack) || strings.Contains(strings.ToLower(tool.Server+" "+tool.Name), "slack")
	own := serverIn(p.Own) && !tool.Users
	named := slices.ContainsFunc(p.Allow, func(pattern Pattern) bool { return pattern.namesTool(tool) })
	isBot := serverIn(p.Bots) && !tool.Users
	postsAsUser := onSlack && mayPost(tool.Name) && !isBot
	switch {
	case slices.ContainsFunc(p.Deny, matches):
		return Ruling{Denial: "it is on this persona's deny list"}
	case p.Kind == Own && !own:
		return Ruling{Denial: "this persona uses only its own servers"}
	case postsAsUser && !named:
		return Ruling{Denial: "it would speak on Slack in the user's name; your reply is posted under your own bot, and so is `pantheon post`"}
	case slices.ContainsFunc(p.Allow, matches):
		return Ruling{Allowed: true}
	case p.Kind == Hybrid && !own && !slices.ContainsFunc(p.Read, matches):
		return Ruling{Denial: "this persona may only read through the user's servers"}
	}
	return Ruling{}
}

var (
	wordStart    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	readingWords = []string{"get", "list", "search", "read", "find", "fetch", "history", "replies", "info", "authenticate", "authentication"}
	writingWords = []string{"send", "post", "reply", "schedule", "upload", "add", "create", "update", "delete", "set", "mark"}
)

// mayPost guesses from a tool's name whether it posts. The first reading or writing word decides,
// so search_post only reads. A name with neither kind of word is assumed to post.
func mayPost(tool string) bool {
	snakeCase := strings.ToLower(wordStart.ReplaceAllString(tool, "${1}_$2"))
	isSeparator := func(r rune) bool { return r == '_' || r == '-' || r == '.' }
	for _, word := range strings.FieldsFunc(snakeCase, isSeparator) {
		if slices.Contains(writingWords, word) {
			return true
		}
		if slices.Contains(readingWords, word) {
			return false
		}
	}
	return true
}

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_*-]`)

// Normal returns a server's name as it is spelled in the names of its tools.
func Normal(server string) string { return notInName.ReplaceAllString(server, "_") }

// Pattern is mcp__SERVER__TOOL, mcp__SERVER, or a TOOL of any server, with * for
// any text. One that starts with a capital may also be a rule for a built-in tool.
type Pattern string

var (
	mcpPattern  = regexp.MustCompile(`^[\w*.: -]+$`)
	builtInRule = regexp.MustCompile(`^[A-Z][A-Za-z]*(\(.+\))?$`)
)

// Check returns an error for a pattern that could match no tool.
func (p Pattern) Check() error {
	if !mcpPattern.MatchString(string(p)) && !p.IsBuiltIn() {
		return fmt.Errorf(`%q names no tool: write it like "mcp__notion__search", "mcp__notion", "get_*" or "Bash(git status:*)"`, string(p))
	}
	return nil
}

// IsBuiltIn reports whether the pattern has the form of a rule for a built-in tool.
func (p Pattern) IsBuiltIn() bool { return builtInRule.MatchString(string(p)) }

// Split returns the patterns for the server and for the tool.
func (p Pattern) Split() (server, tool string) {
	rest, prefixed := strings.CutPrefix(string(p), "mcp__")
	server, tool, both := strings.Cut(rest, "__")
	switch {
	case both:
		return Normal(server), Normal(tool)
	case prefixed:
		return Normal(server), "*"
	}
	return "*", Normal(rest)
}

// matches reports whether the pattern covers the tool. A pattern that equals a server's name covers all of that server.
func (p Pattern) matches(t Tool) bool { return p.matchesParts(t) || string(p) == t.Server }

// matchesParts matches the server and the tool separately, so that *search* does not cover all of a server called research.
func (p Pattern) matchesParts(t Tool) bool {
	server, tool := p.Split()
	serverFits, _ := path.Match(server, Normal(t.Server)) // a normal name is a good pattern
	toolFits, _ := path.Match(tool, Normal(t.Name))
	return serverFits && toolFits
}

// namesTool reports whether the pattern matches the tool by its name, and not just by covering its whole server.
func (p Pattern) namesTool(t Tool) bool {
	_, tool := p.Split()
	return p.matchesParts(t) && strings.Trim(tool, "*") != ""
}
