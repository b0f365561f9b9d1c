package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"pantheon/internal/message"
	"pantheon/internal/offline/scripted"
)

// A prompt with the line "AWAIT name" gets no reply until the test opens that gate.
var gateLine = regexp.MustCompile(`(?m)^AWAIT (\S+)$`)

// answer is what the scripted model calls for each request.
func (w *world) answer(ctx context.Context, request scripted.Request) scripted.Reply {
	if match := gateLine.FindStringSubmatch(request.Turn().Prompt); match != nil {
		select {
		case <-w.gate(match[1]):
		case <-ctx.Done():
		}
	}
	w.mu.Lock()
	script := w.script
	w.mu.Unlock()
	return script(ctx, request)
}

// gate returns the channel that open closes.
func (w *world) gate(name string) chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gates[name] == nil {
		w.gates[name] = make(chan struct{})
	}
	return w.gates[name]
}

// open lets the model reply to the prompts with the line "AWAIT gate", now and from now on.
func (w *world) open(gate string) { close(w.gate(gate)) }

// wrapScript replaces the model's script with one that is built on it.
func (w *world) wrapScript(wrap func(earlier scripted.Script) scripted.Script) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.script = wrap(w.script)
}

// intercept lets a function answer any request in the model's place, by returning true. The newest such function is asked first.
func (w *world) intercept(reply func(scripted.Request) (scripted.Reply, bool)) {
	w.wrapScript(func(earlier scripted.Script) scripted.Script {
		return func(ctx context.Context, request scripted.Request) scripted.Reply {
			if answer, taken := reply(request); taken {
				return answer
			}
			return earlier(ctx, request)
		}
	})
}

// amendReplies lets a function change each reply before the model gives it.
func (w *world) amendReplies(amend func(scripted.Request, *scripted.Reply)) {
	w.wrapScript(func(earlier scripted.Script) scripted.Script {
		return func(ctx context.Context, request scripted.Request) scripted.Reply {
			reply := earlier(ctx, request)
			amend(request, &reply)
			return reply
		}
	})
}

// when has the model give reply's result to each turn whose prompt contains text.
func (w *world) when(text string, reply func(scripted.Turn) scripted.Reply) {
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		turn := request.Turn()
		if !strings.Contains(turn.Prompt, text) {
			return scripted.Reply{}, false
		}
		return reply(turn), true
	})
}

// whenAdded has the model give a reply if the last entry of a request contains text.
// Claude Code adds some of its own prompts there in the system role, which begins no turn.
func (w *world) whenAdded(text string, reply scripted.Reply) {
	w.intercept(func(request scripted.Request) (scripted.Reply, bool) {
		return reply, strings.Contains(request.Messages[len(request.Messages)-1].Content.String(), text)
	})
}

// contextIsFull is the text of the API's refusal of a conversation that has grown too long.
const contextIsFull = "prompt is too long: 1250000 tokens > 1000000 maximum"

// failWhile has the model answer each request with an error while the returned flag is set.
func (w *world) failWhile(status int, text string) *atomic.Bool {
	var failing atomic.Bool
	w.intercept(func(scripted.Request) (scripted.Reply, bool) {
		return scripted.Reply{Status: status, Text: text}, failing.Load()
	})
	return &failing
}

// say is a reply for when. It answers with text.
func say(text string) func(scripted.Turn) scripted.Reply {
	return func(scripted.Turn) scripted.Reply { return scripted.Reply{Text: text} }
}

// relay is a reply for when. It makes one tool call, and answers with that call's result.
func relay(call scripted.Reply) func(scripted.Turn) scripted.Reply {
	return func(turn scripted.Turn) scripted.Reply {
		if len(turn.Results) == 0 {
			return call
		}
		return scripted.Reply{Text: turn.Results[0]}
	}
}

// use is the directive that calls one of Pantheon's own tools, with its arguments in pairs.
func use(tool string, pairs ...string) string {
	input := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		input[pairs[i]] = pairs[i+1]
	}
	text, _ := json.Marshal(input)
	return fmt.Sprintf("TOOL mcp__pantheon__%s %s", tool, text)
}

// subagent is a directive that starts a background subagent with these directives of its own.
func subagent(lines ...string) string {
	return fmt.Sprintf(`TOOL Agent {"description":"helper","subagent_type":"general-purpose","prompt":%q}`, strings.Join(lines, "\n"))
}

// turns returns the first request of each turn whose prompt contains text.
func (w *world) turns(text string) []scripted.Request {
	return slices.DeleteFunc(w.Model.Requests(), func(request scripted.Request) bool {
		turn := request.Turn()
		return len(turn.Results) > 0 || !strings.Contains(turn.Prompt, text)
	})
}

// tries returns the first model request of each turn that a message has opened.
// It goes by the message's header, since a later prompt may recall the message's text.
func (w *world) tries(id string) []scripted.Request {
	return w.turns(message.HeaderStart(message.ID(id)))
}

// initPrompt returns the words with which Pantheon tells a persona to read its harness.
func (w *world) initPrompt(name string) string {
	return "Read " + filepath.Join(w.Project, name+".md") + " and follow the instructions"
}

func (w *world) lastRequest() scripted.Request {
	requests := w.Model.Requests()
	return requests[len(requests)-1]
}
