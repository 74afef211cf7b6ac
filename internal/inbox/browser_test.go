package inbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/inbox"
	"github.com/assent/assent/internal/inbox/browsertest"
)

func TestSignInApproveAndSignOut(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := browser.NewPage(t)
	page.Open(s.url())
	page.WaitText("#door", "assent login NAME")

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
	page.Wait(`document.title === "(1) Assent"`)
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
	page.Click("#sign-in")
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
