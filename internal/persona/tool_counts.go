package persona

import "pantheon/internal/agent"

// ToolCounts says how often a turn has called each tool.
type ToolCounts map[string]int

// countTool adds a call to the open turn. A subagent's calls are left out, since it may work for another turn.
func (s *State) countTool(event agent.Event) {
	isCall := event.Kind == agent.CallBegan || event.Kind == agent.CallTaken
	if !isCall || event.Subagent != "" || event.Step.Tool == "" || s.Turn.Phase == NoTurn {
		return
	}
	if s.Turn.Tools == nil {
		s.Turn.Tools = ToolCounts{}
	}
	s.Turn.Tools[event.Step.Tool]++
}
