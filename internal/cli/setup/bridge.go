package setup

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"pantheon/harness"
	"pantheon/internal/config"
)

// tokenKind says what a token is for. Its value is the suffix of the token's name in secrets.env.
type tokenKind string

const (
	slackBot    tokenKind = "_BOT_TOKEN"
	slackApp    tokenKind = "_APP_TOKEN"
	telegramBot tokenKind = "_TELEGRAM_TOKEN"
)

var (
	telegramToken = regexp.MustCompile(`^\d+:[\w-]+$`)
	// tokenVariable captures the persona in names such as PM_BOT_TOKEN, SLACK_PM_APP_TOKEN and TELEGRAM_BOT_TOKEN_PM.
	// It is matched against the name with an underscore ahead of it.
	tokenVariable = regexp.MustCompile(`^(?:_SLACK|_TELEGRAM|_TG)?(_\w+?)??(?:_SLACK|_TELEGRAM|_TG)?(?:_BOT|_APP|_APP_LEVEL)?_TOKEN(_\w+)?$`)
)

// bridgeToken is a chat token in another bridge's file.
type bridgeToken struct {
	variable string
	persona  string // empty if the variable names none, as SLACK_BOT_TOKEN does
	kind     tokenKind
	value    string
}

type bridgeTokens []bridgeToken

// tokensIn returns the chat tokens among a bridge's variables. It recognises a token by the form of its value, or because
// the variable has the exact name that secrets.env uses for a known persona. Tokens with such a name come first.
func tokensIn(variables config.Variables, known []string) bridgeTokens {
	var exact, others bridgeTokens
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		pasted := pastedToken.FindStringSubmatch(strings.TrimSpace(variables[variable]))
		name := strings.ToUpper(variable)
		parts := tokenVariable.FindStringSubmatch("_" + name)
		if pasted == nil || parts == nil {
			continue
		}
		token := bridgeToken{variable: variable, kind: kindOf(pasted[1]), value: pasted[1]}
		if i := slices.IndexFunc(known, func(p string) bool { return slices.Contains(config.TokensOf(p).All(), name) }); i >= 0 {
			token.persona = known[i]
			if token.kind != telegramBot {
				token.kind = tokenKind(strings.TrimPrefix(name, config.Prefix(token.persona)))
			}
			exact = append(exact, token)
		} else if token.kind != "" {
			token.persona = personaOf(strings.TrimPrefix(parts[1]+parts[2], "_"), known)
			others = append(others, token)
		}
	}
	return append(exact, others...)
}

// kindOf tells a token's kind from the form of its value. It returns "" if the value looks like no chat token.
func kindOf(value string) tokenKind {
	switch {
	case strings.HasPrefix(value, "xoxb-"):
		return slackBot
	case strings.HasPrefix(value, "xapp-"):
		return slackApp
	case telegramToken.MatchString(value):
		return telegramBot
	}
	return ""
}

// personaOf turns a variable's prefix, such as DEV_LEAD, into a persona's name. It prefers the spelling of a known persona.
func personaOf(prefix string, known []string) string {
	if i := slices.IndexFunc(known, func(name string) bool { return config.Prefix(name) == prefix }); i >= 0 {
		return known[i]
	}
	return strings.ToLower(strings.ReplaceAll(prefix, "_", "-"))
}

// personas returns the names of the personas to propose on account of the tokens. A Slack token without the other one of
// its pair is probably a leftover. It counts only if its persona has files, or if there is no other persona to propose.
func (tokens bridgeTokens) personas(found []string, hasHarness bool) []string {
	has := func(name string, kind tokenKind) bool {
		return slices.ContainsFunc(tokens, func(t bridgeToken) bool { return t.persona == name && t.kind == kind })
	}
	var sure, all []string
	for _, t := range tokens {
		if config.CheckName(t.persona) != nil || slices.Contains(all, t.persona) {
			continue
		}
		all = append(all, t.persona)
		if slices.Contains(found, t.persona) || has(t.persona, telegramBot) || has(t.persona, slackBot) && has(t.persona, slackApp) {
			sure = append(sure, t.persona)
		}
	}
	switch {
	case len(sure) > 0 || hasHarness:
		return sure
	case len(all) == 0 && len(found) == 0 && len(tokens.variablesOf("")) > 0:
		return []string{harness.DefaultName}
	}
	return all
}

func (tokens bridgeTokens) variablesOf(persona string) (variables []string) {
	for _, t := range tokens {
		if t.persona == persona {
			variables = append(variables, t.variable)
		}
	}
	return variables
}
