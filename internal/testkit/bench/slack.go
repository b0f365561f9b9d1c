package main

// slack times a direct message on a fake Slack until its answer is posted.
func (b *bench) slack() ([]ratio, error) {
	h, err := b.slackHome()
	if err != nil {
		return nil, err
	}
	wait := &way{name: "send --wait", whole: true, send: func(text string) error { return h.run("send", "p1", text, "--wait") }}
	chat := h.roundTrip("Slack in to Slack out", "chat.postMessage")
	if err := measure(b.rounds, wait, chat); err != nil {
		return nil, err
	}
	return []ratio{chat.atMost(1.25, wait)}, nil
}
