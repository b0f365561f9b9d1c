package config

// QuietHours is the part of each day in which only a person's own questions make a sound.
type QuietHours struct{}

func (p *parser) quietHours() QuietHours { return QuietHours{} }
