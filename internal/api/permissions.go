package api

import (
	"errors"
	"fmt"
	"strings"

	"pantheon/internal/control"
)

// Action is something that a caller asks for. Every route has one, and so has each command that works without the socket.
type Action string

// The actions.
const (
	ReadStatus             Action = "read the status"
	ReloadConfig           Action = "reload the configuration"
	ReportHook             Action = "report a hook"
	ControlPersona         Action = "control a persona"
	StopEverything         Action = "stop everything"
	SendMessage            Action = "send a message"
	SendAsOther            Action = "send under another name"
	CancelMessage          Action = "cancel a message"
	AnswerInTurn           Action = "reply or delegate"
	PostToChat             Action = "post to a chat"
	ListJobs               Action = "list jobs"
	ManageJobs             Action = "manage jobs"
	AddJobThatReadsOrPosts Action = "add a job that reads a file or posts"
	MakeJobUrgent          Action = "make a job urgent"
	AwaitJob               Action = "wait for a job"
	ReadJobReplies         Action = "read the replies of jobs"
	ReadHistory            Action = "read a persona's history"
	UseMemory              Action = "use memory"
	EraseMemory            Action = "erase memory"
	ExportMemory           Action = "export memory"
	DecideRequest          Action = "decide a request"
	PairOwner              Action = "pair or unpair an owner"
	SetUpBot               Action = "set up a bot"
	SignIn                 Action = "sign in to an MCP server"
	MakeBackup             Action = "make a backup"
	RestoreBackup          Action = "restore a backup"
	ChangePersona          Action = "rename or remove a persona"
)

// reach says on whom a persona may take an action. The zero value is never, so an action that is missing from the table is forbidden.
type reach int

const (
	never reach = iota
	onItself
	always
)

const forPeople = ": a person does that in a shell of their own"

// permissions is the one table of what a persona may do. A person may do everything.
// In a refusal, CALLER stands for the persona that asks, and TARGET for the one that it names.
//
// The table keeps a well-meaning model from mistakes. It is no defence against a persona that has a shell:
// the shell runs as the same user, and can pass for a person by leaving the persona's name out of its requests.
var permissions = map[Action]struct {
	reach   reach
	refusal string
}{
	ReadStatus:     {reach: always},
	ReloadConfig:   {reach: always},
	ReportHook:     {reach: always},
	ControlPersona: {reach: always},
	StopEverything: {reach: always},
	SendMessage:    {reach: always},
	AnswerInTurn:   {reach: always},
	ListJobs:       {reach: always},

	PostToChat: {onItself, "a persona posts only as itself, CALLER: ask TARGET with `pantheon send`"},
	ManageJobs: {onItself, "a persona manages only its own jobs: ask TARGET with `pantheon send`"},
	UseMemory:  {onItself, "a persona reads and keeps only what is its own: ask TARGET"},

	SendAsOther:            {never, "a persona cannot use --from: it always sends as itself, CALLER"},
	AddJobThatReadsOrPosts: {never, "a persona cannot use --prompt-file or --report-to, which would read and post without approval"},
	MakeJobUrgent:          {never, "a persona cannot make a job urgent, which would spend the reserve: that is for an owner"},
	AwaitJob:               {never, "a persona cannot wait for its own job, which runs after this turn"},
	ReadJobReplies:         {never, "a persona cannot read the replies of jobs, which may be another's or from a private place"},
	ReadHistory:            {never, "a persona cannot read a history, which holds private conversations: it has `pantheon memory search`"},
	CancelMessage:          {never, "a persona cannot cancel a message: that is for its sender or an owner"},
	EraseMemory:            {never, "a persona cannot erase memory: that is for an owner"},
	ExportMemory:           {never, "a persona cannot export memory: it has `pantheon memory search`"},
	DecideRequest:          {never, "a persona cannot approve, deny or answer: that is for an owner"},
	PairOwner:              {never, "a persona cannot pair or unpair an owner" + forPeople},
	SetUpBot:               {never, "a persona cannot set up a bot" + forPeople},
	SignIn:                 {never, "a persona cannot sign in" + forPeople},
	MakeBackup:             {never, "a persona cannot make a backup, which holds every secret" + forPeople},
	RestoreBackup:          {never, "a persona cannot restore a backup" + forPeople},
	ChangePersona:          {never, "a persona cannot rename or remove a persona" + forPeople},
}

// Permit returns a usage error if the caller may not take an action that concerns nobody else.
func Permit(caller string, action Action) error { return permitOn(caller, action, caller) }

// permitOn is Permit for an action on the target persona. An empty target is the caller itself.
func permitOn(caller string, action Action, target string) error {
	permission, listed := permissions[action]
	isOwn := target == "" || target == caller
	switch {
	case caller == "", permission.reach == always, permission.reach == onItself && isOwn:
		return nil
	case !listed:
		return control.UsageError(fmt.Errorf("a persona cannot %s", action))
	}
	refusal := strings.NewReplacer("CALLER", caller, "TARGET", target).Replace(permission.refusal)
	return control.UsageError(errors.New(refusal))
}
