package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/agent/transcript"
	"pantheon/internal/message"
)

// modEventKinds are the mod's events for which Claude Code has no hook.
var modEventKinds = map[string]agent.EventKind{
	"PromptBlocked": agent.Blocked,
	"TurnEnded":     agent.Ended,
	"RequestEnded":  agent.RequestEnded,
}

// modDetails is what the mod adds to a hook's input. mod/hooks/protocol.ts describes each field.
type modDetails struct {
	agent.ModEvent
	Responses  []modResponse `json:"responses"`
	HookResult struct {
		Block               *string  `json:"block"`
		PreventContinuation bool     `json:"preventContinuation"`
		StopReason          string   `json:"stopReason"`
		AdditionalContext   []string `json:"additionalContext"`
	} `json:"hookResult"`
	Ending string `json:"ending"`
	Usage  struct {
		Context    agent.ContextSize `json:"context"`
		RateLimits []modRateLimit    `json:"rateLimits"`
	} `json:"usage"`
	FinalCounts []apiUsage `json:"finalCounts"`
	Request     int        `json:"request"`
	Refusal     string     `json:"refusal"`
	Answer      string     `json:"answer"`
	Yielded     bool       `json:"yielded"`
}

type modRateLimit struct {
	Kind        agent.WindowKind `json:"kind"`
	PercentUsed float64          `json:"percentUsed"`
	ResetsAt    string           `json:"resetsAt"`
}

func (l modRateLimit) window() agent.Window {
	resetsAt, _ := time.Parse(time.RFC3339, l.ResetsAt) // a time that cannot be read is unknown, and must not cost the event
	return agent.Window{Kind: l.Kind, Percent: l.PercentUsed, ResetsAt: resetsAt}
}

type modResponse struct {
	Blocks     map[int]string `json:"blocks"`
	Answer     string         `json:"answer"`
	CallsTool  bool           `json:"callsTool"`
	StopReason string         `json:"stopReason"`
}

// addTo completes an event that the mod has reported.
func (d *modDetails) addTo(event *agent.Event) {
	event.Mod = d.ModEvent
	hooks := d.HookResult
	switch event.Kind {
	case agent.Stopped:
		event.Final = hooks.PreventContinuation || hooks.Block == nil && len(hooks.AdditionalContext) == 0
		for _, used := range d.FinalCounts {
			event.FinalCounts = append(event.FinalCounts, agent.Tokens(used))
		}
	case agent.Faulted:
		event.Final = true
	case agent.Blocked:
		event.Text = *cmp.Or(hooks.Block, &hooks.StopReason)
		if d.sawTurn() {
			event.Kind = agent.Nothing // the prompt was typed during a turn, which goes on
		}
	case agent.Ended:
		event.Written = d.written()
		event.Failed = d.Ending != "answer" && d.Ending != "aborted"
		event.ContextSize = d.Usage.Context
		for _, limit := range d.Usage.RateLimits {
			event.Windows = append(event.Windows, limit.window())
		}
		event.Yielded = d.Yielded && d.Ending == "aborted"
		event.ModelEnded = d.Ending == "answer" && d.endsWithFinalText()
		event.HasOutput = slices.ContainsFunc(d.Responses, func(response modResponse) bool { return response.StopReason != "" })
	case agent.RequestEnded:
		event.ModRequest = d.Request
		event.Text = d.Refusal
		event.Answer = d.Answer
	default:
	}
}

// sawTurn reports whether the mod has followed the running turn from its start.
func (d *modDetails) sawTurn() bool { return d != nil && d.Responses != nil }

// endsWithFinalText reports whether the turn's last response is whole, and calls no tool.
func (d *modDetails) endsWithFinalText() bool {
	return len(d.Responses) > 0 && d.Responses[len(d.Responses)-1].StopReason == "end_turn"
}

func (d *modDetails) written() message.Written {
	var lastFirst []transcript.Response
	for i, response := range slices.Backward(d.Responses) {
		wasRepeated := response.StopReason == "" && i < len(d.Responses)-1
		if wasRepeated {
			continue
		}
		blocks := response.texts()
		slices.Reverse(blocks)
		lastFirst = append(lastFirst, transcript.Response{Blocks: blocks, CallsTool: response.CallsTool, Truncated: response.StopReason == "max_tokens"})
	}
	return transcript.Passages(lastFirst)
}

// texts returns the response's blocks of text. It prefers the streamed blocks, because Answer joins
// them without an empty line. If a complete response's Answer has other words, the stream broke and
// the request was repeated, so Answer is used.
func (r modResponse) texts() []string {
	var blocks []string
	for _, index := range slices.Sorted(maps.Keys(r.Blocks)) {
		blocks = append(blocks, r.Blocks[index])
	}
	sameWords := slices.Equal(strings.Fields(strings.Join(blocks, "\n")), strings.Fields(r.Answer))
	if r.StopReason == "" || sameWords {
		return blocks
	}
	return []string{r.Answer}
}
