package protocol_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/agent/protocol"
)

func TestARequestIsShownAsAPersonReadsItAndHidesNothing(t *testing.T) {
	for _, c := range []struct{ tool, input, want string }{
		{"Bash", `{"command":"ls\u202e","description":"List\n**all**"}`, "In its words: List\\\\n\\*\\*all\\*\\*\n\n```\nls\\u202e\n```"},
		{"Bash", `{"command":"ls","run_in_background":true}`, "With these settings:\n\n```\n{\"run_in_background\":true}"},
		{"Bash", `{"command":"ls","dangerouslyDisableSandbox":true}`, "outside its sandbox"},
		{"Edit", `{"file_path":"/a","old_string":"x\ny","new_string":"x\nz"}`, "edit** ` /a `\n\n```diff\n x\n-y\n+z\n```"},
		{"Edit", `{"file_path":"/a","old_string":"x","new_string":"x\n","replace_all":true}`, "Everywhere in the file:\n\n```diff\n x\n+\n```"},
		{"Edit", `{"file_path":"/a","old_string":"a\n1\n2\n3\n4\n5\n6\n7\n8\nb","new_string":"1\n2\n3\n4\n5\n6\n7\n8"}`, "-a\n 1\n 2\n 3\n 4\n 5\n 6\n 7\n 8\n-b\n```"},
		{"Edit", `{"file_path":"/a","old_string":7,"new_string":"x"}`, `"old_string": 7`},
		{"MultiEdit", `{"file_path":"/a","edits":[{"old_string":"a","new_string":"b"},{"old_string":"c","new_string":""}]}`, "-a\n+b\n```\n\n```diff\n-c\n```"},
		{"MultiEdit", `{"file_path":"/a","edits":[{"old_string":"a","new_string":"b","new":1}]}`, `"new": 1`},
		{"Write", `{"file_path":"/a\nb","content":"x @@\ny\n"}`, "` /a\\nb `\n\nThis replaces all that the file holds, if it exists:\n\n```diff\n+x @@\n+y\n```"},
		{"WebFetch", `{"url":"https://example.com/a","prompt":"the price"}`, "https://example.com/a\n```\n\nTo find out:\n\n```\nthe price"},
		{"WebSearch", `{"query":"go","allowed_domains":["example.com"]}`, `{"allowed_domains":["example.com"]}`},
		{"mcp__a__b", `{"x":1}`, "use** ` mcp__a__b `\n\n```\n{\n  \"x\": 1\n}"},
		{"Write", `{"file_path":"/a","content":"` + strings.Repeat("x", 30_000) + `"}`, "x …"},
	} {
		request := protocol.Call{Tool: c.tool, Input: []byte(c.input)}.Request()
		assert.Contains(t, request.Prompts("pm")[0].Text, c.want)
	}
}

func TestOnlyASuggestionThatCoversTheCallIsOffered(t *testing.T) {
	for _, c := range []struct{ tool, input, suggested, want string }{
		{"Bash", `{"command":"git push origin"}`, `{"toolName":"Bash","ruleContent":"git push *"}`, "Bash:prefix(git push)"},
		{"Bash", `{"command":"git push origin"}`, `{"toolName":"Bash","ruleContent":"git push:*"}`, "Bash:prefix(git push)"},
		{"Bash", `{"command":"git push && ls"}`, `{"toolName":"Bash","ruleContent":"git push *"}`, ""},
		{"Bash", `{"command":"git push","dangerouslyDisableSandbox":true}`, `{"toolName":"Bash","ruleContent":"git push *"}`, ""},
		{"Bash", `{"command":"rm *"}`, `{"toolName":"Bash","ruleContent":"rm *"}`, ""},
		{"Bash", `{"command":"ls"}`, `"an unknown form"`, ""},
		{"Skill", `{}`, `{"toolName":"Skill"}`, "Skill"},
		{"Skill", `{}`, `{"toolName":"Skill","ruleContent":["an unknown form"]}`, ""},
		{"Skill", `{}`, `{"toolName":"Write"}`, ""},
		{"WebSearch", `{"query":"go"}`, `{"toolName":"WebSearch"}`, ""},
	} {
		hookInput := `{"permission_suggestions":[{"type":"addRules","behavior":"allow","rules":[` + c.suggested + `]}]}`
		request := protocol.Call{Tool: c.tool, Input: []byte(c.input)}.RequestWithSuggestions([]byte(hookInput))
		assert.Equal(t, c.want, request.WiderRule, c)
	}
}
