// Package account gives Claude Code a made-up subscription, so that it behaves as it does for a subscriber.
package account

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"pantheon/internal/home"
	"pantheon/internal/offline/scripted"
)

// PersonaKeys are lines for a persona's table in pantheon.toml. With them, Claude Code uses the login and the feature flags
// that Subscribe has stored.
const PersonaKeys = `env.ANTHROPIC_AUTH_TOKEN = ""
env.CLAUDE_CODE_GB_DISK_CACHE_WHEN_TELEMETRY_OFF = "1"`

// CostlyResume is the feature flag under which Claude Code asks before it resumes a large, old conversation.
const CostlyResume = `"tengu_amber_tally": {
	"fiveHourCredits": {"default_claude_max_5x": 100},
	"creditsPerMillionTokens": {"claude-opus-5-5": 100, "claude-opus-5-6": 100}
}`

// Subscribe stores a login to a plan, such as "max", in the HOME folder user. flags is a JSON object of the account's feature flags.
func Subscribe(user, plan, flags string) error {
	state := fmt.Appendf(nil, `{
		"hasCompletedOnboarding": true,
		"oauthAccount": {
			"accountUuid": "00000000-0000-4000-8000-000000000001",
			"organizationUuid": "00000000-0000-4000-8000-000000000002",
			"emailAddress": "owner@example.invalid",
			"billingType": "stripe_subscription"
		},
		"cachedGrowthBookFeatures": %s,
		"cachedGrowthBookFeaturesAt": %d
	}`, flags, time.Now().UnixMilli())
	return errors.Join(StoreLogin(user, plan, 365*24*time.Hour), home.WriteFile(filepath.Join(user, ".claude.json"), state))
}

// StoreLogin stores a login that expires after the given time. Its access token lasts as long, so Claude Code never renews it.
func StoreLogin(user, plan string, lasts time.Duration) error {
	login := fmt.Appendf(nil, `{"claudeAiOauth": {
		"accessToken": "sk-ant-oat01-dummy", "refreshToken": "sk-ant-ort01-dummy",
		"expiresAt": %d, "refreshTokenExpiresAt": %[1]d,
		"scopes": ["user:inference", "user:profile"],
		"subscriptionType": %q, "rateLimitTier": "default_claude_max_5x"
	}}`, time.Now().Add(lasts).UnixMilli(), plan)
	return home.WriteFileAndFolder(filepath.Join(user, ".claude", ".credentials.json"), login)
}

// LimitReached returns the API's reply to a subscriber who has used up a usage window, such as "five_hour".
func LimitReached(window string, reset time.Time) scripted.Reply {
	header := http.Header{}
	for name, value := range map[string]string{
		"status":                  "rejected",
		"reset":                   strconv.FormatInt(reset.Unix(), 10),
		"representative-claim":    window,
		"overage-status":          "rejected",
		"overage-disabled-reason": "org_level_disabled",
	} {
		header.Set("anthropic-ratelimit-unified-"+name, value)
	}
	return scripted.Reply{Status: http.StatusTooManyRequests, Text: "limit reached", Header: header}
}

// UsageHeader returns the headers with which the API reports the used share of each usage window, such as "0.83" for "5h".
// All the windows end at reset.
func UsageHeader(shares map[string]string, reset time.Time) http.Header {
	header := http.Header{}
	header.Set("anthropic-ratelimit-unified-status", "allowed")
	for window, share := range shares {
		header.Set("anthropic-ratelimit-unified-"+window+"-utilization", share)
		header.Set("anthropic-ratelimit-unified-"+window+"-reset", strconv.FormatInt(reset.Unix(), 10))
	}
	return header
}

const timestampField = `"timestamp":"`

var timestamp = regexp.MustCompile(timestampField + `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// Backdate moves each time in a transcript back, so that its conversation counts as old. The file keeps its length.
func Backdate(transcript string, by time.Duration) error {
	const layout = "2006-01-02T15:04:05"
	text, err := os.ReadFile(transcript)
	if err != nil {
		return err
	}
	text = timestamp.ReplaceAllFunc(text, func(field []byte) []byte {
		at, parseErr := time.Parse(layout, string(field[len(timestampField):]))
		err = errors.Join(err, parseErr)
		return []byte(timestampField + at.Add(-by).Format(layout))
	})
	if err != nil {
		return err
	}
	return os.WriteFile(transcript, text, 0o600)
}
