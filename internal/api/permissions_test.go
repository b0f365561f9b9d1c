package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pantheon/internal/control"
)

// The server has no services, so a request that got past its check would panic.
func TestAPersonaIsRefusedBeforeAnythingIsDone(t *testing.T) {
	handler := new(Server).Handler()
	for _, c := range []struct{ method, path, body, refusal string }{
		{"POST", "/v1/approvals", `{"request": "r1", "verdict": "allow"}`, "cannot approve"},
		{"POST", "/v1/rules/remove", `{"persona": "pm"}`, "cannot approve"},
		{"POST", "/v1/pairings", "", "cannot pair"},
		{"DELETE", "/v1/pairings/U1", "", "cannot pair or unpair"},
		{"POST", "/v1/memory/forget", `{"persona": "pm"}`, "cannot erase"},
		{"POST", "/v1/memory/search", `{"persona": "cto"}`, "its own: ask cto"},
		{"POST", "/v1/memory/note", `{"persona": "cto"}`, "its own: ask cto"},
		{"POST", "/v1/thread", `{"persona": "cto"}`, "its own: ask cto"},
		{"POST", "/v1/posts", `{"as": "cto"}`, "only as itself, pm: ask cto"},
		{"POST", "/v1/jobs", `{"persona": "cto"}`, "only its own jobs"},
		{"POST", "/v1/jobs", `{"persona": "pm", "prompt_file": "secrets.env"}`, "cannot use --prompt-file"},
		{"POST", "/v1/jobs", `{"persona": "pm", "report_to": "slack:C1"}`, "--report-to"},
		{"DELETE", "/v1/jobs/cto/daily", "", "only its own jobs"},
		{"POST", "/v1/jobs/cto/daily/run", "", "only its own jobs"},
	} {
		request := httptest.NewRequestWithContext(t.Context(), c.method, c.path, strings.NewReader(c.body))
		request.Header.Set(control.PersonaHeader, "pm")
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		assert.Equal(t, http.StatusBadRequest, response.Code, c)
		assert.Contains(t, response.Body.String(), c.refusal, c)
	}
}

func TestAPersonMayDoEverything(t *testing.T) {
	for action := range permissions {
		assert.NoError(t, permitOn("", action, "cto"), action)
	}
}

func TestAPersonaMayActOnItselfWithOrWithoutItsName(t *testing.T) {
	for _, action := range []Action{PostToChat, ManageJobs, UseMemory} {
		assert.NoError(t, permitOn("pm", action, "pm"), action)
		assert.NoError(t, permitOn("pm", action, ""), action)
	}
}

func TestWhatHoldsSecretsOrSpeaksForAPersonIsNeverAllowed(t *testing.T) {
	for _, action := range []Action{SendAsOther, ExportMemory, ReadJobReplies, SetUpBot, SignIn, MakeBackup, "do what the table lacks"} {
		err := Permit("pm", action)
		require.ErrorContains(t, err, "a persona cannot", action)
		assert.True(t, control.IsUsageError(err), action)
	}
}
