package inbox_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/util/secret"
)

func TestALinkWorksOnceAndBriefly(t *testing.T) {
	s := newScene(t, gate.Config{})
	anyone := visitor{s: s}
	refused := func(code string) {
		t.Helper()
		if r := anyone.post("sign-in", "code="+code).want(http.StatusForbidden, "has been used"); r.header.Get("Set-Cookie") != "" {
			t.Error("a refusal set a cookie")
		}
	}
	refused("")
	replaced, code := s.code("ana"), s.code("ana")
	refused(replaced)
	anyone.get("sign-in?code="+code).want(http.StatusMethodNotAllowed, "")
	anyone.post("sign-in?code="+code, "").want(http.StatusForbidden, "")

	var sessions atomic.Int32
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() {
			if anyone.post("sign-in", "code="+code).status == http.StatusOK {
				sessions.Add(1)
			}
		})
	}
	if racing.Wait(); sessions.Load() != 1 {
		t.Errorf("one link made %d sessions", sessions.Load())
	}

	code = s.code("ana")
	s.Advance(directory.LoginLife)
	refused(code)

	code = s.code("ben")
	s.Must(s.Keeper.RemovePerson(t.Context(), directory.Operator(), "ben"))
	s.Enrol("Ben", 0)
	refused(code)
}

func TestEveryRouteNeedsBothSecretsAndItsOwnOrigin(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	code := s.code("ana")
	ana, ben, request := visitor{s: s}.spend(code), s.signIn("ben"), "requests/"+s.editable("Bash", `{"command":"ls"}`)
	reads := []string{"live", request, request + "/row", request + "/arguments?part=1", request + "/document",
		"history", "history.csv", "history.jsonl", "overview", "grants", "tasks", "status", "agents", request + "/edit"}
	writes := []string{request + "/decision", "pause", "resume", "resume-session", "pair/telegram", "grants/x/revoke", "tasks/A-1/verify", "sign-out",
		request + "/answer", request + "/edit/review", request + "/edit/approve", "agents/x/stop", "away", "here"}
	entries := len(s.Entries(""))

	for _, v := range []visitor{
		{s: s}, {s: s, cookie: ana.cookie}, {s: s, key: ana.key}, {s: s, cookie: ana.cookie, key: ben.key},
		{s: s, cookie: &http.Cookie{Name: ana.cookie.Name, Value: s.Ana.Secret}, key: s.Ana.Secret},
		visitor{s: s}.with("Authorization", "Bearer "+s.Ana.Secret),
	} {
		for _, path := range reads {
			v.get(path).want(http.StatusUnauthorized, "assent login")
		}
		for _, path := range writes {
			v.post(path, "decision=approve_once").want(http.StatusUnauthorized, "assent login")
		}
	}
	for _, path := range append(writes, "sign-in") {
		for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}} {
			ana.with(header...).post(path, "decision=approve_once").want(http.StatusForbidden, "Another site")
		}
		ana.get(path+"?decision=approve_once").want(http.StatusMethodNotAllowed, "")
	}
	for _, path := range reads[1:] {
		ana.get(path).want(http.StatusOK, "")
	}
	for _, bearer := range []string{ana.cookie.Value, ana.key, ana.cookie.Value + ana.key, secret.Hash(ana.cookie.Value) + ana.key} {
		ana.with("Authorization", "Bearer "+bearer).send(http.MethodGet, "/v1/requests", "").want(http.StatusUnauthorized, "")
	}
	if now := s.Events(""); len(now) != entries {
		t.Errorf("something changed: %v", now[entries:])
	}
	record := s.Logged() + string(marshal(s.Entries(""))) + string(marshal(s.Store.LastDirectory()))
	for _, hidden := range []string{code, ana.key, ana.cookie.Value} {
		if strings.Contains(record, hidden) {
			t.Error("a secret is in the log or the database")
		}
	}

	// Another port can set a cookie of the same name, which comes first.
	ana.with("Cookie", ana.cookie.Name+"=planted; "+ana.cookie.Name+"="+ana.cookie.Value).get("status").want(http.StatusOK, "Signed in as Ana")
}

func TestHowASessionEnds(t *testing.T) {
	for name, end := range map[string]func(*scene, visitor){
		"signing out": func(_ *scene, v visitor) { v.post("sign-out", "").want(http.StatusOK, "") },
		"time":        func(s *scene, _ visitor) { s.Advance(directory.SessionLife) },
		"removal": func(s *scene, _ visitor) {
			s.Must(s.Keeper.RemovePerson(s.t.Context(), directory.Operator(), "ana"))
			s.Enrol("Ana", 0)
		},
		"revocation": func(s *scene, _ visitor) {
			for _, token := range s.Store.LastDirectory().Tokens {
				if token.IsBrowser() {
					s.Must(s.Keeper.RevokeToken(s.t.Context(), directory.Operator(), token.ID))
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, gate.Config{})
			ana := s.signIn("ana")
			stream, err := http.DefaultTransport.RoundTrip(ana.request(http.MethodGet, "/inbox/private/live", ""))
			s.Must(err)
			defer func() { _ = stream.Body.Close() }()
			s.wantStatus(s.ask("while it is open"), api.StatusPending)

			end(s, ana)
			_, err = io.Copy(io.Discard, stream.Body)
			s.Must(err)
			ana.get("status").want(http.StatusUnauthorized, "")
			s.wantStatus(s.ask("once it has closed"), api.StatusUndeliverable)
		})
	}
}

func TestHostsHeadersAndCookies(t *testing.T) {
	s := newScene(t, gate.Config{}, func(s *scene) { s.config.Listen, s.config.PublicURL = "192.0.2.7:7420", "https://Gate.example" })
	anyone := visitor{s: s}
	for host, want := range map[string]int{
		"localhost:9": 200, "127.0.0.1": 200, "[::1]:7420": 200, "192.0.2.7:7420": 200, "gate.example": 200, "GATE.example:443": 200,
		"other.example": 421, "localhost.other.example": 421, "127.0.0.1.other.example": 421, "gate.example.other.example": 421, "192.0.2.8": 421,
	} {
		r := anyone.with("Host", host).send(http.MethodGet, "/inbox/", "")
		policy := r.header.Get("Content-Security-Policy")
		if r.status != want || !strings.Contains(policy, "frame-ancestors 'none'") || !strings.Contains(policy, "default-src 'none'") ||
			strings.Contains(policy, "unsafe") || r.header.Get("Referrer-Policy") != "no-referrer" || r.header.Get("Cache-Control") != "no-store" {
			t.Errorf("Host %s: got %d, want %d; headers %v", host, r.status, want, r.header)
		}
	}
	anyone.with("Host", "other.example").post("sign-in", "code="+s.code("ana")).want(http.StatusMisdirectedRequest, "public_url")
	anyone.with("Host", "other.example", "Authorization", "Bearer "+s.Agent.Secret).send(http.MethodGet, "/v1/requests", "").want(http.StatusOK, "items")

	for origin, secure := range map[string]bool{"https://gate.example": true, "": true, s.url(): false} {
		cookie := anyone.with("Origin", origin).spend(s.code("ana")).cookie
		if cookie.Secure != secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Domain != "" {
			t.Errorf("from %q the cookie is %+v", origin, cookie)
		}
	}
}

func TestADecisionIsAuthorisedByTheGate(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	id := s.Submit(s.Token(approval.Token{Agent: "bens", Owner: "Ben"}), api.Submission{Tool: "ping", Args: []byte("{}")}).ID
	ana, ben, path := s.signIn("ana"), s.signIn("ben"), "requests/"+id+"/decision"
	if page := ana.get("requests/"+id).want(http.StatusOK, "Only Ben"); strings.Contains(page.body, "data-decision") {
		t.Error("Ana is offered a decision")
	}
	ana.post(path, "decision=approve_once").want(http.StatusForbidden, "Only Ben")
	ben.post(path, "decision=yes").want(http.StatusUnprocessableEntity, "decision must be")
	ben.post(path, "decision=approve_once&comment="+strings.Repeat("x", 70_000)).want(http.StatusUnprocessableEntity, "shorten it to 4096")
	ben.post(path, "decision=approve_once&comment="+strings.Repeat("x", 512<<10)).want(http.StatusUnprocessableEntity, "too long")
	s.wantStatus(id, api.StatusPending)
	ben.post(path, "decision=deny").want(http.StatusOK, "")
	ben.post(path, "decision=approve_once").want(http.StatusConflict, "already ended")
	ana.get("requests/"+id).want(http.StatusOK, "It was not theirs to decide")
	for _, missing := range []string{"", "/row", "/arguments", "/document"} {
		ana.get("requests/unknown"+missing).want(http.StatusNotFound, "no request")
	}
}
