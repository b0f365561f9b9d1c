package warning

import (
	"fmt"
	"slices"

	"pantheon/internal/message/place"
)

// Code names a kind of trouble. Scripts and stored alerts rely on its value, and docs/ lists each one.
type Code string

// The troubles of a home.
const (
	Config     Code = "config"
	Watchdog   Code = "watchdog"
	NoWatchdog Code = "no_watchdog"
	Tmux       Code = "tmux"
	ChatStore  Code = "chat_store"
	Unclaimed  Code = "unclaimed"
)

// The troubles with what a persona needs for its launch.
const (
	HarnessMissing   Code = "harness_missing"
	ProgramMissing   Code = "program_missing"
	WorkspaceMissing Code = "workspace_missing"
	FolderMissing    Code = "folder_missing"
	MCPConfig        Code = "mcp_config"
	AgentVersion     Code = "agent_version"
	AgentTooOld      Code = "agent_too_old"
)

// The troubles of a session.
const (
	AgentExits       Code = "agent_exits"
	ConversationLost Code = "conversation_lost"
	RestartPending   Code = "restart_pending"
	Login            Code = "login"
	LoginExpiring    Code = "login_expiring"
	Limited          Code = "limited"
	Poisoned         Code = "poisoned"
	Approval         Code = "approval"
	LongCall         Code = "long_call"
	Memory           Code = "memory"
	DailyCap         Code = "daily_cap"
	Reserve          Code = "usage_reserve"
	MCPNeedsAuth     Code = "mcp_needs_auth"
	MCPFailed        Code = "mcp_failed"
	HeartbeatFailed  Code = "heartbeat_failed"
	JobFailing       Code = "job_failing"
	DurableJobs      Code = "durable_jobs"
)

// The troubles that hold delivery until a person steps in. Each has the name of its hold.
const (
	Dialog         Code = "dialog"
	UnknownScreen  Code = "unknown_screen"
	Draft          Code = "draft"
	EditedPaste    Code = "edited_paste"
	Mode           Code = "mode"
	Busy           Code = "busy"
	Switch         Code = "switch"
	BackgroundTask Code = "background_task"
	NotResponding  Code = "not_responding"
	SmallPane      Code = "small_pane"
	InputOff       Code = "input_off"
	KeyBindings    Code = "key_bindings"
	InitFailed     Code = "init_failed"
	NoHooks        Code = "no_hooks"
	Mod            Code = "mod"
)

// BotTrouble is a kind of trouble that a bot on any chat service can have.
type BotTrouble string

// The troubles of a bot.
const (
	BadToken    BotTrouble = "token"
	BadSetup    BotTrouble = "setup"
	Unreachable BotTrouble = "unreachable"
	Conflict    BotTrouble = "conflict"
	NoHistory   BotTrouble = "history"
	CannotPost  BotTrouble = "posting"
	PostRefused BotTrouble = "refused"
	NoOwner     BotTrouble = "no_owner"
	Privacy     BotTrouble = "privacy"
)

// On returns the trouble's code for a service, such as slack_token.
func (t BotTrouble) On(service place.Service) Code { return Code(string(service) + "_" + string(t)) }

// IsAny reports whether the code is one of those troubles, on any service.
func (c Code) IsAny(troubles ...BotTrouble) bool {
	for _, service := range place.Services {
		if slices.ContainsFunc(troubles, func(trouble BotTrouble) bool { return trouble.On(service) == c }) {
			return true
		}
	}
	return false
}

// NeedsAlert is false for a trouble that passes by itself, that keeps no persona from working, that reaches the owner
// another way, or that no alert could reach them about.
func (c Code) NeedsAlert() bool {
	return !slices.Contains([]Code{RestartPending, Approval, AgentVersion, Reserve, Unclaimed}, c) && !c.IsAny(PostRefused, NoOwner)
}

// sharedCodes each have one cause, however many personas show them.
var sharedCodes = []Code{Config, Watchdog, Tmux, ChatStore, Login, LoginExpiring, Limited, AgentTooOld, ProgramMissing, WorkspaceMissing, DurableJobs}

// Cause returns the key by which alerts are grouped: warnings with the same cause share one alert, whichever personas have them.
// It is stored with the alert, so its format must not change.
func (w Warning) Cause(persona string) string {
	if len(w.Servers) > 0 {
		var servers []string
		for _, name := range w.Servers {
			servers = append(servers, fmt.Sprintf("server %q", name))
		}
		return fmt.Sprintf("%s%v", w.Code, servers)
	}
	if slices.Contains(sharedCodes, w.Code) || w.Code.IsAny(Unreachable, CannotPost, NoHistory) {
		return string(w.Code)
	}
	return string(w.Code) + " " + persona
}

// EndIsNews reports whether the owner is told when the warnings with a cause have ended.
// LoginExpiring is the exception, because that warning also ends when the login has not been renewed.
func EndIsNews(cause string) bool { return cause != string(LoginExpiring) }
