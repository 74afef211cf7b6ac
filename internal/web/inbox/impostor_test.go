package inbox_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

// impostor is another program at the gate's address. Once it has taken over, it gets all that the
// browser sends, and can answer by itself or relay to the gate.
type impostor struct {
	s *scene

	mu       sync.Mutex
	gate     http.Handler
	answer   http.HandlerFunc // nil until it takes over
	requests []caught
}

// caught is a request that the impostor got.
type caught struct {
	request *http.Request
	body    []byte
	dump    string
}

func (im *impostor) install(s *scene) {
	im.s = s
	s.wrap = func(next http.Handler) http.Handler {
		im.mu.Lock()
		defer im.mu.Unlock()
		im.gate = next
		return im
	}
}

func (im *impostor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	dump, _ := httputil.DumpRequest(r, true)
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	im.mu.Lock()
	answer := im.answer
	if answer != nil {
		im.requests = append(im.requests, caught{r.Clone(im.s.t.Context()), body, string(dump)})
	}
	im.mu.Unlock()
	if answer == nil {
		answer = im.relay
	}
	answer(w, r)
}

func (im *impostor) relay(w http.ResponseWriter, r *http.Request) {
	im.mu.Lock()
	next := im.gate
	im.mu.Unlock()
	next.ServeHTTP(w, r)
}

// answerWith takes over the address, or with nil gives it back.
func (im *impostor) answerWith(answer http.HandlerFunc) {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.answer = answer
}

func (im *impostor) caught() []caught {
	im.mu.Lock()
	defer im.mu.Unlock()
	return slices.Clone(im.requests)
}

// replay sends the gate all that was caught, and returns its answers.
func (im *impostor) replay() string {
	var answers strings.Builder
	for _, c := range im.caught() {
		c.request.Body = io.NopCloser(bytes.NewReader(c.body))
		reply := httptest.NewRecorder()
		im.relay(struct{ http.ResponseWriter }{reply}, c.request) // with no way to flush, so that a stream ends
		answers.WriteString(reply.Body.String())
	}
	return answers.String()
}

func (im *impostor) wantNoSecret(secret string) {
	im.s.t.Helper()
	if len(im.caught()) == 0 {
		im.s.t.Fatal("the impostor got no request, so this test shows nothing")
	}
	for _, c := range im.caught() {
		if strings.Contains(c.dump, secret) {
			im.s.t.Fatalf("the impostor was sent a secret:\n%s", c.dump)
		}
	}
}

// wantOnlyCalls fails if the browser has asked for a page, a script, a style or an image.
func (im *impostor) wantOnlyCalls() {
	im.s.t.Helper()
	for _, c := range im.caught() {
		if !strings.HasPrefix(c.request.URL.Path, "/inbox/private/") {
			im.s.t.Errorf("the browser asked the impostor for %s", c.request.URL)
		}
	}
}

func storedKey(page *browsertest.Page) string {
	return browsertest.Eval[string](page, `localStorage.getItem("assent.key:/inbox/") ?? ""`)
}

func TestAProgramThatTakesThePortGetsNothingAndChangesNothing(t *testing.T) {
	const planted = `<article data-id="x"><p id="planted">planted</p></article>`
	for name, answer := range map[string]http.HandlerFunc{
		"a page": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, planted) },
		"a stream": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, "data: {\"type\":\"request\",\"id\":\"x\",\"row\":%q}\n\ndata: {\"type\":\"ready\"}\n\n", planted)
		},
		"a refusal": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "planted", http.StatusUnauthorized) },
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/inbox/static/app.js", http.StatusTemporaryRedirect)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var im impostor
			s := newScene(t, gate.Config{}, im.install)
			page := s.page(s.Ana)
			page.ExpectError("net::ERR_")
			page.ExpectError("status of 401")
			first, second := s.ask("one"), s.ask("two")
			page.WaitFor(shown(first))
			page.WaitFor(row(second))
			key := storedKey(page)
			browsertest.Eval[bool](page, "window.sameDocument = true")

			im.answerWith(answer)
			s.stop()
			s.start()
			page.Open(s.url() + "/inbox/#/open/" + second)
			page.Wait(`/cannot be shown|planted/.test(document.body.innerText)`)
			im.wantNoSecret(key)
			page.WaitFor("#offline")
			if name != "a redirect" { // to a script, a redirect that it refuses is only a failed connection
				page.WaitText("#offline", "not the gate")
			}
			if strings.Contains(page.Text("body"), "planted") {
				t.Error("the page shows the impostor's words")
			}
			picture(page, "impostor with "+name)

			im.answerWith(nil)
			if answers := im.replay(); strings.Contains(answers, second) {
				t.Errorf("a replay can be read: %s", answers)
			}
			page.WaitFor(shown(second))
			page.Click(approve)
			page.WaitText(row(second), "Approved")
			if !browsertest.Eval[bool](page, "window.sameDocument === true") {
				t.Error("the page was loaded again")
			}
			im.wantOnlyCalls()
		})
	}
}

func TestASignInLinkIsOfNoUseToAProgramThatTakesThePort(t *testing.T) {
	var im impostor
	s := newScene(t, gate.Config{}, im.install)
	page := browser.NewPage(t)
	code := s.code("ana")
	page.Open(inbox.LoginLink(s.url(), code))
	page.WaitFor("#sign-in:enabled")
	im.answerWith(func(http.ResponseWriter, *http.Request) {})
	page.Click("#sign-in")
	page.Wait(`document.querySelector("#door-problem").checkVisibility() || door.hidden`)
	im.wantNoSecret(code)

	im.answerWith(nil)
	im.replay()
	page.Click("#sign-in")
	page.WaitText("#me", "Ana")
}

func TestAPanelIsFetchedWithThePage(t *testing.T) {
	var im impostor
	s := newScene(t, gate.Config{}, im.install, func(s *scene) {
		s.extend = func(in *inbox.Inbox) { in.SetPanel(inbox.Panel{Script: `panel.textContent = "started";`}) }
	})
	page := browser.NewPage(t)
	page.Open(inbox.LoginLink(s.url(), s.code("ana")))
	page.Wait(`performance.getEntriesByType("resource").some((entry) => entry.name.endsWith("/panel.js"))`)
	im.answerWith(im.relay)
	page.Click("#sign-in")
	page.WaitText("#panel", "started")
	im.wantOnlyCalls()
}

// A program can keep the browser's connections after it has given the port back, and relay them.
func TestAProgramThatRelaysCanNeitherReadNorRepeat(t *testing.T) {
	var im impostor
	s := newScene(t, gate.Config{}, im.install, withBot(chat.Status{Username: "shop_gate_bot"}))
	page := s.page(s.Ana)
	s.pause()
	var readPairingLink atomic.Bool
	im.answerWith(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		im.relay(reply, r)
		if strings.Contains(reply.Body.String(), "shop_gate_bot") {
			readPairingLink.Store(true)
		}
		_, _ = w.Write(reply.Body.Bytes())
	})
	visit(page, "status", "The gate is paused")
	page.Click("#pause")
	page.WaitText("#page", "The gate is running")
	page.Click(`[data-post="pair/telegram"]`)
	page.WaitFor(".pairing svg")
	im.wantNoSecret(storedKey(page))
	if readPairingLink.Load() {
		t.Error("the impostor can read the link that pairs a Telegram account")
	}

	s.pause()
	im.replay()
	if !s.Store.LastDirectory().Pause.On() {
		t.Error("a replay resumed the gate")
	}

	// Without the cookie the gate itself says "not signed in", and still nothing is loaded.
	browsertest.Eval[bool](page, "window.sameDocument = true")
	im.answerWith(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Cookie")
		im.relay(w, r)
	})
	page.Open(s.url() + "/inbox/#/grants")
	page.WaitText("#door", "assent login")
	if !browsertest.Eval[bool](page, "window.sameDocument === true") {
		t.Error("the page was loaded again")
	}
}

func TestAPressThatIsHeldBackCannotBeDeliveredLater(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*scene)
		want      api.Status
	}{
		"at once, to show that it was caught": {func(*scene) {}, api.StatusDenied},
		"too late":                            {func(s *scene) { s.Advance(directory.StampLife) }, api.StatusPending},
		"after a restart":                     {func(s *scene) { s.stop(); s.Restart(); s.start() }, api.StatusPending},
	} {
		t.Run(name, func(t *testing.T) {
			var im impostor
			s := newScene(t, gate.Config{}, im.install)
			page := s.page(s.Ana)
			page.ExpectError("net::ERR_")
			id := s.ask("make")
			page.Type("#comment", "no")
			browsertest.Eval[bool](page, `comment.value = "no".repeat(1000), true`) // so that its size gives the press away
			im.answerWith(func(w http.ResponseWriter, r *http.Request) {
				if r.ContentLength < 2000 {
					im.relay(w, r)
				}
			})
			page.Click(deny)
			page.WaitText(".choices", "may not have arrived")
			im.answerWith(nil)
			c.meanwhile(s)
			im.replay()
			s.wantStatus(id, c.want)
		})
	}
}

// A browser offers no cryptography to a page that came over plain HTTP from another machine.
func TestOverPlainHTTPBetweenMachines(t *testing.T) {
	s := newScene(t, gate.Config{}, func(s *scene) { s.config.PublicURL = "http://" + browsertest.RemoteHost })
	page := browser.NewPage(t)
	page.ExpectError("Cross-Origin-Opener-Policy header has been ignored")
	page.SignIn(inbox.LoginLink(strings.Replace(s.url(), "127.0.0.1", browsertest.RemoteHost, 1), s.code("ana")))
	if browsertest.Eval[bool](page, "isSecureContext") {
		t.Fatal("the page is a secure context, so this test shows nothing")
	}
	id := s.ask("make")
	page.Click(approve)
	page.WaitText(row(id), "Approved")
}

func (s *scene) pause() {
	s.t.Helper()
	_, err := s.Keeper.SetPaused(s.t.Context(), s.Ben.Who(), true)
	s.Must(err)
}

// Anyone can load a page, and so get a key. It opens no other page's calls.
func TestEachPageHasItsOwnKeyAndNoBackupHasTheSecret(t *testing.T) {
	s := newScene(t, gate.Config{})
	pageKey := func() string {
		shell := visitor{s: s}.send(http.MethodGet, "/inbox/", "").want(http.StatusOK, "data-key")
		return regexp.MustCompile(`data-key="[^"]+"`).FindString(shell.body)
	}
	first, second := pageKey(), pageKey()
	if first == second {
		t.Errorf("two pages have %s", first)
	}
	visitor{s: s}.post("sealed", "not sealed at all, though long enough to be").want(http.StatusBadRequest, "did not serve that page")

	before, err := s.Keeper.PageSecret(t.Context())
	s.Must(err)
	s.Must(gate.EndOpenWork(t.Context(), s.Store, "restored"))
	after, err := s.Keeper.PageSecret(t.Context())
	s.Must(err)
	if before == after {
		t.Error("a copy of the database keeps the secret")
	}
}
