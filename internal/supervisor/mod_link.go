package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"

	"pantheon/internal/agent"
)

const (
	// pollLimit ends an idle poll before the mod's own limit does.
	pollLimit = 5 * time.Minute
	// pollGap is how long the mod may take between an answered poll and its next one.
	pollGap = time.Second
)

// modLink holds a loop's requests until the mod polls for them. It is safe for concurrent use.
type modLink struct {
	now func() time.Time
	// onChange is called when a mod begins to listen, or stops.
	onChange func()

	mu       sync.Mutex // guards the rest
	launch   string     // the launch that the requests are for
	requests []agent.ModRequest
	// taken is the id of the last request that the mod has confirmed. A mod that is loaded again has forgotten it.
	taken    int
	offered  chan struct{} // closed and dropped with each new request
	listener modListener
}

// modListener is the launch that has polled last.
type modListener struct {
	launch     string
	polls      int
	answeredAt time.Time
}

// offer adds a request, and wakes the poll that waits for one.
func (m *modLink) offer(launch string, request agent.ModRequest) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.launch != launch {
		m.launch = launch
		m.requests = nil
		m.taken = 0
	}
	m.requests = append(m.requests, request)
	if m.offered != nil {
		close(m.offered)
		m.offered = nil
	}
}

// keepOnly withdraws every request but those with these ids.
func (m *modLink) keepOnly(ids []int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = slices.DeleteFunc(m.requests, func(request agent.ModRequest) bool { return !slices.Contains(ids, request.ID) })
}

func (m *modLink) hasOffered(id int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.requests, func(request agent.ModRequest) bool { return request.ID == id })
}

func (m *modLink) isListening(launch string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.listens(launch)
}

// listens reports whether the launch's mod has a poll open, or is between two polls. The caller must hold mu.
func (m *modLink) listens(launch string) bool {
	listener := m.listener
	return listener.launch == launch && (listener.polls > 0 || m.now().Sub(listener.answeredAt) < pollGap)
}

// poll returns the first request after the one that the mod has taken last. It returns nil if none comes in time.
func (m *modLink) poll(ctx context.Context, launch string, after int) (*agent.ModRequest, error) {
	m.beginPoll(launch, after)
	defer func() { m.endPoll(launch, ctx.Err() == nil) }()
	limit := time.NewTimer(pollLimit)
	defer limit.Stop()
	for {
		request, offered := m.next(launch, after)
		if request != nil {
			return request, nil
		}
		select {
		case <-offered:
		case <-limit.C:
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// next returns a request, or else a channel that is closed when there may be one.
func (m *modLink) next(launch string, after int) (*agent.ModRequest, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, request := range m.requests {
		if launch == m.launch && request.ID > max(after, m.taken) {
			return &request, nil
		}
	}
	if m.offered == nil {
		m.offered = make(chan struct{})
	}
	return nil, m.offered
}

func (m *modLink) beginPoll(launch string, after int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.listens(launch) {
		m.onChange()
	}
	if m.listener.launch != launch {
		m.listener = modListener{launch: launch}
	}
	m.listener.polls++
	if launch == m.launch {
		m.taken = max(m.taken, after)
	}
}

func (m *modLink) endPoll(launch string, answered bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.listener.launch != launch {
		return
	}
	m.listener.polls--
	if answered {
		m.listener.answeredAt = m.now()
		return
	}
	m.listener.answeredAt = time.Time{}
	m.onChange()
}
