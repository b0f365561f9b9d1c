package signin

import (
	"net/url"
	"slices"
	"sync"

	"pantheon/internal/message/place"
)

// Owner is an owner's account in one chat service.
type Owner struct {
	Service place.Service
	User    string
}

// Redirects hands each pasted redirect to the sign-in that waits for it. It keeps them in memory only.
// The zero value is ready for use, and is safe for concurrent use.
type Redirects struct {
	mu      sync.Mutex // guards waiting
	waiting []*expected
}

// expected is a redirect that a sign-in waits for.
type expected struct {
	owner  Owner
	link   link
	pasted chan url.Values // has room for the one query that it gets
}

func (r *Redirects) expect(owner Owner, opened link) *expected {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := &expected{owner: owner, link: opened, pasted: make(chan url.Values, 1)}
	r.waiting = append(r.waiting, next)
	return next
}

func (r *Redirects) forget(over *expected) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = slices.DeleteFunc(r.waiting, func(e *expected) bool { return e == over })
}

// Take is given the text of an owner's direct message, and returns at once. If the text belongs to a sign-in, it returns
// what to answer, and the message must go no further. Otherwise it returns "".
func (r *Redirects) Take(owner Owner, text string) (answer string) {
	const (
		unseen    = " No persona gets that message."
		whatToAdd = " Open the latest link, approve, and paste the whole address of the page that then fails to load."
	)
	queries, hasLink := pastedIn(text)
	r.mu.Lock()
	defer r.mu.Unlock()
	isAwaited := false
	for i, e := range r.waiting {
		if e.owner != owner {
			continue
		}
		isAwaited = true
		if at := slices.IndexFunc(queries, e.link.isAnsweredBy); at >= 0 {
			e.pasted <- queries[at]
			r.waiting = slices.Delete(r.waiting, i, i+1)
			return "Finishing the sign-in…" + unseen
		}
	}
	switch {
	case len(queries) > 0 && isAwaited:
		return "That address is cut short, or is from another sign-in." + whatToAdd + unseen
	case len(queries) > 0:
		return "No sign-in waits for that address: it has been used, or came too late. `!login SERVER` starts a new one." + unseen
	case hasLink && isAwaited:
		return "That is the link itself." + whatToAdd + unseen
	}
	return ""
}
