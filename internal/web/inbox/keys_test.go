package inbox_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

// play runs a script in one go, so that a busy machine cannot put a pause between its keys. It
// returns once any A or D of the script has had its turn, and any press has been answered.
func play(page *browsertest.Page, script string) {
	browsertest.Eval[bool](page, `(async () => {
		const { timeToSee } = await import("./static/view.js");
		const send = (type, key, more) =>
			document.activeElement.dispatchEvent(new KeyboardEvent(type, {key, bubbles: true, cancelable: true, ...more}));
		const down = (key, more) => send("keydown", key, more);
		const tap = (key, more) => { down(key, more); send("keyup", key, more); };
		`+script+`;
		await new Promise((done) => setTimeout(done, timeToSee));
		return true;
	})()`)
	page.Wait(`!document.querySelector("#progress").textContent.startsWith("Sending")`)
}

func TestKeysThatMustNotApprove(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	for _, c := range []struct {
		name, script string
		want         api.Status
	}{
		{"a lone A, to show that these keys count", `tap("a")`, api.StatusApproved},
		{"a capital A", `down("Shift"); down("A", {shiftKey: true}); send("keyup", "Shift"); send("keyup", "a")`, api.StatusApproved},
		{"a second letter typed with AltGr", `tap("a"); tap("ż", {ctrlKey: true, altKey: true})`, api.StatusPending},
		{"a second letter typed with Option", `tap("a"); tap("ç", {altKey: true})`, api.StatusPending},
		{"a first letter typed with AltGr", `tap("ż", {ctrlKey: true, altKey: true}); tap("a")`, api.StatusPending},
		{"a line that is only an A", `tap("a"); tap("Enter")`, api.StatusPending},
		{"an accent and then its letter", `tap("Dead"); tap("a")`, api.StatusPending},
		{"a key that is held and does not repeat", `down("a")`, api.StatusPending},
		{"Esc that only ends a composition", `comment.focus(); tap("Escape", {isComposing: true}); tap("a")`, api.StatusPending},
		{"a window that comes forward meanwhile", `tap("a"); dispatchEvent(new Event("focus"))`, api.StatusPending},
	} {
		id := s.ask("echo " + c.name)
		open(page, id)
		page.WaitFor(armed)
		play(page, c.script)
		if got := s.Request(id).Status; got != c.want {
			t.Errorf("%s: the request is %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAWaitingKeyIsNotSentBehindAnotherPress(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	open(page, s.ask("make"))
	page.WaitFor(armed)
	browsertest.Eval[bool](page, `(async () => {
		const { timeToSee } = await import("./static/view.js");
		window.fetch = () => new Promise(() => {}); // the gate hangs
		for (const type of ["keydown", "keyup"]) detail.dispatchEvent(new KeyboardEvent(type, {key: "a", bubbles: true}));
		document.querySelector('`+deny+`').click();
		await new Promise((done) => setTimeout(done, timeToSee));
		return true;
	})()`)
	if got := page.Text("#progress"); got != "Sending “Deny”…" {
		t.Errorf("the request says %q", got)
	}
}
