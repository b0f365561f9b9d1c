package agent

// A mod is a small program of Pantheon's that runs inside the agent's process. It submits prompts through the
// agent's own API, so it needs no key and no reading of the screen. It reports through ParseHook, as a hook does.

// Way is how prompts get into an agent.
type Way string

// The ways.
const (
	ByMod  Way = "mod"
	ByKeys Way = "keys"
)

// Modded is the part of an agent that only matters if it has the ability Mod.
type Modded interface {
	// IsReadyForMod reports whether the agent's files show that it is idle, and runs its hooks. It reads no screen.
	IsReadyForMod(Session) bool
	// RejectsMod reports whether the last output of a process that has ended blames the flag that loads the mod.
	RejectsMod(output string) bool
}

// ModRequest asks the mod to do something. Ids grow within a launch, so the mod can tell which it has had.
type ModRequest struct {
	ID      int            `json:"id"`
	Kind    ModRequestKind `json:"kind"`
	Text    string         `json:"text,omitempty"`
	Command string         `json:"command,omitempty"`
	Args    string         `json:"args,omitempty"`
	Turn    string         `json:"turn,omitempty"`
}

// ModRequestKind says what the mod is to do.
type ModRequestKind string

// The kinds of request.
const (
	SubmitPrompt ModRequestKind = "prompt"
	RunCommand   ModRequestKind = "command"
	AbortTurn    ModRequestKind = "abort"
	YieldTurn    ModRequestKind = "yield"
	AskFork      ModRequestKind = "fork"
)

// ModEvent identifies an event of the mod's. Source changes whenever the mod is loaded, and Number counts from there.
type ModEvent struct {
	Source string `json:"source"`
	Number int    `json:"number"`
}

// ContextSize is how full a conversation's context is, as the agent itself counts it.
type ContextSize struct {
	Tokens int `json:"tokens"`
	Window int `json:"window"`
}
