package fakechat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

// server is what the two fakes share: the listener and the record of calls.
type server struct {
	origin string
	http   *http.Server
	closed context.Context
	close  context.CancelFunc

	mu         sync.Mutex // guards the fields below, and all state of the fake that embeds it
	intercept  func(Call) Fault
	calls      []Call
	posts      []Post
	violations []string
	notBefore  map[rateKey]time.Time
}

// rateKey is what a Retry-After applies to.
type rateKey struct{ bot, method, channel string }

// A response is written after the lock is released.
type response interface{ write(http.ResponseWriter) }

func (s *server) start(handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("start the fake chat service: %w", err)
	}
	s.origin = "http://" + listener.Addr().String()
	s.notBefore = map[rateKey]time.Time{}
	s.closed, s.close = context.WithCancel(context.Background())
	s.http = &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return nil
}

// Close stops the service and cuts off its sockets and polls.
func (s *server) Close() {
	s.close()
	_ = s.http.Close()
}

// CloseIdleConnections closes the connections that clients keep for their next calls. Sockets and polls stay open.
func (s *server) CloseIdleConnections() {
	s.http.SetKeepAlivesEnabled(false) // this closes them
	s.http.SetKeepAlivesEnabled(true)
}

// Intercept replaces the function that decides the fate of each call; nil
// removes it. It may block, and is called with no lock held.
func (s *server) Intercept(intercept func(Call) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Calls returns every call, faulted or not, oldest first.
func (s *server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Posts returns what bots have sent through the API, as it now reads, oldest first. It leaves out progress messages.
func (s *server) Posts() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.posts), Post.isProgress)
}

// Violations lists what clients did that the real service punishes or advises against.
func (s *server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// reviseLocked gives an edited message's posts their new content.
func (s *server) reviseLocked(id string, edit Post) {
	for i := range s.posts {
		if p := &s.posts[i]; p.Channel == edit.Channel && p.ID == id {
			p.Text = edit.Text
			p.Raw = edit.Raw
			p.Bold = edit.Bold
			p.Code = edit.Code
			p.Buttons = edit.Buttons
			p.Pings = p.Pings || edit.Pings
		}
	}
}

func (s *server) addViolationLocked(call Call, what string) {
	s.violations = append(s.violations, fmt.Sprintf("%s: %s: %s", call.Bot, call.Method, what))
}

// recordCall records a call, and returns the fault that the interceptor gives it.
func (s *server) recordCall(call Call) Fault {
	key := rateKey{call.Bot, call.Method, cmp.Or(call.Args.Get("channel"), call.Args.Get("chat_id"))}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	if time.Now().Before(s.notBefore[key]) {
		s.addViolationLocked(call, "called again before Retry-After had passed")
	}
	intercept := s.intercept
	s.mu.Unlock()
	if intercept == nil {
		return Fault{}
	}
	fault := intercept(call)
	if fault.RetryAfter > 0 {
		fault.Status = cmp.Or(fault.Status, http.StatusTooManyRequests)
		s.mu.Lock()
		s.notBefore[key] = time.Now().Add(time.Duration(fault.RetryAfter) * time.Second)
		s.mu.Unlock()
	}
	return fault
}

// serve answers a call with the result of perform, which runs under the lock. If the call gets a fault, fail makes the
// response, and perform runs only for a fault with After.
func (s *server) serve(w http.ResponseWriter, call Call, fail func(Fault) response, perform func() response) {
	fault := s.recordCall(call)
	faulted := fault != Fault{}
	var reply response
	if !faulted || fault.After {
		func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			reply = perform()
		}()
	}
	if fault.Drop {
		panic(http.ErrAbortHandler)
	}
	if faulted {
		reply = fail(fault)
	}
	reply.write(w)
}

// rawResponse is a response that is not an API reply, such as a file or a redirect.
type rawResponse struct {
	status   int
	location string
	body     []byte
}

func (c rawResponse) write(w http.ResponseWriter) {
	if c.location != "" {
		w.Header().Set("Location", c.location)
	}
	w.WriteHeader(cmp.Or(c.status, http.StatusOK))
	_, _ = w.Write(c.body)
}

func rawFault(fault Fault) response {
	return rawResponse{status: cmp.Or(fault.Status, http.StatusInternalServerError), body: []byte(fault.Error)}
}

func writeJSON(w http.ResponseWriter, status int, body json.RawMessage) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	rawResponse{status: status, body: body}.write(w)
}

// encode marshals one of this package's wire types, which cannot fail.
func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// marshalWithFields marshals an object with some more fields, which replace any of the same name.
func marshalWithFields[T any](object T, more map[string]json.RawMessage) ([]byte, error) {
	if len(more) == 0 {
		return json.Marshal(object)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encode(object), &fields); err != nil {
		return nil, err
	}
	maps.Copy(fields, more)
	return json.Marshal(fields)
}

// readArgs merges the query with a urlencoded, multipart or JSON body.
func readArgs(r *http.Request) (url.Values, error) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	var err error
	if mediaType == "multipart/form-data" {
		err = r.ParseMultipartForm(64 << 20)
	} else {
		err = r.ParseForm()
	}
	if err != nil {
		return nil, err
	}
	// The server notices a client's departure only once the body is read to its end.
	body, err := io.ReadAll(r.Body)
	args := maps.Clone(r.Form)
	if err != nil || mediaType != "application/json" || len(body) == 0 {
		return args, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, err
	}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		args.Set(name, text)
	}
	return args, nil
}

// readUpload returns the file in a multipart field, or nil.
func readUpload(r *http.Request, field string) *File {
	part, header, err := r.FormFile(field)
	if err != nil {
		return nil
	}
	defer part.Close()
	data, err := io.ReadAll(part)
	if err != nil {
		return nil
	}
	return &File{Name: header.Filename, Type: header.Header.Get("Content-Type"), Content: data}
}

func isTrue(arg string) bool { return arg == "1" || arg == "true" }

// must returns what a test has named, and panics if that was not found.
func must[T any](found *T, name string) *T {
	if found == nil {
		panic(fmt.Sprintf("fakechat: there is no %q", name))
	}
	return found
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
