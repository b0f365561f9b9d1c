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
		{Policy{}, Tool{"notion", "create_page"}, asked},
		{Policy{Kind: Own, Own: []string{"notes"}, Allow: []Pattern{"*"}}, Tool{"notion", "search"}, denied},
		{hybrid, Tool{"my_notes", "delete"}, asked},
		{hybrid, Tool{"notion", "notion-search"}, asked},
		{hybrid, Tool{"notion", "get_page"}, asked},
		{hybrid, Tool{"linear", "get_page"}, denied},
		{hybrid, Tool{"research", "delete"}, denied},
		{Policy{Kind: Hybrid, Allow: []Pattern{"notion__comment"}}, Tool{"notion", "comment"}, allowed},
		{Policy{Allow: []Pattern{"mcp__notion"}, Deny: []Pattern{"delete_*"}}, Tool{"notion", "delete_page"}, denied},
		{Policy{Allow: []Pattern{"mcp__notion"}}, Tool{"notion2", "search"}, asked},

		{Policy{}, Tool{"claude.ai Slack", "slack_send_message"}, denied},
		{Policy{}, Tool{"slack", "conversations_add_message"}, denied},
		{Policy{Slack: []string{"work"}}, Tool{"work", "chat.postMessage"}, denied},
		{Policy{Kind: Own, Own: []string{"slack"}}, Tool{"slack", "reply_to_thread"}, denied},
		{Policy{Kind: Hybrid, Read: []Pattern{"*"}}, Tool{"slack", "post_message"}, denied},
		{Policy{Allow: []Pattern{"mcp__slack", "*", "mcp__slack__*"}}, Tool{"slack", "post_message"}, denied},
		{Policy{Allow: []Pattern{"mcp__slack__post_message"}}, Tool{"slack", "post_message"}, allowed},
		{Policy{Bots: []string{"slack"}}, Tool{"slack", "post_message"}, asked},
		{Policy{}, Tool{"slack", "slack_get_thread_replies"}, asked},
		{Policy{}, Tool{"slack", "search_post"}, asked},
		{Policy{}, Tool{"mail", "send_message"}, asked},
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
