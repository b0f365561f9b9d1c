package cron

import (
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// star is the bit by which the parser marks a field as unrestricted.
const star = 1 << 63

// Next returns the first due time after a moment.
//
// The cron library skips or repeats a time at a clock change, and can hang on
// one. So it is only asked within one offset from UTC, and the changes are dealt
// with here: a job with fixed hours runs when a gap that holds its time ends, and
// not again in a repeated hour. One that runs every hour just follows the clock.
func (s Schedule) Next(after time.Time) time.Time {
	after = after.Round(0).In(s.location)
	if s.spec == nil {
		return after.Add(s.every).Truncate(time.Second)
	}
	fixedHours := bits.OnesCount64(s.spec.Hour&^star) < 24
	for within := after; ; {
		start, end := within.ZoneBounds()
		_, offset := within.Zone()
		if _, before := start.Add(-time.Second).Zone(); fixedHours && !start.IsZero() && before > offset {
			after = later(after, start.Add(time.Duration(before-offset-1)*time.Second))
		}
		due := s.spec.Next(after.In(time.FixedZone("", offset))).In(s.location)
		if due.IsZero() { // the next leap day is eight years off, beyond the library's search
			after = after.AddDate(4, 0, 0)
			within = after
			continue
		}
		if end.IsZero() || due.Before(end) {
			return due
		}
		if _, next := end.Zone(); fixedHours && due.Before(end.Add(time.Duration(next-offset)*time.Second)) {
			return end
		}
		if !end.After(within) { // Go reports a leap year's end a day early once a zone follows its rule alone
			end = within.Add(time.Hour)
			if due.Before(end) {
				return due
			}
		}
		within = end
		after = later(after, end.Add(-time.Second))
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// onceADay reports whether the schedule has one time of day.
func (s Schedule) onceADay() bool {
	return s.spec != nil && bits.OnesCount64(s.spec.Minute&^star) == 1 && bits.OnesCount64(s.spec.Hour&^star) == 1
}

// Plain returns the schedule as five numeric fields. It reports false for an interval, which has no such form.
func (s Schedule) Plain() (string, bool) {
	if s.spec == nil {
		return "", false
	}
	var fields []string
	for _, set := range []uint64{s.spec.Minute, s.spec.Hour, s.spec.Dom, s.spec.Month, s.spec.Dow} {
		fields = append(fields, formatField(set))
	}
	return strings.Join(fields, " "), true
}

// formatField writes the parser's bit set for one field as "*" or as a list of numbers.
func formatField(set uint64) string {
	if set&star != 0 {
		return "*"
	}
	var numbers []string
	for _, value := range values(set) {
		numbers = append(numbers, strconv.Itoa(value))
	}
	return strings.Join(numbers, ",")
}
