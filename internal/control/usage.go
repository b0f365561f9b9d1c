package control

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Usage is how full a persona's context is, and what it has used today.
type Usage struct {
	ContextTokens  int `json:"context_tokens"`
	ContextPercent int `json:"context_percent"`
	Turns          int `json:"turns_today"`
	Tokens         int `json:"tokens_today"`
}

func (u Usage) String() string {
	return fmt.Sprintf("Context %d%% full; today %d turns and %s tokens", u.ContextPercent, u.Turns, Count(u.Tokens))
}

// Count formats a large number in a few characters, such as 1.2k.
func Count(n int) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}
