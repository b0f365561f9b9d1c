package home

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
	"pantheon/internal/policy"
	"pantheon/internal/proc"
)

// Folder is a persona's folder. Its files let the runner and the hook work
// while the watchdog is down. Runners outlive upgrades, so fields are only added.
type Folder string

// Spec says how to launch the agent. The watchdog writes it.
type Spec struct {
	// Fingerprint changes when a running agent must be replaced.
	Fingerprint string      `json:"fingerprint"`
	Agent       string      `json:"agent"`
	Dir         string      `json:"dir"`
	Program     string      `json:"program"`
	Kept        KeptProgram `json:"kept,omitzero"`
	Args        []string    `json:"args"`
	// Way is how prompts get into an agent that was launched like this. An earlier version left it empty.
	Way agent.Way `json:"way,omitempty"`
	// ResumeArgs and a conversation's id go before Args to resume it.
	ResumeArgs []string `json:"resume_args"`
	Env        []string `json:"env"`
	// Secrets names the variables of Env whose values must not be shown.
	Secrets []string `json:"secrets"`
}

// Run is what the runner is doing. The runner writes it.
type Run struct {
	Runner      proc.ID `json:"runner"`
	Server      proc.ID `json:"server"`
	Pane        string  `json:"pane"`
	Launch      string  `json:"launch"`
	Fingerprint string  `json:"fingerprint"`
	Kind        string  `json:"kind,omitempty"` // which agent, such as "claude"
	// ProgramStamp is what StampOf gave for the program that was started.
	ProgramStamp string    `json:"program_stamp,omitempty"`
	Agent        proc.ID   `json:"agent"`
	LaunchedAt   time.Time `json:"launched_at,omitzero"`
	Restarts     int       `json:"restarts"`
	// EndingAt is when the runner began to end the agent, because the runner was told to stop or has lost its pane.
	EndingAt time.Time `json:"ending_at,omitzero"`
	// Exit is set once the launch has ended.
	Exit *Exit `json:"exit,omitempty"`
	// Quit is the last launch that a person ended at the pane.
	Quit string `json:"quit,omitempty"`
	// Terminal is the device that the agent reads its keys from.
	Terminal string `json:"terminal,omitempty"`
	// Abandoned is the conversation that this launch replaces, if it starts.
	Abandoned string `json:"abandoned,omitempty"`
}

// Exit is how a launch ended.
type Exit struct {
	At      time.Time `json:"at"`
	How     string    `json:"how"`
	Output  string    `json:"output"`
	RetryAt time.Time `json:"retry_at"`
}

// Conversation is the conversation to resume. The hook writes it.
type Conversation struct {
	ID string `json:"id"`
	// Resumable is false until the first prompt, as there is no transcript before.
	Resumable bool `json:"resumable"`
}

// PendingPaste is the latest prompt that was pasted or given to the mod. The hook uses it to recognise a prompt as a
// message. The watchdog writes it.
type PendingPaste struct {
	ID message.ID `json:"id"`
	// Open is true while the message may still start.
	Open   bool   `json:"open"`
	Pasted string `json:"pasted"`
	// Original is the text that must reach the model exactly. If Trusted is true, the hook may add it
	// inline instead of through a file.
	Original string `json:"original"`
	Trusted  bool   `json:"trusted"`
	// Model is set if the mod is to give the message's turn another model than the persona's.
	Model string `json:"model,omitempty"`
}

// Crons is what the hook needs to judge a call to the agent's scheduler. The watchdog writes it.
type Crons struct {
	Adopt      bool               `json:"adopt"`
	Registered []agent.Registered `json:"registered"`
	// InFreshRun is true while a run's own conversation is open.
	InFreshRun bool `json:"in_fresh_run,omitempty"`
}

// Name is the persona's name.
func (f Folder) Name() string { return filepath.Base(string(f)) }

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Create makes the folder.
func (f Folder) Create() error {
	return errors.Join(os.MkdirAll(f.Inbox(), 0o700), os.MkdirAll(f.Spool(), 0o700))
}

// Inbox holds the files that the persona may read without asking.
func (f Folder) Inbox() string { return f.Path("inbox") }

// InboxFile is where a message's exact text goes when it cannot be pasted.
func (f Folder) InboxFile(id message.ID) string { return filepath.Join(f.Inbox(), string(id)+".txt") }

// AutoMemory holds the notes that the agent keeps by itself, if they are the persona's own.
func (f Folder) AutoMemory() string { return f.Path("auto-memory") }

// Spool holds the hook events that the watchdog has not applied yet.
func (f Folder) Spool() string { return f.Path("spool") }

// RunnerLock is the file that the one runner holds.
func (f Folder) RunnerLock() string { return f.Path("runner.lock") }

// Spec is the file that says how to launch the agent.
func (f Folder) Spec() File[Spec] { return File[Spec](f.Path("launch.json")) }

// Run is the file with the runner's report.
func (f Folder) Run() File[Run] { return File[Run](f.Path("runner.json")) }

// Conversation is the file that records the conversation to resume.
func (f Folder) Conversation() File[Conversation] {
	return File[Conversation](f.Path("conversation.json"))
}

// PendingPaste is the file that describes the latest paste.
func (f Folder) PendingPaste() File[PendingPaste] { return File[PendingPaste](f.Path("prepared.json")) }

// Crons is the file that lists the session's jobs.
func (f Folder) Crons() File[Crons] { return File[Crons](f.Path("crons.json")) }

// Policy is the persona's tool policy. The watchdog writes it.
func (f Folder) Policy() File[policy.Policy] { return File[policy.Policy](f.Path("policy.json")) }

// Approvals is the file of decisions and standing rules, for the hook. The watchdog writes it.
func (f Folder) Approvals() File[approval.State] {
	return File[approval.State](f.Path("approvals.json"))
}

// ToolsListed is the last launch whose agent has asked `pantheon mcp` for its tools. That server writes it.
func (f Folder) ToolsListed() File[string] { return File[string](f.Path("tools.json")) }

// FormerNames is the file that lists the names which the persona had before it was renamed.
func (f Folder) FormerNames() File[[]string] { return File[[]string](f.Path("former-names.json")) }

// IsDown reports whether the persona was stopped by name.
func (f Folder) IsDown() bool {
	_, err := os.Stat(f.Path("down"))
	return err == nil
}

// SetDown records whether the persona stays stopped.
func (f Folder) SetDown(down bool) error {
	if !down {
		return remove(f.Path("down"))
	}
	return errors.Join(f.Create(), os.WriteFile(f.Path("down"), nil, 0o600))
}
