package persona

import (
	"fmt"
	"strings"

	"pantheon/internal/message"
)

// ChosenModel is a model that an owner has chosen from a chat. Applying it needs a new process, which resumes the conversation.
type ChosenModel struct {
	Name string `json:"name,omitempty"`
	// ConfiguredThen is the configured model at the time of the choice. A later edit of that setting overrides the choice.
	ConfiguredThen string `json:"configured_then,omitempty"`
	// OnTrial is true until the chosen model has answered. Previous is the choice to restore if the model is refused.
	// Launch is the launch that was running when the choice was made, and so does not have the chosen model.
	OnTrial  bool   `json:"on_trial,omitempty"`
	Previous string `json:"previous,omitempty"`
	Launch   string `json:"launch,omitempty"`
}

// NameInForce returns the chosen model. It returns "" if there is none, or if the configured model has changed since the choice.
func (m ChosenModel) NameInForce(configured string) string {
	if m.ConfiguredThen != configured {
		return ""
	}
	return m.Name
}

func (s *State) onModelChosen(event ModelChosen) {
	previous := s.ChosenModel.NameInForce(s.settings.Model)
	if s.ChosenModel.OnTrial {
		previous = s.ChosenModel.Previous
	}
	s.ChosenModel = ChosenModel{}
	if event.Name != "" && event.Name != s.settings.Model {
		s.MixesModels = true
		s.ChosenModel = ChosenModel{Name: event.Name, ConfiguredThen: s.settings.Model, OnTrial: true, Previous: previous, Launch: s.Launch}
	}
}

// judgeChosenModel undoes a choice whose first turn is refused, so that a mistyped model name does not stop the persona.
// It reports whether it has undone one. The turn's message is then to be tried again.
func (s *State) judgeChosenModel(turn Turn) bool {
	chosen := s.ChosenModel
	processHasIt := chosen.Launch != s.Launch && !s.settings.Outdated
	isTrial := chosen.OnTrial && processHasIt && turn.Message.Model == "" // a job's own model says nothing of it
	switch {
	case isTrial && turn.Outcome.State == message.Answered:
		s.ChosenModel = ChosenModel{Name: chosen.Name, ConfiguredThen: chosen.ConfiguredThen}
	case isTrial && turn.Outcome.State == message.Failed && turn.Fault == "":
		s.ChosenModel = ChosenModel{Name: chosen.Previous, ConfiguredThen: chosen.ConfiguredThen}
		s.emit(Notice{fmt.Sprintf(" could not use the model %s, so it goes back to the one before. The agent said: %s",
			chosen.Name, strings.TrimSpace(turn.Error))})
		s.settings.Outdated = true // the supervisor says so only in its next round, and no message may go before that
		return true
	}
	return false
}

// noteJobModel is called before a message is delivered. If the message has a model of its own, it sets MixesModels,
// or notes that keys cannot apply that model. A run in its own conversation does not set MixesModels,
// because the persona returns to the main conversation afterwards.
func (s *State) noteJobModel(msg QueuedMessage) {
	switch {
	case msg.Model == "":
	case !s.Mod.Launched:
		s.emit(Noted{msg.ID, "it has the persona's model, because only the mod can give it " + msg.Model})
	case !message.IsRunThread(s.Thread):
		s.MixesModels = true
	}
}
