package inbox_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

func TestSignInApproveAndSignOut(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := browser.NewPage(t)
	page.Open(s.url())
	wantAll(page, "#door", "/login", "assent login NAME")
	look(t, page, "signed-out")

	code := s.code("ana")
	page.Open(inbox.LoginLink(s.url(), code))
	page.WaitFor("#sign-in")
	if address := browsertest.Eval[string](page, "location.href"); strings.Contains(address, code) {
		t.Errorf("the address bar still holds the code: %s", address)
	}
	s.wantStatus(s.ask("ls"), api.StatusUndeliverable) // opening the link has signed nobody in
	page.Click("#sign-in")
	page.WaitText("#nothing", "Nothing is waiting")

	id := s.ask("git push --force")
	page.WaitText(shown(id), "git push --force")
	page.Wait(`document.title.startsWith("(1) ")`)
	page.Click(approve)
	page.WaitText(row(id), "via desktop")
	page.Wait(`document.title === "Assent"`)
	if r := s.Request(id); r.Status != api.StatusApproved || r.DecidedBy.Person != s.Ana.Person || r.DecidedBy.Surface != "desktop" {
		t.Errorf("the request is %s, decided by %+v", r.Status, r.DecidedBy)
	}

	page.ExpectError("status of 401")
	page.Click(`[data-page="status"]`)
	page.Click("#sign-out")
	page.WaitText("#door", "assent login NAME")

	page.ExpectError("status of 403")
	page.Open(inbox.LoginLink(s.url(), code))
	page.WaitText("#door-problem", "has been used")
}

func TestPanel(t *testing.T) {
	s := newScene(t, gate.Config{}, func(s *scene) {
		s.extend = func(in *inbox.Inbox) {
			in.SetPanel(inbox.Panel{
				HTML:   `<p id="greeting"></p>`,
				Style:  `#greeting { text-transform: uppercase; }`,
				Script: `import { post } from "./gate.js"; greeting.textContent = await post("greet", { word: "hello" });`,
			})
			in.Handle("POST /greet", func(w http.ResponseWriter, r *http.Request, session approval.Token) error {
				_, err := w.Write([]byte(r.PostForm.Get("word") + " " + session.Person))
				return err
			})
		}
	})
	s.page(s.Ana).WaitText("#panel", "HELLO ANA")
}

// A browser gives its cookies to every port of a host, and an agent can listen on one.
func TestTheCookieThatAnotherPortGetsIsOfNoUse(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	id := s.ask("ls")
	cookies := make(chan []*http.Cookie, 1)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/inbox/private/page" {
			cookies <- r.Cookies()
		}
		_, _ = w.Write([]byte("<p>Another port</p>"))
	}))
	defer other.Close()
	page.Open(other.URL + "/inbox/private/page")
	got := <-cookies
	if len(got) != 1 {
		t.Fatalf("the other port got %d cookies, so this test shows nothing", len(got))
	}
	if stored := browsertest.Eval[int](page, "localStorage.length"); stored != 0 {
		t.Errorf("the other port can read %d stored values", stored)
	}
	thief := visitor{s: s, cookie: got[0]}
	thief.get("requests/"+id).want(http.StatusUnauthorized, "")
	thief.post("requests/"+id+"/decision", "decision=approve_once").want(http.StatusUnauthorized, "")
	s.wantStatus(id, api.StatusPending)
}

func TestBehindATLSProxyUnderAPath(t *testing.T) {
	proxy := httptest.NewUnstartedServer(nil)
	public := "https://" + proxy.Listener.Addr().String() + "/gate"
	s := newScene(t, gate.Config{}, func(s *scene) { s.config.PublicURL = public })
	proxy.Config.Handler = http.StripPrefix("/gate", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address}))
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0)
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	page := browser.NewPage(t)
	page.TrustTestCertificates()
	page.SignIn(inbox.LoginLink(public, s.code("ana")))
	page.Open(public + "/")
	page.WaitFor("#nothing")
	id := s.ask("ls")
	page.Click(approve)
	page.WaitText(row(id), "Approved")
}

func TestRemovingAPersonClosesTheirPage(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	page.ExpectError("status of 401")
	page.WaitFor(shown(s.ask("cat plans.txt")))
	s.Must(s.Keeper.RemovePerson(t.Context(), directory.Operator(), "ana"))
	page.WaitFor("#door")
	if html := browsertest.Eval[string](page, "document.body.innerHTML"); strings.Contains(html, "plans.txt") {
		t.Error("the request is still in the page")
	}
}
