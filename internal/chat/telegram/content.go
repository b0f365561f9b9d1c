package telegram

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"

	"pantheon/internal/chat"
)

// content is what a message holds, as Markdown and files.
type content struct {
	paragraphs []string
	files      []chat.File
	attached   map[string]bool // by the files' ids
	mentions   []string
	addressee  string
	unreadable string
}

// unreadableKinds are the known kinds of content of which a bot gets nothing that it could pass on.
var unreadableKinds = []struct{ field, phrase string }{
	{"story", "a story"}, {"widget", "a widget"}, {"giveaway", "a giveaway"}, {"giveaway_winners", "a giveaway"},
}

func contentOf(m *message) *content {
	c := &content{attached: map[string]bool{}}
	c.addTyped(withEntities(m.Text, m.Entities))
	c.addTyped(withEntities(m.Caption, m.CaptionEntities))
	typed := len(c.paragraphs)
	c.readRich(parseTree(m.Rich))
	c.add(c.readMedia(m.media))
	c.readChecklist(m.Checklist)
	c.readPoll(m.Poll)
	c.readGame(m.Game)
	c.readContact(m.Contact)
	c.readPaid(m.PaidMedia.Items)
	c.add(labelled("(an invoice)", paragraphs(m.Invoice.Title, m.Invoice.Description)))
	if m.Dice != (models.Dice{}) {
		c.add(fmt.Sprintf("(a throw) %s %d", m.Dice.Emoji, m.Dice.Value))
	}

	for _, kind := range unreadableKinds {
		if m.has(kind.field) {
			c.unreadable = kind.phrase
		}
	}
	// A caption always belongs to some media. If no media was read, the message is of a kind that is not known here.
	if m.Text == "" && len(c.paragraphs) == typed && len(c.files) == 0 {
		c.unreadable = cmp.Or(c.unreadable, unknownKind(m))
	}
	return c
}

var unsafeInKind = regexp.MustCompile(`\W+`)

// maxKind is the most bytes of an unknown field's name that are repeated to a person.
const maxKind = 40

// unknownKind names the first field that should have been the content of m, or returns "" if there is none.
func unknownKind(m *message) string {
	for _, field := range m.fields {
		isRead := field == "caption" && m.Caption != ""
		if !isRead && !slices.Contains(metadataFields, field) {
			kind := unsafeInKind.ReplaceAllString(field, "_")
			return fmt.Sprintf("a message of the kind %q", kind[:min(len(kind), maxKind)])
		}
	}
	return ""
}

func (c *content) markdown() string { return paragraphs(c.paragraphs...) }

func (c *content) add(markdown string) {
	if strings.TrimSpace(markdown) != "" {
		c.paragraphs = append(c.paragraphs, markdown)
	}
}

// addTyped adds words that may begin the message, and so may address somebody or be a command.
func (c *content) addTyped(words styledText) {
	if len(c.paragraphs) == 0 {
		c.addressee = words.addressee()
	}
	c.noteMentions(words)
	c.add(words.keepingOpening().markdown())
}

// formatted returns the Markdown of words that are part of something else, such as a poll.
func (c *content) formatted(words string, entities []models.MessageEntity) string {
	styled := withEntities(words, entities)
	c.noteMentions(styled)
	return styled.markdown()
}

func (c *content) noteMentions(words styledText) {
	for _, m := range words.mentions {
		c.mentions = append(c.mentions, m.handle)
	}
}

func (c *content) attach(file chat.File) {
	if id := cmp.Or(file.ID, file.Ref); !c.attached[id] {
		c.attached[id] = true
		c.files = append(c.files, file)
	}
}

// readMedia attaches the files, and returns words for the media that is not a file.
func (c *content) readMedia(m media) string {
	for _, file := range m.files() {
		c.attach(file)
	}
	switch {
	case m.Sticker.Ref != "" || m.Sticker.Emoji != "":
		return strings.TrimSpace("(a sticker) " + m.Sticker.Emoji)
	case m.Venue != models.Venue{}:
		// A venue's message repeats its location.
		at := cmp.Or(m.Venue.Location, m.Location)
		return "(a venue) " + joined(", ", m.Venue.Title, m.Venue.Address, labelled("at", coordinates(at)))
	}
	return labelled("(a location)", coordinates(m.Location))
}

func coordinates(at models.Location) string {
	if at == (models.Location{}) {
		return ""
	}
	return fmt.Sprintf("%g, %g", at.Latitude, at.Longitude)
}

func (c *content) readChecklist(list models.Checklist) {
	lines := []string{c.formatted(list.Title, list.TitleEntities)}
	for _, task := range list.Tasks {
		done := task.CompletionDate != 0 || task.CompletedByUser != nil || task.CompletedByChat != nil
		lines = append(lines, indented("- "+checkbox(done)+" ", "  ", c.formatted(task.Text, task.TextEntities)))
	}
	c.add(labelled("(a checklist)", joined("\n", lines...)))
}

func (c *content) readPoll(p poll) {
	lines := []string{c.formatted(p.Question, p.QuestionEntities), c.formatted(p.Description, p.DescriptionEntities), c.readMedia(p.Media)}
	for _, option := range p.Options {
		words := joined(" ", c.formatted(option.Text, option.Entities), c.readMedia(option.Media))
		if option.Votes > 0 {
			words += fmt.Sprintf(" (votes: %d)", option.Votes)
		}
		lines = append(lines, indented("- ", "  ", words))
	}
	c.add(labelled("(a poll)", joined("\n", lines...)))
	c.add(labelled("Explanation:", joined(" ", c.formatted(p.Explanation, p.ExplanationEntities), c.readMedia(p.ExplanationMedia))))
}

func (c *content) readGame(g game) {
	c.add(labelled("(a game)", paragraphs(g.Title, g.Description, c.formatted(g.Text, g.Entities), c.readMedia(g.media))))
}

func (c *content) readContact(contact models.Contact) {
	name := joined(" ", contact.FirstName, contact.LastName)
	c.add(labelled("(a contact)", paragraphs(joined(", ", name, contact.PhoneNumber), contact.VCard)))
}

// readPaid attaches paid media. Of what has not been paid for, a bot gets only the dimensions.
func (c *content) readPaid(items []media) {
	for _, item := range items {
		if len(item.files()) == 0 {
			c.unreadable = "paid media"
		}
		c.add(c.readMedia(item))
	}
}
