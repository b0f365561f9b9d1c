package message

// ChainFacts are what a message inherits from the job that began its chain.
type ChainFacts struct {
	// Job names the job whose run began the message's chain, if one did.
	Job string
	// IsUrgent is true if that job is urgent, or a person has asked for that run.
	IsUrgent bool
	// Model is that job's own model, if it has one.
	Model string
	// IsAwaited is true if the sender's turn waits for the answer, and so keeps people's messages waiting too.
	IsAwaited bool
}

// GivesWay reports whether the message waits when the subscription is nearly used up, to leave the rest for people.
func (f ChainFacts) GivesWay() bool { return f.Job != "" && !f.IsUrgent && !f.IsAwaited }

// ModelFor returns the job's model for a turn that serves the job's run itself. It returns "" for a turn further down
// the chain, such as that of a persona that the run has asked, which keeps its own model.
func (f ChainFacts) ModelFor(cause Cause) string {
	if cause.Serves != cause.Chain {
		return ""
	}
	return f.Model
}
