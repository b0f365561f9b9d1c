package signin

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pantheon/internal/chat"
)

// A sign-in has two addresses: the link that a person opens, and the redirect at which their browser then stops.
// Both are known by their form alone, so that they are also caught late, and after a restart.

// leftOut stands where one of the addresses was.
const leftOut = "[a sign-in address, left out]"

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// These are compiled at first use. Every hook starts this program, and would otherwise pay for compiling them.
var (
	// wordForm takes one of Slack's links as a whole, with its label.
	wordForm = pattern(`<https?://[^<>]*>|[^\s<>]+`)
	linkForm = pattern(`(?i)redirect_uri=http(?:%3A%2F%2F|://)(?:localhost|127\.0\.0\.1)(?:%3A|:)\d+(?:%2F|/)callback`)
	// redirectForm does not require the scheme, which a phone may leave out of a copied address.
	redirectForm = pattern(`(?i)(?:localhost|127\.0\.0\.1):\d+/callback/?\?(?:\S*[&;])?(?:code|error|state)=`)
	// agentsState matches a state parameter of the length that the agent generates. It identifies a redirect's query that
	// was pasted without the rest of the address.
	agentsState = pattern(`\bstate=[\w-]{43}(?:[^\w-]|$)`)
	queryForm   = pattern(`\w+=[\w%.~+/=:&-]+`)
	// printedForm matches an address in the agent's output. It requires a space or a control character after the address,
	// since output that has been read only in part may end in the middle of one.
	printedForm = pattern(`(https?://[^\x00-\x20]+)[\x00-\x20]`)
)

func isLink(word string) bool { return linkForm().MatchString(word) }

func isRedirect(word string) bool {
	return redirectForm().MatchString(word) || strings.Contains(word, "code=") && agentsState().MatchString(word)
}

// Redact returns a text without the addresses of any sign-in.
func Redact(text string) string {
	if !strings.Contains(text, "=") {
		return text
	}
	return wordForm().ReplaceAllStringFunc(text, func(word string) string {
		if isLink(word) || isRedirect(word) {
			return leftOut
		}
		return word
	})
}

// RedactMessage returns a message without the addresses of any sign-in, also in what it quotes and forwards.
func RedactMessage(m chat.Inbound) chat.Inbound {
	m.Text = Redact(m.Text)
	m.Excerpt = Redact(m.Excerpt)
	m.Link = Redact(m.Link)
	if m.Quoted != nil {
		m.Quoted = new(RedactMessage(*m.Quoted))
	}
	m.Forwarded = slices.Clone(m.Forwarded)
	for i, forwarded := range m.Forwarded {
		m.Forwarded[i] = RedactMessage(forwarded)
	}
	return m
}

// pastedIn returns the query of each redirect in a text, and whether the text has a link.
func pastedIn(text string) (queries []url.Values, hasLink bool) {
	for _, word := range wordForm().FindAllString(text, -1) {
		switch {
		case isLink(word):
			hasLink = true
		case isRedirect(word):
			query := queryForm().FindString(strings.ReplaceAll(word, "&amp;", "&"))
			values, _ := url.ParseQuery(strings.TrimRight(query, ".:")) // a damaged field is left out, and the rest may do
			queries = append(queries, values)
		}
	}
	return queries, hasLink
}

// link is the address that begins a sign-in.
type link struct {
	address, host string
	// callback is the redirect without its query, and state is what ties a redirect to this link.
	callback, state string
}

// accountHosts are where a Claude account signs in. Such a sign-in must not pass through another program.
var accountHosts = []string{"claude.ai", "claude.com", "anthropic.com"}

var errAccountsSignIn = errors.New("it signs in through your Claude account, which Pantheon never relays. Connect it in the settings at claude.ai")

// linkIn finds the link in what the agent has printed. It returns only a link that Redact would remove, and otherwise
// the zero link.
func linkIn(output string) (link, error) {
	for _, match := range printedForm().FindAllStringSubmatch(output, -1) {
		address, err := url.Parse(match[1])
		if err != nil {
			continue
		}
		host := strings.ToLower(address.Hostname())
		if slices.ContainsFunc(accountHosts, func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }) {
			return link{}, errAccountsSignIn
		}
		query := address.Query()
		if isLink(match[1]) && query.Get("state") != "" {
			return link{address: match[1], host: host, callback: query.Get("redirect_uri"), state: query.Get("state")}, nil
		}
	}
	return link{}, nil
}

// isAnsweredBy reports whether a pasted query is a complete redirect for this link. The state is compared as a prefix,
// because the person may have typed a word directly after the address.
func (l link) isAnsweredBy(query url.Values) bool {
	return strings.HasPrefix(query.Get("state"), l.state) && query.Get("code")+query.Get("error") != ""
}

// redirectWith builds the redirect anew, so that no host and no control character that was pasted gets to the agent.
func (l link) redirectWith(query url.Values) string {
	query.Set("state", l.state)
	return l.callback + "?" + query.Encode()
}
