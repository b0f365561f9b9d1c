package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"pantheon/internal/control"
	"pantheon/internal/message"
)

func (t Tools) personas(ctx context.Context, _ struct{}) (text string, err error) {
	status, err := t.Client.Status(ctx)
	for _, p := range status.Personas {
		line := fmt.Sprintf("%s (%s)", p.Name, p.State)
		if p.DisplayName != p.Name && p.DisplayName != "" {
			line += ", also called " + p.DisplayName
		}
		text += strings.TrimSuffix(line+": "+p.Description, ": ") + "\n"
	}
	return text, err
}

type sendInput struct {
	Persona string `json:"persona" jsonschema:"its name or its display name"`
	Text    string `json:"text" jsonschema:"all that it needs to know, as it sees nothing else of your conversation"`
}

func (t Tools) send(ctx context.Context, in sendInput) (string, error) {
	receipt, err := t.Client.Send(ctx, control.Send{To: in.Persona, Text: in.Text})
	return strings.TrimSpace(fmt.Sprintf("Sent as message %s. %s", receipt.ID, receipt.Note)), err
}

func (t Tools) ask(ctx context.Context, in sendInput) (string, error) {
	receipt, err := t.Client.Send(ctx, control.Send{To: in.Persona, Text: in.Text, Wait: true})
	if err == nil && receipt.Note != "" {
		return receipt.Note + ". Tell that to whoever is waiting; the answer will come as a message.", nil
	}
	if err == nil {
		receipt, err = t.Await(ctx, receipt)
	}
	if err != nil {
		return "", err
	}
	_ = t.Client.Ack(ctx, receipt.ID) // at worst the answer also comes as a message
	if receipt.State != message.Answered && receipt.Reply != "" {
		return "", fmt.Errorf("%s's turn ended early (%s): %s. It had written:\n%s", in.Persona, receipt.State, receipt.Reason, receipt.Reply)
	}
	if receipt.State != message.Answered {
		return "", fmt.Errorf("%s gave no answer (%s): %s", in.Persona, receipt.State, receipt.Reason)
	}
	return cmp.Or(receipt.Reply, receipt.Reason), nil
}

func (t Tools) delegate(ctx context.Context, in struct {
	Persona string `json:"persona" jsonschema:"its name or its display name"`
	Task    string `json:"task" jsonschema:"what is to be done; the person sees this"`
	Context string `json:"context" jsonschema:"the decisions so far, and why; it gets the person's words and the thread, but nothing else of your conversation"`
}) (string, error) {
	receipt, err := t.Client.Delegate(ctx, control.Delegation{To: in.Persona, Task: in.Task, Context: in.Context})
	return receipt.Note, err
}

func (t Tools) post(ctx context.Context, in struct {
	Place string `json:"place,omitempty" jsonschema:"such as slack:C0123 or telegram:12345; the default is where the present message came from"`
	Text  string `json:"text,omitempty" jsonschema:"Markdown"`
	File  string `json:"file,omitempty" jsonschema:"the path of a file in your folders"`
}) (text string, err error) {
	return t.postAt(ctx, in.Place, in.Text, in.File)
}

func (t Tools) postAt(ctx context.Context, place, text, file string) (string, error) {
	if file != "" {
		file, _ = filepath.Abs(file) // an empty path is refused as no file
	}
	posted, err := t.Client.Post(ctx, control.Post{Place: place, Text: text, File: file})
	if err == nil && posted.Reason != "" {
		err = fmt.Errorf("not posted to %s: %s", posted.Place, posted.Reason)
	}
	return fmt.Sprintf("The post to %s is %s.", posted.Place, posted.State), err
}

// reply takes the same arguments as a channel plugin's reply tool, so that a harness written for such a plugin still works.
func (t Tools) reply(ctx context.Context, in struct {
	Text    string   `json:"text" jsonschema:"Markdown"`
	Files   []string `json:"files,omitempty" jsonschema:"paths in your folders"`
	ChatID  string   `json:"chat_id,omitempty" jsonschema:"not needed"`
	ReplyTo string   `json:"reply_to,omitempty" jsonschema:"not needed"`
}) (string, error) {
	done, err := t.Client.Reply(ctx, in.Text)
	for i := 0; err == nil && i < len(in.Files); i++ {
		_, err = t.postAt(ctx, "", "", in.Files[i])
	}
	return done.Note, err
}

func (t Tools) readThread(ctx context.Context, in struct {
	Place string `json:"place,omitempty" jsonschema:"such as slack:C0123/1700000000.000100, or the link of a Slack message; the default is the present thread"`
}) (string, error) {
	thread, err := t.Client.Thread(ctx, control.ThreadRequest{Place: in.Place})
	return thread.Text, err
}

func (t Tools) schedule(ctx context.Context, in struct {
	Prompt   string `json:"prompt"`
	In       string `json:"in,omitempty" jsonschema:"such as 90m or 3w"`
	At       string `json:"at,omitempty" jsonschema:"such as 2030-03-04 09:00"`
	Schedule string `json:"schedule,omitempty" jsonschema:"a cron expression, such as 0 7 * * mon-fri"`
	Name     string `json:"name,omitempty" jsonschema:"a short name, such as morning-briefing; it heads each of the job's posts"`
}) (string, error) {
	job, err := t.Client.AddJob(ctx, control.NewJob{Persona: t.Persona, Name: in.Name, Prompt: in.Prompt, In: in.In, At: in.At, Schedule: in.Schedule})
	if job.Paused {
		return fmt.Sprintf("The job %s exists, and is paused.", job.Name), err
	}
	return fmt.Sprintf("The job %s runs next at %s.", job.Name, job.Next.Format(time.RFC3339)), err
}

func (t Tools) cancelJob(ctx context.Context, in struct {
	Name string `json:"name,omitempty"`
}) (text string, err error) {
	if in.Name != "" {
		return "The job has ended.", t.Client.RemoveJob(ctx, t.Persona, in.Name)
	}
	list, err := t.Client.ListJobs(ctx)
	own := list.Of(t.Persona)
	for _, job := range own.Jobs {
		schedule := job.Schedule
		if job.Paused {
			schedule += ", paused"
		}
		text += fmt.Sprintf("%s (%s): %.100q\n", job.Name, schedule, cmp.Or(job.Prompt, job.PromptFile))
	}
	return cmp.Or(text, "You have no job."), cmp.Or(err, own.Err())
}

func (t Tools) recall(ctx context.Context, in struct {
	Query string `json:"query" jsonschema:"a few words"`
}) (text string, err error) {
	episodes, err := t.Client.Recall(ctx, control.Recall{Query: in.Query})
	for _, episode := range episodes {
		text += "- " + episode.Line(in.Query, time.Local) + "\n"
	}
	return cmp.Or(text, "Nothing was found."), err
}

func (t Tools) note(ctx context.Context, in struct {
	Text *string `json:"text,omitempty" jsonschema:"the whole new note; leave it out to read, or empty to erase"`
}) (string, error) {
	note, err := t.Client.Note(ctx, control.Note{Text: in.Text})
	return cmp.Or(note.Text, "There is no note."), err
}
