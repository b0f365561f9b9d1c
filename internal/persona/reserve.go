package persona

import (
	"pantheon/internal/agent"
	"pantheon/internal/warning"
)

// noteWindows keeps what a turn's end says of the subscription. If the model has not answered in that turn,
// the agent repeats older figures, which must not pass for new ones.
func (s *State) noteWindows(event agent.Event) {
	if len(event.Windows) > 0 && (event.HasOutput || event.Failed) {
		s.Windows = agent.WindowReading{Windows: event.Windows, At: event.At, Account: s.settings.Account}
	}
}

func (s *State) reserveWarning(Surroundings) warning.Warning { return warning.Absent(warning.Reserve) }
