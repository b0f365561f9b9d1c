package main

// slack times a direct message on a fake Slack until its answer is posted, and compares that with a whole turn from the shell.
func (b *bench) slack() ([]ratio, error) {
	h, err := b.slackHome()
	if err != nil {
		return nil, err
	}
	wait := &way{name: "send --wait", untilReturn: true, send: h.ask}
	chat := h.roundTrip("Slack in to Slack out", "chat.postMessage")
	if err := measure(b.rounds, wait, chat); err != nil {
		return nil, err
	}
	return []ratio{chat.atMost(1.25, wait)}, nil
}
