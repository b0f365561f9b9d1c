package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/api"
	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/home"
)

// newApp returns an app with an empty home. Its commands run as a person, not as a persona.
func newApp(t *testing.T) *app {
	t.Setenv(home.EnvPersona, "")
	t.Setenv("HOME", t.TempDir())
	dir, err := os.MkdirTemp("", "h") //nolint:usetesting // a test's name would make the socket's path too long
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	a := &app{home: home.Home(dir)}
	require.NoError(t, a.home.Create())
	return a
}

// serve answers on the home's socket in a watchdog's place.
func serve(t *testing.T, a *app, handler http.Handler) {
	require.NoError(t, a.home.LinkSockets())
	listener, err := api.Listen(t.Context(), a.home.ControlSocket())
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
}

func TestUpGivesTheReasonForARefusedReloadAndStopsNoPersona(t *testing.T) {
	a := newApp(t)
	serve(t, a, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		assert.NoError(t, json.NewEncoder(w).Encode(control.Error{Text: `there is no key "novelty"`}))
	}))
	settings := &config.Config{Personas: []config.Persona{{Name: "pm"}, {Name: "cto"}}}
	err := a.ensureWatchdog(t.Context(), settings, []string{"pm"}, time.Hour)
	require.ErrorContains(t, err, `refused the configuration: there is no key "novelty"`)
	assert.False(t, a.home.Persona("cto").IsDown())
}
