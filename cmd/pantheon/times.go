package main

import "time"

// zone returns the configured time zone, in which every command shows its times.
// If the configuration is invalid, it returns the machine's zone.
func (a *app) zone() *time.Location {
	settings, err := a.config()
	if err != nil {
		return time.Local
	}
	return settings.Location
}

// shortTime formats a time for a table. It names the year only if that is not the present one, and is empty for the zero time.
func shortTime(t time.Time, zone *time.Location) string {
	switch {
	case t.IsZero():
		return ""
	case t.In(zone).Year() != time.Now().In(zone).Year():
		return t.In(zone).Format("Jan 2 2006 15:04")
	}
	return t.In(zone).Format("Jan 2 15:04")
}
