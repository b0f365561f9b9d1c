package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"

	"pantheon/internal/agent"
	"pantheon/internal/approval"
	"pantheon/internal/message"
)

// maxRequestBytes fits the longest message with every byte escaped.
const maxRequestBytes = 7 * message.MaxBytes

// Service is what the routes call. caller is a persona's name, or empty for a person.
type Service interface {
	Together
	Status(ctx context.Context) (Status, error)
	Reload(ctx context.Context) error
	Send(ctx context.Context, caller string, send Send) (Receipt, error)
	Await(ctx context.Context, caller string, id message.ID) (Receipt, error)
	Taken(ctx context.Context, id message.ID) error
	Command(ctx context.Context, caller, name string, verb Verb) (Done, error)
	Jobs(ctx context.Context, caller string) ([]Job, error)
	AddJob(ctx context.Context, caller string, job NewJob) (Job, error)
	RemoveJob(ctx context.Context, caller, persona, name string) error
	RunJob(ctx context.Context, caller, persona, name string) (Receipt, error)
	Post(ctx context.Context, caller string, post Post) (Posted, error)
	PairingCode(ctx context.Context, caller string) (PairingCode, error)
	Pairings(ctx context.Context) ([]Pairing, error)
	Unpair(ctx context.Context, caller, user string) error
	Tools(ctx context.Context) ([]Tool, error)
	Doctor(ctx context.Context) ([]Check, error)
	Approvals(ctx context.Context) (Approvals, error)
	Decide(ctx context.Context, caller string, reply approval.Reply) (Done, error)
	RemoveRule(ctx context.Context, caller string, rule Rule) error
	// Hook returns when the caller's spool has been applied and its agent may go on.
	Hook(ctx context.Context, caller string, unspooled *agent.Event) error
	Shutdown(ctx context.Context) error
}

// Handler routes requests to service.
func Handler(service Service) http.Handler {
	mux := http.NewServeMux()
	caller := func(r *http.Request) string { return r.Header.Get(personaHeader) }
	id := func(r *http.Request) message.ID { return message.ID(r.PathValue("id")) }
	route(mux, "GET /v1/status", func(r *http.Request) (Status, error) { return service.Status(r.Context()) })
	route(mux, "POST /v1/reload", func(r *http.Request) (Done, error) { return Done{}, service.Reload(r.Context()) })
	accept(mux, "POST /v1/messages", service.Send)
	route(mux, "GET /v1/messages/{id}/end", func(r *http.Request) (Receipt, error) {
		return service.Await(r.Context(), caller(r), id(r))
	})
	route(mux, "POST /v1/messages/{id}/taken", func(r *http.Request) (Done, error) {
		return Done{}, service.Taken(r.Context(), id(r))
	})
	route(mux, "POST /v1/personas/{name}/{verb}", func(r *http.Request) (Done, error) {
		return service.Command(r.Context(), caller(r), r.PathValue("name"), Verb(r.PathValue("verb")))
	})
	route(mux, "GET /v1/jobs", func(r *http.Request) ([]Job, error) { return service.Jobs(r.Context(), caller(r)) })
	accept(mux, "POST /v1/jobs", service.AddJob)
	route(mux, "DELETE /v1/jobs/{persona}/{name}", func(r *http.Request) (Done, error) {
		return Done{}, service.RemoveJob(r.Context(), caller(r), r.PathValue("persona"), r.PathValue("name"))
	})
	route(mux, "POST /v1/jobs/{persona}/{name}/run", func(r *http.Request) (Receipt, error) {
		return service.RunJob(r.Context(), caller(r), r.PathValue("persona"), r.PathValue("name"))
	})
	accept(mux, "POST /v1/posts", service.Post)
	route(mux, "POST /v1/pairings", func(r *http.Request) (PairingCode, error) { return service.PairingCode(r.Context(), caller(r)) })
	route(mux, "GET /v1/pairings", func(r *http.Request) ([]Pairing, error) { return service.Pairings(r.Context()) })
	route(mux, "DELETE /v1/pairings/{user}", func(r *http.Request) (Done, error) {
		return Done{}, service.Unpair(r.Context(), caller(r), r.PathValue("user"))
	})
	route(mux, "GET /v1/tools", func(r *http.Request) ([]Tool, error) { return service.Tools(r.Context()) })
	route(mux, "GET /v1/doctor", func(r *http.Request) ([]Check, error) { return service.Doctor(r.Context()) })
	route(mux, "GET /v1/approvals", func(r *http.Request) (Approvals, error) { return service.Approvals(r.Context()) })
	accept(mux, "POST /v1/approvals", service.Decide)
	accept(mux, "POST /v1/rules/remove", func(ctx context.Context, caller string, rule Rule) (Done, error) {
		return Done{}, service.RemoveRule(ctx, caller, rule)
	})
	route(mux, "POST /v1/hook", func(r *http.Request) (Done, error) {
		var unspooled *agent.Event
		_ = json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxRequestBytes)).Decode(&unspooled) // most have none
		return Done{}, service.Hook(r.Context(), caller(r), unspooled)
	})
	route(mux, "POST /v1/shutdown", func(r *http.Request) (Done, error) { return Done{}, service.Shutdown(r.Context()) })
	routeTogether(mux, service)
	return mux
}

// accept routes a request that has a body.
func accept[Body, Result any](mux *http.ServeMux, pattern string, handle func(context.Context, string, Body) (Result, error)) {
	route(mux, pattern, func(r *http.Request) (none Result, _ error) {
		var body Body
		if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxRequestBytes)).Decode(&body); err != nil {
			return none, WrongCall(fmt.Errorf("read the request (a text may be 1 MiB): %w", err))
		}
		return handle(r.Context(), r.Header.Get(personaHeader), body)
	})
}

func route[T any](mux *http.ServeMux, pattern string, handle func(*http.Request) (T, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		result, err := handle(r)
		if errors.Is(err, context.Canceled) {
			panic(http.ErrAbortHandler) // the watchdog is ending: a broken connection tells the client to try the next one
		}
		w.Header().Set("Content-Type", "application/json")
		if err == nil {
			_ = json.NewEncoder(w).Encode(result) // the caller may have gone
			return
		}
		failure, worded := errors.AsType[*Error](err)
		if !worded {
			failure = &Error{Status: http.StatusInternalServerError, Text: err.Error()}
		}
		w.WriteHeader(failure.Status)
		_ = json.NewEncoder(w).Encode(failure)
	})
}

// Listen takes over the socket. The caller holds the watchdog's lock, so one that is there is stale.
func Listen(ctx context.Context, path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s is not a socket: move it away", path)
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
