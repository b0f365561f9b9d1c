package message

// ChainFacts decide whether a message gives way to people when little is left of the subscription.
type ChainFacts struct {
	// Job names the job whose run began the message's chain, if one did.
	Job string
	// IsUrgent is true if that job is urgent, and IsManual if somebody asked for that run.
	IsUrgent, IsManual bool
	// IsAwaited is true if the sender's turn waits for the answer, and so keeps people's messages waiting too.
	IsAwaited bool
}

// GivesWay reports whether the message waits while only the reserve is left.
func (f ChainFacts) GivesWay() bool { return f.Job != "" && !f.IsUrgent && !f.IsManual && !f.IsAwaited }
