package inbox_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

func TestARequestOpenedWhileTheGateIsDownLoadsOnceItIsBack(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	page.ExpectError("net::ERR_")
	page.Resize(390, 800)
	id := s.ask("make")
	page.WaitFor(row(id))
	s.stop()
	page.WaitFor("#offline")

	page.Click(row(id) + " a")
	page.WaitText("#detail", "The gate did not answer")
	look(t, page, "opened-offline")
	page.Resize(390, 800)
	page.Click("[data-back]")
	page.Click(row(id) + " a")
	page.WaitText("#detail", "The gate did not answer")
	s.start()
	page.WaitText(shown(id), "make")
}

// hang lets a test keep the gate from seeing new HTTP requests, as if it were frozen.
type hang struct{ mu sync.RWMutex }

func (h *hang) install(s *scene) {
	s.wrap = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			h.mu.RLock()
			h.mu.RUnlock() //nolint:staticcheck // it only waits for the end of a hang
			next.ServeHTTP(w, r)
		})
	}
}

func (h *hang) begin(t *testing.T) (end func()) {
	h.mu.Lock()
	end = sync.OnceFunc(h.mu.Unlock)
	t.Cleanup(end)
	return end
}

// holdTimeouts keeps the page's long timers from running out by themselves. runOut fires them.
func holdTimeouts(page *browsertest.Page) (runOut func()) {
	browsertest.Eval[bool](page, `window.held = [], ((set) => {
		window.setTimeout = (run, delay) => delay >= 5000 && delay < 25000 ? void held.push(run) : set(run, delay);
	})(setTimeout), true`)
	return func() { browsertest.Eval[bool](page, `held.splice(0).forEach((run) => run()), true`) }
}

func TestASecondPressWhileTheGateHangsIsRefused(t *testing.T) {
	var frozen hang
	s := newScene(t, gate.Config{}, frozen.install)
	page := s.page(s.Ana)
	id := s.ask("make")
	page.WaitFor(armed)
	holdTimeouts(page)
	thaw := frozen.begin(t)

	page.Click(approve)
	page.WaitText(".choices", "Sending “Approve once”")
	browsertest.Eval[bool](page, `document.querySelector('`+deny+`').click(), true`)
	page.WaitText("#toast", "“Deny” was not sent")
	picture(page, "sending")
	thaw()
	page.WaitText(row(id), "Approved")
}

func TestAPressThatTheGateLeavesUnansweredIsGivenUp(t *testing.T) {
	var frozen hang
	s := newScene(t, gate.Config{}, frozen.install)
	page := s.page(s.Ana)
	id := s.ask("make")
	page.WaitFor(armed)
	runOut := holdTimeouts(page)
	thaw := frozen.begin(t)

	page.Click(approve)
	page.WaitText(".choices", "Sending")
	runOut()
	page.WaitText(".choices", "Nothing was sent")
	thaw()
	page.Click(deny)
	page.WaitText(row(id), "Denied")
}

func TestSignInSaysWhoseLinkItIsAndOutlastsAnOutage(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := browser.NewPage(t)
	page.ExpectError("net::ERR_")
	page.Open(inbox.LoginLink(s.url(), s.code("ben")))
	page.WaitFor("#sign-in:enabled")
	if got := page.Text("#sign-in"); got != "Sign in as Ben" {
		t.Errorf("the button says %q", got)
	}
	s.stop()
	page.Click("#sign-in")
	page.WaitText("#door-problem", "did not answer")
	look(t, page, "sign-in-failed")
	s.start()
	page.Click("#sign-in")
	page.WaitText("#me", "Ben")
}

func TestManyTabsShareOneConnection(t *testing.T) {
	s := newScene(t, gate.Config{})
	first := s.page(s.Ana)
	tabs := []*browsertest.Page{first}
	for range 6 {
		tab := first.NewTab()
		tab.Open(s.url() + "/inbox/")
		tab.WaitFor(`body[data-link="live"]`)
		tabs = append(tabs, tab)
	}
	id := s.ask("make")
	for _, tab := range tabs {
		tab.Wait(`document.title.startsWith("(1) ")`)
	}
	last := tabs[len(tabs)-1]
	last.Click(approve)
	first.WaitText(row(id), "Approved")

	// The newest tab holds the connection, and the others go on without it.
	browsertest.Eval[bool](first, `new MutationObserver(() => (window.wasCutOff = true)).observe(offline, {attributes: true}), true`)
	last.Open("about:blank")
	_, err := s.Gate.Claim(t.Context(), s.Agent.Token, id, s.Request(id).Args, "", 0)
	s.Must(err)
	for _, tab := range tabs[:len(tabs)-1] {
		tab.WaitText(row(id), "running")
	}
	if browsertest.Eval[bool](first, "window.wasCutOff === true") {
		t.Error("closing one tab cut another off")
	}
}

func TestEveryTabFollowsAChangeOfSession(t *testing.T) {
	s := newScene(t, gate.Config{})
	first := s.page(s.Ana)
	id := s.ask("cat plans.txt")
	first.Type("#comment", "for Ana alone")
	second := first.NewTab()
	second.Open(s.url() + "/inbox/#/status")
	second.Click("#sign-out")
	first.WaitText("#door", "assent login NAME")
	if strings.Contains(browsertest.Eval[string](first, "document.body.innerHTML"), "plans.txt") {
		t.Error("the request is still in the page")
	}

	second.SignIn(inbox.LoginLink(s.url(), s.code("ben")))
	first.WaitText("#me", "Ben")
	first.WaitFor(shown(id))
	if got := comment(first); got != "" {
		t.Errorf("Ben has the comment %q", got)
	}
}

func TestARequestWaitsForThePageThatARestartCutOff(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	page.ExpectError("net::ERR_")
	s.stop()
	s.Node.Leave(t.Context())
	s.Restart()
	id := s.ask("make")
	s.wantStatus(id, api.StatusPending)
	s.start()
	page.Click(approve)
	page.WaitText(row(id), "Approved")
}
