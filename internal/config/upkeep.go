package config

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pantheon/internal/cron"
)

// Upkeep holds the settings for monitoring, and for deleting old data.
type Upkeep struct {
	// PingURL is called while all is well. It may hold a secret, so it is never logged.
	PingURL    string
	AlertDelay time.Duration
	// KeepRecords and KeepFiles are how long ended messages, and attachments, stay.
	KeepRecords, KeepFiles time.Duration
}

// Limits are the thresholds at which the watchdog steps in for a persona.
type Limits struct {
	Approval, Hang time.Duration
	Memory         uint64 // bytes
	DailyTurns     int    // 0 for no cap
}

func (p *parser) upkeep() Upkeep {
	duration := func(key, written, fallback string) time.Duration {
		parsed, err := cron.ParseDuration(cmp.Or(written, fallback))
		if err != nil {
			p.fail(p.positions.line(key), key+": "+err.Error())
		}
		return parsed
	}
	if p.doc.PingURL != "" && !isPingAddress(p.doc.PingURL) {
		p.fail(p.positions.line("ping_url"), `ping_url must be an address such as "https://example.com/ping"`)
	}
	return Upkeep{
		PingURL:     p.doc.PingURL,
		AlertDelay:  duration("alert_delay", p.doc.AlertDelay, "1m"),
		KeepRecords: duration("keep_records", p.doc.KeepRecords, "365d"),
		KeepFiles:   duration("keep_files", p.doc.KeepFiles, "30d"),
	}
}

func isPingAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && strings.HasPrefix(address.Scheme, "http")
}

func (p *parser) limits(name string, own, defaults section) Limits {
	duration := func(key, written, fallback string) time.Duration {
		parsed, err := cron.ParseDuration(cmp.Or(written, fallback))
		if err != nil {
			p.failAt(name, []string{key}, key+": "+err.Error())
		}
		return parsed
	}
	limits := Limits{
		Approval:   duration("approval_timeout", inherit(own.ApprovalTimeout, defaults.ApprovalTimeout), "10m"),
		Hang:       duration("hang_timeout", inherit(own.HangTimeout, defaults.HangTimeout), "15m"),
		DailyTurns: inherit(own.DailyTurns, defaults.DailyTurns),
	}
	const leastMemory = 1 << 20
	written := cmp.Or(inherit(own.MemoryLimit, defaults.MemoryLimit), "4GiB")
	var err error
	limits.Memory, err = humanize.ParseBytes(written)
	if err != nil || limits.Memory < leastMemory {
		p.failAt(name, []string{"memory_limit"}, fmt.Sprintf(`memory_limit %q is no size: write it like "4GiB" or "800MB"`, written))
	}
	if limits.DailyTurns < 0 {
		p.failAt(name, []string{"daily_turns"}, "daily_turns cannot be negative: 0 means no cap")
	}
	return limits
}

func (p *parser) usageReserve() int {
	if p.doc.UsageReserve < 0 || p.doc.UsageReserve > 99 {
		p.fail(p.positions.line("usage_reserve"), "usage_reserve is a per cent from 1 to 99, such as 20, or 0 for no reserve")
	}
	return p.doc.UsageReserve
}

// adoptForReserve has the watchdog run the session's jobs, because nothing can make the agent's own scheduler wait.
func (p *parser) adoptForReserve(persona *Persona, sessionJobs string) {
	if p.doc.UsageReserve == 0 || !persona.Can.SessionJobs {
		return
	}
	if sessionJobs == "renew" && !persona.PerThread {
		p.failAt(persona.Name, []string{"session_jobs"}, `a job in the session cannot wait, so usage_reserve needs session_jobs = "adopt"`)
	}
	persona.AdoptJobs = true
}
