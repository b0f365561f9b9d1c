package persona

// ToolCounts says how often a turn has called each tool.
type ToolCounts map[string]int
