package inbox_test

import (
	"io"
	"net/http"
	"strings"
)

// visitor speaks plain HTTP to the inbox, with whatever part of a session it holds.
type visitor struct {
	s       *scene
	cookie  *http.Cookie
	key     string
	headers []string // names and values
}

type reply struct {
	s      *scene
	status int
	body   string
	header http.Header
}

func (s *scene) signIn(name string) visitor {
	s.t.Helper()
	return visitor{s: s}.spend(s.code(name))
}

func (v visitor) spend(code string) visitor {
	v.s.t.Helper()
	r := v.post("sign-in", "code="+code).want(http.StatusOK, "")
	cookie, err := http.ParseSetCookie(r.header.Get("Set-Cookie"))
	v.s.Must(err)
	v.cookie, v.key = cookie, r.body
	return v
}

func (v visitor) with(headers ...string) visitor {
	v.headers = headers
	return v
}

func (v visitor) request(method, path, form string) *http.Request {
	r, err := http.NewRequestWithContext(v.s.patiently(), method, v.s.url()+path, strings.NewReader(form))
	v.s.Must(err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Assent-Key", v.key)
	if v.cookie != nil {
		r.AddCookie(v.cookie)
	}
	for i := 0; i < len(v.headers); i += 2 {
		r.Header.Set(v.headers[i], v.headers[i+1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	r.Close = true
	return r
}

func (v visitor) send(method, path, form string) reply {
	v.s.t.Helper()
	response, err := http.DefaultTransport.RoundTrip(v.request(method, path, form))
	v.s.Must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	v.s.Must(err)
	return reply{v.s, response.StatusCode, string(body), response.Header}
}

func (v visitor) get(path string) reply { return v.send(http.MethodGet, "/inbox/private/"+path, "") }

func (v visitor) post(path, form string) reply {
	return v.send(http.MethodPost, "/inbox/private/"+path, form)
}

func (r reply) want(status int, text string) reply {
	r.s.t.Helper()
	if r.status != status || !strings.Contains(r.body, text) {
		r.s.t.Fatalf("got %d %.2000q, want %d with %q", r.status, r.body, status, text)
	}
	return r
}
