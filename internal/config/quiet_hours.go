package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// QuietHours is the part of each day in which job reports and alerts do not disturb. The zero value is never quiet.
type QuietHours struct {
	// from and until are minutes after midnight on the clock in zone. If until is the smaller, it is on the next day.
	from, until int
	zone        *time.Location
}

// Contains reports whether a moment is in the quiet hours, which include their start and exclude their end.
func (q QuietHours) Contains(moment time.Time) bool {
	if q.zone == nil {
		return false
	}
	hour, minute, _ := moment.In(q.zone).Clock()
	clock := hour*60 + minute
	if q.from < q.until {
		return q.from <= clock && clock < q.until
	}
	return q.from <= clock || clock < q.until
}

func (p *parser) quietHours() QuietHours {
	hours, err := ParseQuietHours(p.doc.QuietHours, p.location())
	if err != nil {
		p.fail(p.positions.line("quiet_hours"), fmt.Sprintf(`quiet_hours %q: %v. Write it like "22:00-07:00" or "10pm-7am"`, p.doc.QuietHours, err))
	}
	return hours
}

// These patterns are compiled when they are needed, since every hook starts this program.
const (
	rangeSeparator = `\s*(?:[-–—~〜～]|\bto\b|\buntil\b)\s*`
	// clockForm captures, in order: the Korean for am or pm, the hour, the minute, and the "a" or "p" of am or pm.
	clockForm = `^(오전|오후)?\s*(\d{1,2})(?:(?:[:.h]|시\s*)?(\d\d)분?|h|시)?\s*(?:([ap])\.?m\.?)?$`
)

// ParseQuietHours reads a start and an end on a zone's clock, such as "22:00-07:00", "22~7" or "10pm to 7am".
// An empty text and "off" give no quiet hours.
func ParseQuietHours(text string, zone *time.Location) (QuietHours, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" || text == "off" {
		return QuietHours{}, nil
	}
	ends := regexp.MustCompile(rangeSeparator).Split(text, -1)
	if len(ends) != 2 || ends[0] == "" || ends[1] == "" {
		return QuietHours{}, errors.New("it needs one start and one end")
	}
	from, err := parseClock(ends[0])
	if err != nil {
		return QuietHours{}, err
	}
	until, err := parseClock(ends[1])
	switch {
	case err != nil:
		return QuietHours{}, err
	case from.hasHalf && until.isAmbiguous, until.hasHalf && from.isAmbiguous:
		return QuietHours{}, errors.New("only one of its times says am or pm")
	case from.minutes == until.minutes:
		return QuietHours{}, errors.New("it starts and ends at the same time")
	}
	return QuietHours{from: from.minutes, until: until.minutes, zone: zone}, nil
}

// clock is a time of day as it was written.
type clock struct {
	minutes int // after midnight
	// hasHalf is true if the time says am or pm. isAmbiguous is true if it says neither and could mean either, as "7" can.
	hasHalf, isAmbiguous bool
}

func parseClock(text string) (clock, error) {
	switch text {
	case "midnight":
		return clock{}, nil
	case "noon":
		return clock{minutes: 12 * 60}, nil
	}
	invalid := fmt.Errorf("%q is no time of day", text)
	match := regexp.MustCompile(clockForm).FindStringSubmatch(text)
	if match == nil {
		return clock{}, invalid
	}
	hour, _ := strconv.Atoi(match[2])   // the pattern allows only digits
	minute, _ := strconv.Atoi(match[3]) // 0 if there are none
	half := match[1] + match[4]
	fitsHalf := hour >= 1 && hour <= 12
	if minute > 59 || hour*60+minute > 24*60 || half != "" && !fitsHalf {
		return clock{}, invalid
	}
	switch half {
	case "":
		hour %= 24
	case "a", "오전":
		hour %= 12
	case "p", "오후":
		hour = hour%12 + 12
	default:
		return clock{}, invalid
	}
	return clock{minutes: hour*60 + minute, hasHalf: half != "", isAmbiguous: half == "" && fitsHalf && match[2][0] != '0'}, nil
}
