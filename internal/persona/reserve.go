package persona

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/message"
	"pantheon/internal/warning"
)

// Jobs give way to people: while less than the reserve is left of a window, a job's run stays in the queue, and so does
// what its chain sends. The scheduler adds no run behind one that waits, so each job runs once when there is room.

// undatedWindowLife is how long a window without a reset time is trusted. Only a turn brings a newer reading,
// so without this limit jobs could wait for ever.
const undatedWindowLife = time.Hour

// noteWindows keeps what a turn's end says of the subscription. If the model has not answered in that turn,
// the agent repeats older figures, which must not pass for new ones.
func (s *State) noteWindows(event agent.Event) {
	if len(event.Windows) > 0 && (event.HasOutput || event.Failed) {
		s.Windows = agent.WindowReading{Windows: event.Windows, At: event.At, Account: s.settings.Account}
	}
}

// scarceWindow returns the window of which less than the reserve is left. Of several, it is the last to be reset.
func (s *State) scarceWindow() (agent.Window, bool) {
	if s.settings.UsageReserve == 0 {
		return agent.Window{}, false
	}
	reading := s.settings.Windows
	if s.Windows.Account == s.settings.Account && s.Windows.At.After(reading.At) {
		reading = s.Windows
	}
	scarce := slices.DeleteFunc(reading.Current(s.now), func(window agent.Window) bool {
		isStale := window.ResetsAt.IsZero() && s.since(reading.At) >= undatedWindowLife
		return isStale || 100-window.Percent >= float64(s.settings.UsageReserve)
	})
	if len(scarce) == 0 {
		return agent.Window{}, false
	}
	return slices.MaxFunc(scarce, func(a, b agent.Window) int { return a.ResetsAt.Compare(b.ResetsAt) }), true
}

// givingWay returns the queued messages that wait because of the reserve.
func (s *State) givingWay() (messages []QueuedMessage) {
	if _, isScarce := s.scarceWindow(); !isScarce {
		return nil
	}
	for _, msg := range s.queue.messages {
		if msg.GivesWay && msg.ID != s.Delivery.Message.ID {
			messages = append(messages, msg)
		}
	}
	return messages
}

// IsGivingWay reports whether a message waits because of the reserve.
func (s *State) IsGivingWay(id message.ID) bool {
	return slices.ContainsFunc(s.givingWay(), func(msg QueuedMessage) bool { return msg.ID == id })
}

func (s *State) onReleaseAsked(event ReleaseAsked) {
	if at := slices.IndexFunc(s.queue.messages, func(msg QueuedMessage) bool { return msg.ID == event.ID }); at >= 0 {
		s.queue.messages[at].GivesWay = false
		s.emit(Released(event))
	}
}

// recordGivingWay records each message once when it begins to wait because of the reserve.
func (s *State) recordGivingWay() {
	window, isScarce := s.scarceWindow()
	if !isScarce {
		return
	}
	for i, msg := range s.queue.messages {
		if msg.GivesWay && !msg.HasGivenWay && msg.ID != s.Delivery.Message.ID {
			s.queue.messages[i].HasGivenWay = true
			s.emit(GaveWay{Message: msg, Window: window})
		}
	}
}

func (s *State) reserveWarning(around Surroundings) warning.Warning {
	var jobs []string
	for _, msg := range s.givingWay() {
		jobs = append(jobs, fmt.Sprintf("%s (%s)", msg.Job, msg.ID))
	}
	if len(jobs) == 0 || around.Stopped {
		return warning.Absent(warning.Reserve)
	}
	const maxNamed = 10
	if len(jobs) > maxNamed {
		jobs = append(jobs[:maxNamed], "and more")
	}
	window, _ := s.scarceWindow()
	problem := fmt.Sprintf("%s's work for %s waits, because %s.", around.Name, strings.Join(jobs, ", "), describeScarcity(window, around.Zone))
	const remedy = "It runs once when there is room, and people's messages go as usual. A recurring job runs at once with `%s`, and `%s ID` ends a wait."
	return warning.New(warning.Reserve, problem, fmt.Sprintf(remedy, "pantheon jobs run "+around.Name+" JOB", "pantheon cancel")).
		WithChatRemedy(fmt.Sprintf(remedy, "!jobs run JOB", "!cancel"))
}

// Notice returns the text that tells the owner that jobs wait. It is sent only for the first message that waits for a window.
func (g GaveWay) Notice(name string, reserve int, zone *time.Location) string {
	return fmt.Sprintf("Jobs wait, because %s, and the last %d%% is kept for people. "+
		"The first is %s's work for %s, and `!status` lists those that follow. Each runs once when there is room.",
		describeScarcity(g.Window, zone), reserve, name, g.Message.Job)
}

func describeScarcity(window agent.Window, zone *time.Location) string {
	text := fmt.Sprintf("%d%% of the %s is used", int(window.Percent), window.Kind.Title())
	if window.ResetsAt.IsZero() {
		return text
	}
	return text + " until " + window.ResetsAt.In(zone).Format("Mon Jan 2 15:04")
}
