package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"pantheon/internal/config"
	"pantheon/internal/control"
)

func (s *Server) newPairingCode(r *http.Request) (control.PairingCode, error) {
	if !slices.ContainsFunc(s.Supervisor.LatestConfig().Personas, hasListeningBot) {
		return control.PairingCode{}, control.UsageError(
			errors.New("no bot could hear the code: run `pantheon slack setup NAME` or `pantheon telegram setup NAME`"))
	}
	code, expires, err := s.Switchboard.NewCode(r.Context())
	return control.PairingCode{Code: code, Expires: expires, Links: s.Switchboard.PairingLinks(code)}, err
}

func hasListeningBot(p config.Persona) bool {
	return slices.ContainsFunc(p.Bots, func(bot config.Bot) bool { return !bot.SendOnly })
}

func (s *Server) pairings(r *http.Request) ([]control.Pairing, error) {
	stored, err := s.Store.Pairings(r.Context())
	all := []control.Pairing{}
	for _, pairing := range stored {
		all = append(all, control.Pairing(pairing))
	}
	return all, err
}

func (s *Server) unpair(r *http.Request) (control.Done, error) {
	user := r.PathValue("user")
	wasPaired, err := s.Store.Unpair(r.Context(), user)
	if err == nil && !wasPaired {
		err = control.UsageError(fmt.Errorf("%s is not paired: `pantheon pair --list` gives the ids, and other owners are in %s", user, s.Home.Config()))
	}
	return control.Done{}, err
}
