package alert_test

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/config"
	"pantheon/internal/control"
	"pantheon/internal/store"
	"pantheon/internal/upkeep/alert"
	"pantheon/internal/warning"
)

const delay = time.Minute

type fixture struct {
	t       *testing.T
	alerter alert.Alerter
	now     time.Time
}

func newFixture(t *testing.T) *fixture {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "pantheon.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return &fixture{t: t, alerter: alert.Alerter{Store: db, Log: slog.New(slog.DiscardHandler)}, now: time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC)}
}

// pass lets time go by while each of the warnings stands for a persona of its own. It returns the summaries of the alerts
// that the owner has been sent and that have not ended.
func (f *fixture) pass(duration time.Duration, warnings ...warning.Warning) (summaries []string) {
	var status control.Status
	for i, standing := range warnings {
		status.Personas = append(status.Personas, control.Persona{Name: fmt.Sprint("persona", i), Warnings: warning.List{standing}})
	}
	settings := &config.Config{Location: time.UTC, Upkeep: config.Upkeep{AlertDelay: delay}}
	for end := f.now.Add(duration); f.now.Before(end); f.now = f.now.Add(5 * time.Second) {
		require.NoError(f.t, f.alerter.Step(f.t.Context(), f.now, settings, status))
	}
	sent, err := f.alerter.Store.SentAlerts(f.t.Context())
	require.NoError(f.t, err)
	for _, trouble := range sent {
		summaries = append(summaries, trouble.Summary)
	}
	return summaries
}

func TestAStartAndAnEndCountOnceTheyHaveLasted(t *testing.T) {
	f := newFixture(t)
	dialog := warning.New(warning.Dialog, "It shows a dialog.", "Answer it.")
	assert.Empty(t, f.pass(delay/2, dialog))
	assert.Empty(t, f.pass(delay/2))
	assert.Empty(t, f.pass(delay/2, dialog), "the delay starts again")
	assert.Equal(t, []string{"It shows a dialog."}, f.pass(delay, dialog))
	assert.NotEmpty(t, f.pass(delay/2))
	assert.Empty(t, f.pass(delay))
}

func TestWarningsWithOneCauseMakeOneAlert(t *testing.T) {
	login := warning.New(warning.Login, "It is not logged in.", "")
	dialog := warning.New(warning.Dialog, "It shows a dialog.", "")
	server := func(name, wording string) warning.Warning {
		failed := warning.New(warning.MCPFailed, wording, "")
		failed.Servers = []string{name}
		return failed
	}
	assert.Len(t, newFixture(t).pass(2*delay, login, login), 1)
	assert.Len(t, newFixture(t).pass(2*delay, dialog, dialog), 2)
	assert.Len(t, newFixture(t).pass(2*delay, server("notes", "One wording."), server("notes", "Another.")), 1)
	assert.Len(t, newFixture(t).pass(2*delay, server("notes", "The same."), server("mail", "The same.")), 2)
}

func TestWhatReachesTheOwnerAnotherWayMakesNoAlert(t *testing.T) {
	assert.Empty(t, newFixture(t).pass(2*delay, warning.New(warning.Approval, "It asks.", ""), warning.New(warning.RestartPending, "It will restart.", "")))
}

// An alert's cause is stored. If its form changed, an upgrade would clear each standing alert and raise it again.
func TestCausesKeepTheirStoredForm(t *testing.T) {
	assert.Equal(t, "dialog pm", warning.Warning{Code: warning.Dialog}.Cause("pm"))
	assert.Equal(t, "login", warning.Warning{Code: warning.Login}.Cause("pm"))
	assert.Equal(t, `mcp_failed[server "a" server "b"]`, warning.Warning{Code: warning.MCPFailed, Servers: []string{"a", "b"}}.Cause("pm"))
}

func TestOnlyAnUrgentAlertAndItsEndMayDisturbAndAnExpiryEndsInSilence(t *testing.T) {
	for code, want := range map[warning.Code][]store.OutboundKind{
		warning.Login:         {store.Alert, store.Alert},
		warning.JobFailing:    {store.Advisory, store.Advisory},
		warning.LoginExpiring: {store.Advisory},
	} {
		f := newFixture(t)
		var got []store.OutboundKind
		postPending := func() {
			pending, err := f.alerter.Store.PendingPosts(t.Context())
			require.NoError(t, err)
			for _, post := range pending {
				got = append(got, post.Kind)
				post.State = store.Posted
				require.NoError(t, f.alerter.Store.EndPost(t.Context(), f.now, post, store.PostResult{}))
			}
		}
		f.pass(2*delay, warning.New(code, "It has trouble.", ""))
		postPending()
		assert.Empty(t, f.pass(2*delay))
		postPending()
		assert.Equal(t, want, got, code)
	}
}
