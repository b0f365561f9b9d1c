package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/home"
	"pantheon/internal/memory"
	"pantheon/internal/message"
)

// ErrUnreachable means that no watchdog answered. It may still have acted on the request.
var ErrUnreachable = errors.New("the watchdog is not running: start it with `pantheon up`")

// ErrNoAnswer means that a watchdog took the request, and did not answer in time. It may still act on it.
var ErrNoAnswer = errors.New("the watchdog does not answer: see `pantheon logs`, and replace it with `pantheon watchdog --restart`")

// The watchdog answers within its own, shorter limits, and then names the cause. These limits are for a watchdog that is frozen.
const (
	defaultTimeout = 45 * time.Second
	// longTimeout is for requests that wait for a model, or for other programs.
	longTimeout = 5 * time.Minute
)

// Client calls the watchdog.
type Client struct {
	http    *http.Client
	persona string
}

// NewClient returns a client that speaks as persona, or as a person if that is empty.
func NewClient(socket, persona string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return &Client{http: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}, persona: persona}
}

// Status reports on the watchdog and every persona.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, http.MethodGet, "status", nil)
}

// Reload applies the configuration now, or says what is wrong with it.
func (c *Client) Reload(ctx context.Context) error {
	err := c.post(ctx, "reload")
	if IsUsageError(err) {
		// A command reads the files before it asks for a reload, so the watchdog's refusal most likely comes from another version.
		return fmt.Errorf("the running watchdog has refused the configuration: %w. If it is an older version, replace it with `pantheon watchdog --restart`", err)
	}
	return err
}

// Change has the watchdog begin a rename or a removal. It is done once the home has no pending change.
func (c *Client) Change(ctx context.Context, change home.Change) error {
	body, _ := json.Marshal(change) // texts and a flag always encode
	_, err := callWithin[Done](ctx, longTimeout, c, http.MethodPost, "changes", body)
	return err
}

// Send queues a message.
func (c *Client) Send(ctx context.Context, send Send) (Receipt, error) {
	return postJSON[Receipt](ctx, c, "messages", send)
}

// Await returns when the message has ended.
func (c *Client) Await(ctx context.Context, id message.ID) (Receipt, error) {
	return roundTrip[Receipt](ctx, c, http.MethodGet, "messages/"+string(id)+"/end", nil)
}

// Ack tells the watchdog that a message's answer has been shown, so that the answer need not be delivered as a message.
func (c *Client) Ack(ctx context.Context, id message.ID) error {
	return c.post(ctx, "messages/"+string(id)+"/taken")
}

// Command applies a verb to a persona.
func (c *Client) Command(ctx context.Context, name string, verb Verb) (Done, error) {
	limit := defaultTimeout
	if verb == RestartFresh || verb == Heartbeat || verb == HeartbeatReset {
		limit = longTimeout
	}
	return callWithin[Done](ctx, limit, c, http.MethodPost, "personas/"+url.PathEscape(name)+"/"+string(verb), nil)
}

// ListJobs lists the jobs of all personas.
func (c *Client) ListJobs(ctx context.Context) (JobList, error) {
	list, err := call[JobList](ctx, c, http.MethodGet, "job-list", nil)
	if failure, hasStatus := errors.AsType[*Error](err); hasStatus && failure.Status == http.StatusNotFound {
		list.Jobs, err = call[[]Job](ctx, c, http.MethodGet, "jobs", nil) // an older watchdog has only this route
	}
	return list, err
}

// AddJob makes a job.
func (c *Client) AddJob(ctx context.Context, job NewJob) (Job, error) {
	return postJSON[Job](ctx, c, "jobs", job)
}

// RemoveJob ends a job.
func (c *Client) RemoveJob(ctx context.Context, persona, name string) error {
	_, err := call[Done](ctx, c, http.MethodDelete, jobPath(persona, name), nil)
	return err
}

// PauseJob pauses a job, and returns it as it then is.
func (c *Client) PauseJob(ctx context.Context, persona, name string, pause JobPause) (Job, error) {
	return postJSON[Job](ctx, c, jobPath(persona, name)+"/pause", pause)
}

// ResumeJob ends a job's pause, and returns the job as it then is.
func (c *Client) ResumeJob(ctx context.Context, persona, name string) (Job, error) {
	return call[Job](ctx, c, http.MethodPost, jobPath(persona, name)+"/resume", nil)
}

// EditJob changes a job's settings, and returns it as it then is.
func (c *Client) EditJob(ctx context.Context, persona, name string, edit JobEdit) (Job, error) {
	return postJSON[Job](ctx, c, jobPath(persona, name)+"/edit", edit)
}

// RunJob queues a run of a job now.
func (c *Client) RunJob(ctx context.Context, persona, name string) (Receipt, error) {
	return callWithin[Receipt](ctx, longTimeout, c, http.MethodPost, jobPath(persona, name)+"/run", nil) // it may wait for a when command
}

func jobPath(persona, name string) string {
	return "jobs/" + url.PathEscape(persona) + "/" + url.PathEscape(name)
}

// Post posts in a chat. It returns once the post is sent or refused, or has been pending for a while.
func (c *Client) Post(ctx context.Context, post Post) (Posted, error) {
	return postJSON[Posted](ctx, c, "posts", post)
}

// PairingCode creates a one-time pairing code.
func (c *Client) PairingCode(ctx context.Context) (PairingCode, error) {
	return call[PairingCode](ctx, c, http.MethodPost, "pairings", nil)
}

// Pairings lists the paired owners, oldest first.
func (c *Client) Pairings(ctx context.Context) ([]Pairing, error) {
	return call[[]Pairing](ctx, c, http.MethodGet, "pairings", nil)
}

// Unpair takes a paired owner's rights away.
func (c *Client) Unpair(ctx context.Context, user string) error {
	_, err := call[Done](ctx, c, http.MethodDelete, "pairings/"+url.PathEscape(user), nil)
	return err
}

// Tools lists each live session's MCP servers.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	return call[[]Tool](ctx, c, http.MethodGet, "tools", nil)
}

// Doctor runs the checks in the watchdog's own environment.
func (c *Client) Doctor(ctx context.Context) ([]Check, error) {
	return callWithin[[]Check](ctx, longTimeout, c, http.MethodGet, "doctor", nil)
}

// Approvals lists the open requests and the standing rules.
func (c *Client) Approvals(ctx context.Context) (Approvals, error) {
	return call[Approvals](ctx, c, http.MethodGet, "approvals", nil)
}

// Decide answers an approval request.
func (c *Client) Decide(ctx context.Context, reply approval.Reply) (Done, error) {
	return postJSON[Done](ctx, c, "approvals", reply)
}

// RemoveRule ends a standing rule.
func (c *Client) RemoveRule(ctx context.Context, rule Rule) error {
	_, err := postJSON[Done](ctx, c, "rules/remove", rule)
	return err
}

// Delegate passes the message that the caller is answering to another persona.
func (c *Client) Delegate(ctx context.Context, request Delegation) (Receipt, error) {
	return postJSON[Receipt](ctx, c, "delegations", request)
}

// Reply answers the caller's current message before its turn ends.
func (c *Client) Reply(ctx context.Context, text string) (Done, error) {
	return postJSON[Done](ctx, c, "replies", Reply{text})
}

// Thread reads a thread.
func (c *Client) Thread(ctx context.Context, request ThreadRequest) (Text, error) {
	return postJSON[Text](ctx, c, "thread", request)
}

// Recall searches a persona's episodes, and returns the best match first.
func (c *Client) Recall(ctx context.Context, request Recall) ([]memory.Episode, error) {
	return postJSON[[]memory.Episode](ctx, c, "memory/search", request)
}

// Forget erases episodes.
func (c *Client) Forget(ctx context.Context, request Forget) (Done, error) {
	return postJSON[Done](ctx, c, "memory/forget", request)
}

// Note reads or replaces a channel's note, and returns the resulting text.
func (c *Client) Note(ctx context.Context, request Note) (Text, error) {
	return postJSON[Text](ctx, c, "memory/note", request)
}

// Trail returns the threads that name an item, the latest first.
func (c *Client) Trail(ctx context.Context, item string) ([]Mention, error) {
	return postJSON[[]Mention](ctx, c, "trail", Text{item})
}

// Hook tells the watchdog that the caller's spool has a new event, and waits until the agent may go on. If the event could not
// be spooled, it is passed as unspooled.
func (c *Client) Hook(ctx context.Context, unspooled *agent.Event) error {
	_, err := postJSON[Done](ctx, c, "hook", unspooled)
	return err
}

// Shutdown ends every persona, tmux and the watchdog.
func (c *Client) Shutdown(ctx context.Context) error { return c.post(ctx, "shutdown") }

func (c *Client) post(ctx context.Context, path string) error {
	_, err := call[Done](ctx, c, http.MethodPost, path, nil)
	return err
}

func postJSON[Result, Request any](ctx context.Context, c *Client, path string, request Request) (Result, error) {
	body, err := json.Marshal(request)
	if err != nil {
		var none Result
		return none, err
	}
	return call[Result](ctx, c, http.MethodPost, path, body)
}

func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (T, error) {
	return callWithin[T](ctx, defaultTimeout, c, method, path, body)
}

func callWithin[T any](ctx context.Context, limit time.Duration, c *Client, method, path string, body []byte) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, ErrNoAnswer)
	defer cancel()
	return roundTrip[T](ctx, c, method, path, body)
}

// roundTrip makes one request and decodes the response. It has no time limit of its own.
func roundTrip[T any](ctx context.Context, c *Client, method, path string, body []byte) (T, error) {
	var result T
	request, err := http.NewRequestWithContext(ctx, method, "http://pantheon/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	request.Header.Set(PersonaHeader, c.persona)
	response, err := c.http.Do(request)
	if err != nil {
		return result, c.transportError(ctx)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		failure := &Error{Status: response.StatusCode, Text: fmt.Sprintf("the watchdog answered %s to %s", response.Status, path)}
		_ = json.NewDecoder(response.Body).Decode(failure) // an older watchdog's 404 is not JSON
		return result, failure
	}
	if json.NewDecoder(response.Body).Decode(&result) != nil {
		return result, c.transportError(ctx)
	}
	return result, nil
}

// transportError returns the error for a request that got no usable response.
func (c *Client) transportError(ctx context.Context) error {
	cause := context.Cause(ctx)
	switch {
	case cause == nil:
		return ErrUnreachable
	case errors.Is(cause, ErrNoAnswer) && c.isDatabaseLocked(ctx):
		return lockedError{}
	default:
		return cause
	}
}

// isDatabaseLocked asks the watchdog whether another program has locked its database.
// It returns false if the watchdog is frozen, or is of a version that lacks this route.
func (c *Client) isDatabaseLocked(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	database, err := roundTrip[Database](ctx, c, http.MethodGet, "database", nil)
	return err == nil && database.Locked
}

// lockedError is an ErrNoAnswer that a locked database has caused. It has its own text, because restarting the watchdog would not help.
type lockedError struct{}

func (lockedError) Error() string {
	return "the watchdog waits for its database, which another program has locked: close that program. " +
		"The watchdog then goes on by itself, and may still carry out this request"
}

func (lockedError) Unwrap() error { return ErrNoAnswer }
