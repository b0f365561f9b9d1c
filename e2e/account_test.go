package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	"pantheon/internal/offline/scripted"
)

// subscribed holds the persona keys that have Claude Code use the made-up login of subscribe, and its feature flags.
const subscribed = `env.ANTHROPIC_AUTH_TOKEN = ""
env.CLAUDE_CODE_GB_DISK_CACHE_WHEN_TELEMETRY_OFF = "1"`

// subscribe stores a made-up login to a plan, such as "max". flags is a JSON object of the account's feature flags.
func (w *world) subscribe(plan, flags string) {
	w.write(filepath.Join(w.User, ".claude", ".credentials.json"), credentials(plan, 365*24*time.Hour))
	w.write(filepath.Join(w.User, ".claude.json"), fmt.Sprintf(`{
		"hasCompletedOnboarding": true,
		"oauthAccount": {
			"accountUuid": "00000000-0000-4000-8000-000000000001",
			"organizationUuid": "00000000-0000-4000-8000-000000000002",
			"emailAddress": "owner@example.invalid",
			"billingType": "stripe_subscription"
		},
		"cachedGrowthBookFeatures": %s,
		"cachedGrowthBookFeaturesAt": %d
	}`, flags, time.Now().UnixMilli()))
}

// credentials is a login that lapses after the given time. Its access token lasts as long, so it is never renewed.
func credentials(plan string, lasts time.Duration) string {
	return fmt.Sprintf(`{"claudeAiOauth": {
		"accessToken": "sk-ant-oat01-dummy", "refreshToken": "sk-ant-ort01-dummy",
		"expiresAt": %d, "refreshTokenExpiresAt": %[1]d,
		"scopes": ["user:inference", "user:profile"],
		"subscriptionType": %q, "rateLimitTier": "default_claude_max_5x"
	}}`, time.Now().Add(lasts).UnixMilli(), plan)
}

// limitReached is the API's refusal of a subscriber who has used up a window, such as "five_hour".
func limitReached(window string, reset time.Time) scripted.Reply {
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

// usageHeader is the API's report of the share of each window that is used, such as "0.83" for "5h". All the windows end at reset.
func usageHeader(shares map[string]string, reset time.Time) http.Header {
	header := http.Header{}
	header.Set("anthropic-ratelimit-unified-status", "allowed")
	for window, share := range shares {
		header.Set("anthropic-ratelimit-unified-"+window+"-utilization", share)
		header.Set("anthropic-ratelimit-unified-"+window+"-reset", strconv.FormatInt(reset.Unix(), 10))
	}
	return header
}
