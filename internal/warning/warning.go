// Package warning keeps ongoing troubles as state, so that each is logged once.
package warning

import (
	"log/slog"
	"slices"
	"time"
)

// Warning is an ongoing trouble. Its text ends with the remedy.
type Warning struct {
	Code  string    `json:"code"`
	Text  string    `json:"text"`
	Since time.Time `json:"since"`
}

// List holds warnings, oldest first.
type List []Warning

// Set raises or updates a warning, or clears it if text is empty.
func (l *List) Set(log *slog.Logger, code, text string) {
	i := slices.IndexFunc(*l, func(warning Warning) bool { return warning.Code == code })
	switch {
	case i < 0 && text != "":
		log.Warn(text, "code", code)
		*l = append(*l, Warning{Code: code, Text: text, Since: time.Now().Truncate(time.Second)})
	case i >= 0 && text == "":
		log.Info("a warning has cleared", "code", code)
		*l = slices.Delete(*l, i, i+1)
	case i >= 0:
		(*l)[i].Text = text
	}
}
