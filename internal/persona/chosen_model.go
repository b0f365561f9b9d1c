package persona

import (
	"fmt"
	"strings"

	"pantheon/internal/message"
)

// ChosenModel is a model that an owner has chosen from a chat. It takes a new process, which resumes the conversation.
type ChosenModel struct {
	Name string `json:"name,omitempty"`
	// Over is the configuration's model at the time. A later edit of that setting is the newer wish, and ends the choice.
	Over string `json:"over,omitempty"`
	// OnTrial is true until the model has answered. Previous is the choice to go back to, and Launch the process that had that.
	OnTrial  bool   `json:"on_trial,omitempty"`
	Previous string `json:"previous,omitempty"`
	Launch   string `json:"launch,omitempty"`
}

// NameOver returns the choice, or "" if none is in force with that model in the configuration.
func (m ChosenModel) NameOver(configured string) string {
	if m.Over != configured {
		return ""
	}
	return m.Name
}

func (s *State) onModelChosen(event ModelChosen) {
	previous := s.ChosenModel.NameOver(s.settings.Model)
	if s.ChosenModel.OnTrial {
		previous = s.ChosenModel.Previous
	}
	s.ChosenModel = ChosenModel{}
	if event.Name != "" && event.Name != s.settings.Model {
		s.MixesModels = true
		s.ChosenModel = ChosenModel{Name: event.Name, Over: s.settings.Model, OnTrial: true, Previous: previous, Launch: s.Launch}
	}
}

// judgeChosenModel undoes a choice whose first turn is refused, so that a slip on a phone does not stop the persona.
func (s *State) judgeChosenModel(turn Turn) {
	chosen := s.ChosenModel
	hadIt := chosen.OnTrial && chosen.Launch != s.Launch && !s.settings.Outdated && turn.Message.Model == ""
	switch {
	case hadIt && turn.Outcome.State == message.Answered:
		s.ChosenModel = ChosenModel{Name: chosen.Name, Over: chosen.Over}
	case hadIt && turn.Outcome.State == message.Failed && turn.Fault == "":
		s.ChosenModel = ChosenModel{Name: chosen.Previous, Over: chosen.Over}
		s.emit(Notice{fmt.Sprintf(" could not use the model %s, so it goes back to the one before. The agent said: %s",
			chosen.Name, strings.TrimSpace(turn.Error))})
	}
}

// prepareModel is called before a message is delivered, in case its job has a model of its own.
// A run's own conversation passes its model on to no other, as long as the persona returns to the main one after it.
func (s *State) prepareModel(msg QueuedMessage) {
	switch {
	case msg.Model == "":
	case !s.Mod.Launched:
		s.emit(Noted{msg.ID, "it has the persona's model, because only the mod can give it " + msg.Model})
	case s.settings.PerThread || s.Thread == "":
		s.MixesModels = true
	}
}
