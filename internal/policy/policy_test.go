package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachPolicyRulesOnACall(t *testing.T) {
	const denied, allowed, asked = "denied", "allowed", "left to the agent"
	hybrid := Policy{Kind: Hybrid, Own: []string{"my.notes"}, Read: []Pattern{"*search*", "mcp__notion__get_*"}}
	for _, test := range []struct {
		policy Policy
		tool   Tool
		want   string
	}{
		{Policy{}, Tool{Server: "notion", Name: "create_page"}, asked},
		{Policy{Kind: Own, Own: []string{"notes"}, Allow: []Pattern{"*"}}, Tool{Server: "notion", Name: "search"}, denied},
		{hybrid, Tool{Server: "my_notes", Name: "delete"}, asked},
		{hybrid, Tool{Server: "notion", Name: "notion-search"}, asked},
		{hybrid, Tool{Server: "notion", Name: "get_page"}, asked},
		{hybrid, Tool{Server: "linear", Name: "get_page"}, denied},
		{hybrid, Tool{Server: "research", Name: "delete"}, denied},
		{Policy{Kind: Hybrid, Allow: []Pattern{"notion__comment"}}, Tool{Server: "notion", Name: "comment"}, allowed},
		{Policy{Allow: []Pattern{"mcp__notion"}, Deny: []Pattern{"delete_*"}}, Tool{Server: "notion", Name: "delete_page"}, denied},
		{Policy{Allow: []Pattern{"mcp__notion"}}, Tool{Server: "notion2", Name: "search"}, asked},
		{Policy{Deny: []Pattern{"notion"}}, Tool{Server: "notion", Name: "search"}, denied},
		{hybrid, Tool{Server: "my.notes", Name: "delete", Users: true}, denied},

		{Policy{}, Tool{Server: "slack", Name: "archive_channel"}, denied},
		{Policy{}, Tool{Server: "slack", Name: "conversations_history"}, asked},
		{Policy{}, Tool{Server: "claude.ai Slack", Name: "slack_send_message"}, denied},
		{Policy{}, Tool{Server: "slack", Name: "conversations_add_message"}, denied},
		{Policy{Slack: []string{"work"}}, Tool{Server: "work", Name: "chat.postMessage"}, denied},
		{Policy{Kind: Own, Own: []string{"slack"}}, Tool{Server: "slack", Name: "reply_to_thread"}, denied},
		{Policy{Kind: Hybrid, Read: []Pattern{"*"}}, Tool{Server: "slack", Name: "post_message"}, denied},
		{Policy{Allow: []Pattern{"mcp__slack", "*", "mcp__slack__*"}}, Tool{Server: "slack", Name: "post_message"}, denied},
		{Policy{Allow: []Pattern{"mcp__slack__post_message"}}, Tool{Server: "slack", Name: "post_message"}, allowed},
		{Policy{Bots: []string{"slack"}}, Tool{Server: "slack", Name: "post_message"}, asked},
		{Policy{Bots: []string{"slack"}}, Tool{Server: "slack", Name: "post_message", Users: true}, denied},
		{Policy{}, Tool{Server: "slack", Name: "slack_get_thread_replies"}, asked},
		{Policy{}, Tool{Server: "slack", Name: "search_post"}, asked},
		{Policy{}, Tool{Server: "mail", Name: "send_message"}, asked},
	} {
		got := asked
		if ruling := test.policy.Judge(test.tool); ruling.Denial != "" {
			got = denied
		} else if ruling.Allowed {
			got = allowed
		}
		assert.Equal(t, test.want, got, "%v under %+v", test.tool, test.policy)
	}
}
