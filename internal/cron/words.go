package cron

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// maxListed is the most times or dates that are still easier to read than the expression.
const maxListed = 4

// InWords describes a schedule, such as "weekdays at 07:00". It returns the expression itself if that is the plainer one.
func InWords(expression string) string {
	s, err := Parse(expression, "UTC")
	if err != nil {
		return expression
	}
	if s.spec == nil {
		return "every " + durationInWords(s.every)
	}
	days, daysArePlain := s.daysInWords()
	times, timesArePlain := s.timesInWords()
	if !daysArePlain || !timesArePlain {
		return expression
	}
	if days == "" && strings.HasPrefix(times, "at ") {
		days = "daily"
	}
	words := strings.TrimSpace(days + " " + times)
	if strings.Contains(expression, "TZ=") {
		words += " " + s.location.String()
	}
	return words
}

func durationInWords(d time.Duration) string {
	size, name := time.Second, "second"
	for unitName, unit := range map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day} {
		if d%unit == 0 && unit > size {
			size = unit
			name = unitName
		}
	}
	if d == size {
		return name
	}
	return fmt.Sprintf("%d %ss", d/size, name)
}

// daysInWords returns "" for every day.
func (s Schedule) daysInWords() (string, bool) {
	dates, months, weekdays := values(s.spec.Dom), values(s.spec.Month), values(s.spec.Dow)
	anyDate, anyMonth, anyWeekday := s.spec.Dom&star != 0, len(months) == 12, s.spec.Dow&star != 0
	switch {
	case anyDate && anyMonth:
		return weekdaysInWords(weekdays), true
	case anyWeekday && anyMonth && len(dates) <= maxListed:
		return "monthly on the " + list(dates, humanize.Ordinal), true
	case anyWeekday && len(months) == 1 && len(dates) == 1:
		return fmt.Sprintf("yearly on %.3s %d", time.Month(months[0]), dates[0]), true
	}
	return "", false
}

func weekdaysInWords(weekdays []int) string {
	switch {
	case len(weekdays) == 7:
		return ""
	case slices.Equal(weekdays, []int{1, 2, 3, 4, 5}):
		return "weekdays"
	case slices.Equal(weekdays, []int{0, 6}):
		return "weekends"
	case len(weekdays) == 1:
		return time.Weekday(weekdays[0]).String() + "s"
	}
	return list(weekdays, func(weekday int) string { return time.Weekday(weekday).String()[:3] })
}

func (s Schedule) timesInWords() (string, bool) {
	hours, minutes := values(s.spec.Hour), values(s.spec.Minute)
	var times []int // in minutes since midnight
	for _, hour := range hours {
		for _, minute := range minutes {
			times = append(times, 60*hour+minute)
		}
	}
	clock := func(minute int) string { return fmt.Sprintf("%02d:%02d", minute/60, minute%60) }
	if len(times) <= maxListed {
		return "at " + list(times, clock), true
	}
	step := times[1] - times[0]
	for i, at := range times {
		if at != times[0]+i*step {
			return "", false
		}
	}
	every := "every " + durationInWords(time.Duration(step)*time.Minute)
	switch {
	case len(times)*step != 24*60:
		return fmt.Sprintf("%s from %s to %s", every, clock(times[0]), clock(times[len(times)-1])), true
	case times[0] != 0:
		return every + " from " + clock(times[0]), true
	}
	return every, true
}

// values lists the members of the parser's bit set for one field.
func values(set uint64) []int {
	var members []int
	for set &^= star; set != 0; set &= set - 1 {
		members = append(members, bits.TrailingZeros64(set))
	}
	return members
}

func list(members []int, format func(int) string) string {
	var words []string
	for _, member := range members {
		words = append(words, format(member))
	}
	return strings.Join(words, ", ")
}
