package warning

import "slices"

// urgentCodes are the troubles that keep messages from being answered until a person steps in.
var urgentCodes = []Code{
	Watchdog, Tmux, ChatStore,
	HarnessMissing, ProgramMissing, WorkspaceMissing, FolderMissing, MCPConfig, AgentTooOld,
	AgentExits, Login, Poisoned, LongCall,
	Dialog, UnknownScreen, Draft, EditedPaste, Mode, Busy, Switch, BackgroundTask, NotResponding,
	SmallPane, InputOff, KeyBindings, InitFailed, NoHooks, Mod,
}

// IsUrgent reports whether the warning's alert may disturb the quiet hours. docs/unattended.md has the same list.
func (w Warning) IsUrgent() bool {
	return w.HasRequiredServer || slices.Contains(urgentCodes, w.Code) || w.Code.IsAny(BadToken, Unreachable, Conflict, CannotPost)
}
