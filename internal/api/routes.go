package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"pantheon/internal/control"
	"pantheon/internal/message"
)

// maxRequestBytes fits the longest message with every byte escaped.
const maxRequestBytes = 7 * message.MaxBytes

// Handler routes the socket's requests.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()

	route(mux, "GET /v1/status", ReadStatus, s.status)
	route(mux, "GET /v1/database", ReadStatus, s.database)
	route(mux, "GET /v1/tools", ReadStatus, s.tools)
	route(mux, "GET /v1/doctor", ReadStatus, s.doctor)
	route(mux, "POST /v1/reload", ReloadConfig, s.reload)
	route(mux, "POST /v1/personas/{name}/{verb}", ControlPersona, s.command)
	route(mux, "POST /v1/changes", ChangePersona, withBody(s.change))
	route(mux, "POST /v1/shutdown", StopEverything, s.shutdown)
	route(mux, "POST /v1/hook", ReportHook, s.hook)
	route(mux, "POST /v1/mod/events", ReportHook, s.modEvent)
	route(mux, "POST /v1/mod/next", ReportHook, s.nextModRequest)

	route(mux, "POST /v1/messages", SendMessage, withBody(s.send))
	route(mux, "GET /v1/messages/{id}/end", SendMessage, s.await)
	route(mux, "POST /v1/messages/{id}/taken", SendMessage, s.ack)
	route(mux, "POST /v1/cancellations", CancelMessage, withBody(s.cancel))
	route(mux, "POST /v1/delegations", AnswerInTurn, withBody(s.delegate))
	route(mux, "POST /v1/replies", AnswerInTurn, withBody(s.reply))
	route(mux, "POST /v1/posts", PostToChat, withBody(s.post))

	route(mux, "GET /v1/jobs", ListJobs, s.allJobs)
	route(mux, "GET /v1/job-list", ListJobs, s.jobList)
	route(mux, "POST /v1/jobs", ManageJobs, withBody(s.addJob))
	route(mux, "DELETE /v1/jobs/{persona}/{name}", ManageJobs, onJob(s.RemoveJob))
	route(mux, "POST /v1/jobs/{persona}/{name}/run", ManageJobs, onJob(s.RunJob))
	route(mux, "POST /v1/jobs/{persona}/{name}/pause", ManageJobs, onJobWithBody(s.PauseJob))
	route(mux, "POST /v1/jobs/{persona}/{name}/resume", ManageJobs, onJob(s.ResumeJob))
	route(mux, "POST /v1/jobs/{persona}/{name}/edit", ManageJobs, onJobWithBody(s.EditJob))

	route(mux, "GET /v1/pairings", ReadStatus, s.pairings)
	route(mux, "POST /v1/pairings", PairOwner, s.newPairingCode)
	route(mux, "DELETE /v1/pairings/{user}", PairOwner, s.unpair)

	route(mux, "GET /v1/approvals", ReadStatus, s.approvals)
	route(mux, "POST /v1/approvals", DecideRequest, withBody(s.decide))
	route(mux, "POST /v1/rules/remove", DecideRequest, withBody(s.removeRule))

	route(mux, "POST /v1/thread", UseMemory, withBody(s.thread))
	route(mux, "POST /v1/trail", UseMemory, withBody(s.trail))
	route(mux, "POST /v1/memory/search", UseMemory, withBody(s.recall))
	route(mux, "POST /v1/memory/note", UseMemory, withBody(s.note))
	route(mux, "POST /v1/memory/forget", EraseMemory, withBody(s.forget))
	return mux
}

func callerOf(r *http.Request) string { return r.Header.Get(control.PersonaHeader) }

// route checks the caller's permission, and writes the handler's result or error as JSON.
// A handler whose request names a persona checks that name itself, with permitOn.
func route[Result any](mux *http.ServeMux, pattern string, action Action, handle func(*http.Request) (Result, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if err := Permit(callerOf(r), action); err != nil {
			writeError(w, err)
			return
		}
		result, err := handle(r)
		if err != nil {
			writeError(w, err)
			return
		}
		_ = json.NewEncoder(w).Encode(result) // the caller may have gone
	})
}

func writeError(w http.ResponseWriter, err error) {
	if errors.Is(err, context.Canceled) {
		panic(http.ErrAbortHandler) // the watchdog is ending, and a broken connection tells the client to try the next one
	}
	failure, hasStatus := errors.AsType[*control.Error](err)
	if !hasStatus {
		failure = &control.Error{Status: http.StatusInternalServerError, Text: err.Error()}
	}
	w.WriteHeader(failure.Status)
	_ = json.NewEncoder(w).Encode(failure) // the caller may have gone
}

// withBody decodes a request's JSON for a handler.
func withBody[Body, Result any](handle func(ctx context.Context, caller string, body Body) (Result, error)) func(*http.Request) (Result, error) {
	return func(r *http.Request) (Result, error) {
		var body Body
		if err := decode(r, &body); err != nil {
			var none Result
			return none, control.UsageError(fmt.Errorf("the request is not JSON, or its text is over 1 MiB: %w", err))
		}
		return handle(r.Context(), callerOf(r), body)
	}
}

func decode[Body any](r *http.Request, body *Body) error {
	return json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxRequestBytes)).Decode(body)
}
