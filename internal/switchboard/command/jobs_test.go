package command_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"pantheon/internal/control"
	"pantheon/internal/message"
)

// jobRecorder has a job of pm's and any more that a test adds, and records what is done to them.
type jobRecorder struct {
	moreJobs []control.Job
	jobCalls []string
}

func (r *jobRecorder) ListJobs(context.Context, string) (control.JobList, error) {
	standup := control.Job{Persona: "pm", Name: "standup", Aliases: []string{"cron-f01a62"}, InWords: "daily at 07:00", Prompt: "go", Paused: true}
	return control.JobList{Jobs: slices.Concat([]control.Job{standup}, r.moreJobs)}, nil
}

func (r *jobRecorder) record(action, persona, name string, details any) (control.Job, error) {
	text, err := json.Marshal(details)
	r.jobCalls = append(r.jobCalls, fmt.Sprintf("%s %s %s %s", action, persona, name, text))
	return control.Job{Persona: persona, Name: name}, err
}

func (r *jobRecorder) PauseJob(_ context.Context, _, persona, name string, pause control.JobPause) (control.Job, error) {
	return r.record("pause", persona, name, pause)
}

func (r *jobRecorder) ResumeJob(_ context.Context, _, persona, name string) (control.Job, error) {
	return r.record("resume", persona, name, nil)
}

func (r *jobRecorder) EditJob(_ context.Context, _, persona, name string, edit control.JobEdit) (control.Job, error) {
	return r.record("edit", persona, name, edit)
}

func (r *jobRecorder) RunJob(_ context.Context, _, persona, name string) (control.Receipt, error) {
	_, err := r.record("run", persona, name, nil)
	return control.Receipt{}, err
}

func (r *jobRecorder) RemoveJob(_ context.Context, _, persona, name string) (control.Done, error) {
	_, err := r.record("rm", persona, name, nil)
	return control.Done{}, err
}

func TestJobsAreManagedAsTheyAreWrittenOnAPhone(t *testing.T) {
	for text, want := range map[string]string{
		"!jobs pause standup":                         `pause pm standup {}`,
		"!jobs Pause Standup until 2030-03-04 09:00":  `pause pm standup {"until":"2030-03-04 09:00"}`,
		"!jobs pause pm standup for 3d":               `pause pm standup {"until":"3d"}`,
		"!jobs pm pause standup —until 3d":            `pause pm standup {"until":"3d"}`,
		"!jobs resume `cron-f01a62`":                  `resume pm standup null`,
		"!jobs run 메일-확인":                             `run cto 메일-확인 null`,
		"!jobs rm standup":                            `rm pm standup null`,
		"!jobs edit standup 8:00":                     `edit pm standup {"at":"8:00"}`,
		"!jobs edit standup `0 8 * * 1-5`":            `edit pm standup {"schedule":"0 8 * * 1-5"}`,
		"!jobs edit standup schedule “@daily”":        `edit pm standup {"schedule":"@daily"}`,
		"!jobs edit standup prompt \"A\"  b\nand 'c'": `edit pm standup {"prompt":"\"A\"  b\nand 'c'"}`,
		"!jobs edit standup urgent off":               `edit pm standup {"urgent":false}`,
		"!jobs edit standup model haiku":              `edit pm standup {"model":"haiku"}`,
		"!jobs edit standup reset":                    `edit pm standup {"reset":true}`,
	} {
		write, watchdog := newChat(t)
		watchdog.moreJobs = []control.Job{{Persona: "cto", Name: "메일-확인"}}
		assert.NotContains(t, write("first", text), "Not done")
		assert.Equal(t, []string{want}, watchdog.jobCalls, text)
	}
}

func TestAnUnclearJobCommandDoesNothing(t *testing.T) {
	write, watchdog := newChat(t)
	watchdog.moreJobs = []control.Job{{Persona: "pm", Name: "mail"}, {Persona: "cto", Name: "mail"}}
	for text, want := range map[string]string{
		"!jobs rm mail":                   "pm and cto each have a job \"mail\": say whose, as in `!jobs rm pm mail`",
		"!jobs rm":                        "say which job",
		"!jobs rm cto standup":            `there is no job "standup"`,
		"!jobs rm standup mail":           "takes one job",
		"!jobs stop standup":              `no persona or action "stop"`,
		"!jobs edit standup":              "!jobs edit NAME 08:00",
		"!jobs edit standup urgent maybe": "!jobs edit NAME 08:00",
	} {
		assert.Contains(t, write("first", text), want)
	}
	assert.Empty(t, watchdog.jobCalls)
}

func TestTheListInAChannelShowsNothingOfAPrivatePrompt(t *testing.T) {
	write, watchdog := newChat(t)
	due := time.Date(2030, 3, 4, 7, 0, 0, 0, time.UTC)
	watchdog.moreJobs = []control.Job{
		{Persona: "cto", Name: "biopsy", Aliases: []string{"cron-123456"}, Prompt: "ask about the biopsy", Private: true},
		{
			Persona: "cto", Name: "mail", InWords: "1,7 * * * *", Prompt: "tell `@here`\n**now**", Next: due.AddDate(0, 0, 1),
			Last: control.JobResult{Due: due, Outcome: message.Failed, Reason: "its when command failed"},
		},
	}
	list := write("first", "!jobs")
	assert.NotContains(t, list+write("first", "!jobs run cron-123456"), "biopsy")
	assert.Contains(t, list, "`cron-123456`")
	assert.Contains(t, list, "`standup` (pm): daily at 07:00\n`go`\n**Paused**.")
	assert.Contains(t, list, "`mail` (cto): `1,7 * * * *`\n`tell '@here' **now**`\nNext Tue Mar 5 07:00. Last Mon Mar 4 07:00: failed. `its when command failed`")
}
