// Package cron decides when jobs are due. It reads no clock.
package cron

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a minimal system has no zone files

	"github.com/robfig/cron/v3"
)

const (
	maxExpression = 500
	day           = 24 * time.Hour
	maxDuration   = 100 * 365 * day
)

var (
	longName = regexp.MustCompile(`\b(?:(sun|mon|fri)day|(tue)sday|(wed)nesday|(thu)rsday|(sat)urday|(jan)uary|(feb)ruary|(mar)ch|` +
		`(apr)il|(jun)e|(jul)y|(aug)ust|(sep)tember|(oct)ober|(nov)ember|(dec)ember)\b`)
	fieldPart    = regexp.MustCompile(`^(\*|\?|[0-9a-z]+(?:-[0-9a-z]+)?)(?:/(\d+))?$`)
	daysAndWeeks = regexp.MustCompile(`^(?:(\d{1,4})w)?(?:(\d{1,5})d)?(.*)$`)
	weekdays     = strings.NewReplacer("sun", "0", "mon", "1", "tue", "2", "wed", "3", "thu", "4", "fri", "5", "sat", "6")
)

// Schedule says when a job recurs: by the calendar, or at an interval.
type Schedule struct {
	spec     *cron.SpecSchedule
	every    time.Duration
	location *time.Location
}

// Zone returns the named time zone, or the machine's zone if name is empty.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`timezone %q is unknown: use a name such as "Asia/Seoul"`, name)
	}
	return location, nil
}

// Parse reads a crontab's schedule, in a zone that a leading CRON_TZ= overrides.
func Parse(expression, zone string) (Schedule, error) {
	if len(expression) > maxExpression {
		return Schedule{}, fmt.Errorf("a schedule may have %d characters", maxExpression)
	}
	fields := strings.Fields(expression)
	if len(fields) > 0 {
		if name, found := strings.CutPrefix(strings.TrimPrefix(fields[0], "CRON_"), "TZ="); found {
			zone = name
			fields = fields[1:]
		}
	}
	var s Schedule
	var err error
	s.location, err = Zone(zone)
	if err != nil {
		return s, err
	}
	lowered := strings.Fields(strings.ToLower(strings.Join(fields, " ")))
	s.spec, s.every, err = parseFields(lowered)
	if err != nil {
		return s, fmt.Errorf("schedule %q: %w", expression, err)
	}
	// The library searches five years ahead, which includes a leap day.
	if s.spec != nil && s.spec.Next(time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return s, fmt.Errorf("schedule %q can never fire: there is no such date", expression)
	}
	return s, nil
}

func parseFields(fields []string) (*cron.SpecSchedule, time.Duration, error) {
	switch {
	case len(fields) > 0 && fields[0] == "@every":
		every, err := ParseDuration(strings.Join(fields[1:], ""))
		return nil, every, err
	case len(fields) == 1 && fields[0] == "@reboot":
		return nil, 0, errors.New("@reboot is no time: put start-up work in the harness")
	}
	isDescriptor := len(fields) == 1 && strings.HasPrefix(fields[0], "@") // such as @daily
	if !isDescriptor {
		if err := normaliseFields(fields); err != nil {
			return nil, 0, err
		}
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	spec, _ := parsed.(*cron.SpecSchedule)
	return spec, 0, err
}

// normaliseFields checks a crontab's five fields, and rewrites them in place for the library's parser.
func normaliseFields(fields []string) error {
	if len(fields) != 5 {
		return errors.New(`write five fields (minute, hour, day, month, weekday) such as "0 7 * * mon-fri", or @daily, or @every 90m`)
	}
	for i, field := range fields {
		abbreviated := longName.ReplaceAllStringFunc(field, func(name string) string { return name[:3] })
		normalised, err := normalise(i, abbreviated)
		if err != nil {
			return err
		}
		fields[i] = normalised
	}
	return nil
}

// normalise refuses a field that the library's parser would misread, and rewrites a valid one that it would refuse.
func normalise(index int, field string) (string, error) {
	const weekday = 4
	name := fieldKinds[index].name
	size := fieldKinds[index].size
	parts := strings.Split(field, ",")
	for i, part := range parts {
		match := fieldPart.FindStringSubmatch(part)
		if match == nil {
			return "", fmt.Errorf("the %s %q is not a value, a range, or either with a /step", name, part)
		}
		for value := range strings.SplitSeq(match[1], "-") {
			if err := fieldKinds[index].check(value); err != nil {
				return "", err
			}
		}
		step, _ := strconv.Atoi(match[2])
		if step > size {
			return "", fmt.Errorf("a step of %s is more than the %s field holds: use @every for a longer interval", match[2], name)
		}
		if index == weekday && (match[2] == "" || step > 0) {
			parts[i] = withSunday(part, weekdays.Replace(match[1]), max(step, 1))
		}
	}
	return strings.Join(parts, ","), nil
}

// withSunday rewrites the weekday 7 as 0, and a range that ends on Sunday as a list of days.
func withSunday(part, span string, step int) string {
	if span == "7" {
		return "0"
	}
	from, to, _ := strings.Cut(span, "-")
	first, err := strconv.Atoi(from)
	endsOnSunday := to == "7" || (to == "0" && first != 0)
	if err != nil || first > 7 || !endsOnSunday {
		return part
	}
	var days []string
	for d := first; d <= 7; d += step {
		days = append(days, strconv.Itoa(d%7))
	}
	return strings.Join(days, ",")
}

// ParseDuration reads Go's durations, and days and weeks of 24 and 168 hours.
func ParseDuration(text string) (time.Duration, error) {
	var total time.Duration
	var err error
	if match := daysAndWeeks.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), ""))); match != nil {
		weeks, _ := strconv.Atoi(match[1])
		days, _ := strconv.Atoi(match[2])
		if match[3] != "" {
			total, err = time.ParseDuration(match[3])
		}
		// Each part is capped just above the limit, so that the sum cannot overflow.
		wholeDays := min(7*weeks+days, int(maxDuration/day)+1)
		total = min(total, maxDuration+1) + time.Duration(wholeDays)*day
	}
	if err != nil || total < time.Second || total > maxDuration {
		return 0, fmt.Errorf("%q is not a duration from 1s to 100 years, such as 90m, 2d or 3w", text)
	}
	return total.Truncate(time.Second), nil
}

// ParseTime reads a time that must lie after now. A bare time of day means its next occurrence.
func ParseTime(text, zone string, now time.Time) (time.Time, error) {
	location, err := Zone(zone)
	if err != nil {
		return time.Time{}, err
	}
	text = strings.Join(strings.Fields(text), " ")
	if daily, ok := Daily(text); ok {
		s, err := Parse(daily, zone)
		return s.Next(now), err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04", "2006-01-02T15:04", time.DateTime, "2006-01-02T15:04:05"} {
		at, err := parseIn(layout, text, location)
		if err != nil {
			continue
		}
		if !at.After(now) {
			return at, fmt.Errorf("%s has passed: it is now %s", text, now.In(location).Format("2006-01-02 15:04 MST"))
		}
		return at, nil
	}
	return time.Time{}, fmt.Errorf(`%q is not a time: write "2030-03-04 09:00", "09:00" or RFC 3339`, text)
}

// parseIn is time.ParseInLocation, except that a time which a clock change skips becomes the end of the gap.
// Go may pick a time on either side of the gap.
func parseIn(layout, text string, location *time.Location) (time.Time, error) {
	at, err := time.ParseInLocation(layout, text, location)
	written, _ := time.Parse(layout, text) // this fails only if ParseInLocation has failed
	start, end := at.ZoneBounds()
	switch strings.Compare(at.Format(time.DateTime), written.Format(time.DateTime)) {
	case -1:
		return end, err
	case 1:
		return start, err
	}
	return at, err
}

// Daily turns a time of day, such as 00:05, into its schedule.
func Daily(text string) (string, bool) {
	at, err := time.Parse("15:04", text)
	return fmt.Sprintf("%d %d * * *", at.Minute(), at.Hour()), err == nil
}

// AtTimeOfDay returns a schedule with the same days at another time of day, such as 08:00.
func AtTimeOfDay(expression, timeOfDay string) (string, error) {
	daily, isTime := Daily(timeOfDay)
	if !isTime {
		return "", fmt.Errorf(`%q is no time of day such as "08:00", and the job recurs: give that, or a whole schedule`, timeOfDay)
	}
	s, err := Parse(expression, "UTC")
	if err != nil || !s.onceADay() {
		return "", fmt.Errorf("the job runs %s, which is not one time of day: give a whole schedule", InWords(expression))
	}
	fields := strings.Fields(expression)
	if last := len(fields) - 1; strings.HasPrefix(fields[last], "@") {
		plain, _ := s.Plain()
		fields = append(fields[:last], strings.Fields(plain)...)
	}
	copy(fields[len(fields)-5:], strings.Fields(daily)[:2]) // a zone may come first
	return strings.Join(fields, " "), nil
}
