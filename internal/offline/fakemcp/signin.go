package fakemcp

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// grants is the state of the server's own OAuth provider, which approves each request at once.
type grants struct {
	challenges      map[string]string // by code
	access, refresh []string
	authorisations  int
}

func (s *Server) addSignIn(mux *http.ServeMux) {
	s.grants.challenges = map[string]string{}
	constant := func(pattern, body string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, body) })
	}
	constant("GET /.well-known/oauth-protected-resource/mcp", fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q]}`, s.URL, s.origin))
	constant("GET /.well-known/oauth-authorization-server", fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"%[1]s/authorize",`+
		`"token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register","response_types_supported":["code"],`+
		`"grant_types_supported":["authorization_code","refresh_token"],"code_challenge_methods_supported":["S256"],`+
		`"token_endpoint_auth_methods_supported":["none"]}`, s.origin))
	mux.HandleFunc("POST /register", func(w http.ResponseWriter, r *http.Request) {
		var client struct {
			Redirects json.RawMessage `json:"redirect_uris"`
		}
		_ = json.NewDecoder(r.Body).Decode(&client) // a bad request gets a reply that is no JSON
		reply(w, http.StatusCreated, fmt.Sprintf(`{"client_id":%q,"redirect_uris":%s,"token_endpoint_auth_method":"none"}`, rand.Text(), client.Redirects))
	})
	mux.HandleFunc("GET /authorize", s.authorise)
	mux.HandleFunc("POST /token", s.issue)
}

func reply(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

func (s *Server) authorise(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	code := rand.Text()
	s.grants.challenges[code] = r.FormValue("code_challenge")
	s.grants.authorisations++
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
}

func (s *Server) issue(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := &s.grants
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if g.challenges[r.FormValue("code")] != base64.RawURLEncoding.EncodeToString(proof[:]) && !slices.Contains(g.refresh, r.FormValue("refresh_token")) {
		reply(w, http.StatusBadRequest, `{"error":"invalid_grant"}`)
		return
	}
	delete(g.challenges, r.FormValue("code"))
	access, refresh := rand.Text(), rand.Text()
	g.access = append(g.access, access)
	g.refresh = append(g.refresh, refresh)
	reply(w, http.StatusOK, fmt.Sprintf(`{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, access, refresh))
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.options.SignIn || slices.Contains(s.grants.access, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
		return true
	}
	w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/.well-known/oauth-protected-resource/mcp"`, s.origin))
	reply(w, http.StatusUnauthorized, `{"error":"invalid_token"}`)
	return false
}

// Authorisations counts how often a person has signed in.
func (s *Server) Authorisations() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.grants.authorisations
}

// Revoke makes every token useless.
func (s *Server) Revoke() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants.access = nil
	s.grants.refresh = nil
}
