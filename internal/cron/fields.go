package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// fieldKind is one of a crontab's five fields.
type fieldKind struct {
	name      string
	low, high int
	size      int // the number of distinct values
	names     []string
}

var fieldKinds = []fieldKind{
	{name: "minute", high: 59, size: 60},
	{name: "hour", high: 23, size: 24},
	{name: "day", low: 1, high: 31, size: 31},
	{name: "month", low: 1, high: 12, size: 12, names: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{name: "weekday", high: 7, size: 7, names: strings.Fields("sun mon tue wed thu fri sat")},
}

func (f fieldKind) accepts(value string) bool {
	if value == "*" || value == "?" || slices.Contains(f.names, value) {
		return true
	}
	n, err := strconv.Atoi(value)
	return err == nil && f.low <= n && n <= f.high
}

func (f fieldKind) check(value string) error {
	if f.accepts(value) {
		return nil
	}
	allowed := fmt.Sprintf("%d to %d", f.low, f.high)
	if len(f.names) > 0 {
		allowed += ", or " + strings.Join(f.names, ", ")
	}
	return fmt.Errorf("the %s cannot be %q: use %s", f.name, value, allowed)
}
