package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pantheon/internal/cli/table"
	"pantheon/internal/control"
	"pantheon/internal/message"
	"pantheon/internal/store"
)

type messageReport struct {
	ID        message.ID          `json:"id"`
	To        string              `json:"to"`
	From      string              `json:"from"`
	Role      message.Role        `json:"role"`
	State     message.State       `json:"state"`
	Text      string              `json:"text"`
	Quoted    string              `json:"quoted,omitempty"`
	Reply     string              `json:"reply"`
	Said      string              `json:"said"`
	Reason    string              `json:"reason"`
	SentAt    time.Time           `json:"sent_at"`
	AnswerTo  message.ID          `json:"answer_to,omitempty"`
	FollowUps []store.OutboxEntry `json:"follow_ups,omitempty"`
	Steps     []store.Step        `json:"steps,omitempty"`
}

func (a *app) messagesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "messages [ID]",
		Short: "List the messages, or show one with each step that it took",
		Long:  "List the messages, or show one with each step that it took. The start of an ID is enough, if no other message has it.",
		Args:  cobra.MaximumNArgs(1),
	}
	to := command.Flags().String("to", "", "only those to this persona")
	asJSON := jsonFlag(command)
	limit := limitFlag(command, asJSON)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := a.checkKnownPersona(*to); err != nil {
			return err
		}
		reports, err := a.loadMessages(command.Context(), args, *to, limit())
		switch {
		case err != nil:
			return err
		case len(args) > 0 && len(reports) == 0:
			return control.UsageError(fmt.Errorf("there is no message %q: `pantheon messages` lists the ids", args[0]))
		case *asJSON:
			return printJSON(reports)
		case len(args) > 0:
			printMessage(reports[0], a.zone())
			return nil
		}
		return printTable(messageTable(reports, a.zone()))
	}
	return command
}

// loadMessages reads the message whose id starts with ids[0], with its steps. With no ids, it reads the latest messages.
func (a *app) loadMessages(ctx context.Context, ids []string, to string, limit int) ([]messageReport, error) {
	reports := []messageReport{}
	db, err := store.OpenReadOnly(ctx, a.home.Database())
	if errors.Is(err, fs.ErrNotExist) {
		return reports, nil
	} else if err != nil {
		return nil, err
	}
	defer db.Close()

	found := make([]message.Message, 1)
	if len(ids) == 0 {
		found, err = db.Latest(ctx, to, limit)
	} else {
		found[0], err = messageByPrefix(ctx, db, message.ID(ids[0]))
		if errors.Is(err, store.ErrNotFound) {
			return reports, nil
		}
	}
	for i := 0; err == nil && i < len(found); i++ {
		m := found[i]
		report := messageReport{
			ID:       m.ID,
			To:       m.To,
			From:     m.From.Name,
			Role:     m.From.Role,
			State:    m.State,
			Text:     m.Text,
			Quoted:   m.Quoted,
			Reply:    m.Reply,
			Said:     m.Outcome().Everything(),
			Reason:   m.Reason,
			SentAt:   m.SentAt,
			AnswerTo: m.AnswerTo,
		}
		report.FollowUps, err = db.FollowUps(ctx, m.ID)
		if err == nil && len(ids) > 0 {
			report.Steps, err = db.Steps(ctx, m.ID)
		}
		reports = append(reports, report)
	}
	return reports, err
}

func messageByPrefix(ctx context.Context, db *store.Store, prefix message.ID) (message.Message, error) {
	id, err := db.FullID(ctx, prefix)
	if errors.Is(err, store.ErrAmbiguous) {
		return message.Message{}, control.UsageError(err)
	}
	if err != nil {
		return message.Message{}, err
	}
	return db.Message(ctx, id)
}

func messageTable(reports []messageReport, zone *time.Location) *table.Table {
	rows := table.New("ID", "SENT", "FROM", "TO", "STATE")
	for _, m := range reports {
		rows.Add(string(m.ID), shortTime(m.SentAt, zone), m.From, m.To, string(m.State))
		rows.Note(summaryOf(m))
	}
	return rows
}

// summaryOf returns the starts of a message's text and of its result, in one line.
func summaryOf(m messageReport) string {
	later := ""
	if len(m.FollowUps) > 0 {
		later = fmt.Sprintf(" (+%d later)", len(m.FollowUps))
	}
	room := table.NoteWidth - len(later)
	result := cmp.Or(m.Reply, m.Reason)
	if result == "" {
		return table.Shorten(m.Text, room) + later
	}
	return table.Shorten(table.Shorten(m.Text, room/2)+" → "+result, room) + later
}

func printMessage(m messageReport, zone *time.Location) {
	section := func(heading, text string) {
		if text != "" {
			fmt.Printf("\n%s:\n%s\n", heading, stripControl(text))
		}
	}
	fmt.Printf("%s from %s (%s) to %s: %s\n\n", m.ID, m.From, m.Role, m.To, m.State)
	for _, step := range m.Steps {
		fmt.Printf("%s  %s\n", step.At.In(zone).Format("2006-01-02 15:04:05.000"), stripControl(step.Text))
	}
	section("Text", m.Text)
	section("Quoted", m.Quoted)
	if m.Said != m.Reply {
		section("Everything that it wrote", m.Said)
	}
	section("Reply", m.Reply)
	section("Reason", m.Reason)
	for _, post := range m.FollowUps {
		section("Later, at "+post.At.In(zone).Format(time.DateTime), strings.TrimSpace(post.Everything()+"\n\n"+post.Reason))
	}
}
