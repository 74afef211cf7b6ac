package inbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

const (
	startEdit   = `[data-part="choices"] [data-edit]`
	reviewEdit  = `[data-edit="review"]`
	keepEditing = `[data-for-step="review"] [data-edit="form"]`
	approveEdit = "[data-approve-edit]"
)

func (s *scene) editable(tool, args string) string {
	s.t.Helper()
	return s.Submit(s.Agent, api.Submission{Tool: tool, Args: []byte(args), Project: "shop", Editable: true}).ID
}

// retype replaces the text of the form's box at a place.
func retype(page *browsertest.Page, place int, text string) {
	page.Click(fmt.Sprint("#field-", place))
	browsertest.Eval[bool](page, fmt.Sprintf(`document.activeElement.select(), document.execCommand("insertText", false, %s)`, marshal(text)))
}

func TestEditThenApprove(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	hostile, hostileSeen := markup("</textarea>")
	id := s.editable("refund", fmt.Sprintf(`{"amount":900,"note":"\nOne\r\n\ttwo\u200b\r\n","api_key":"k3v7q2m5x4c6b7na",%s:%[1]s}`, marshal(hostile)))
	open(page, id)
	page.Click(startEdit)
	page.WaitText("#edit-form", "It holds a masked secret")
	if got := browsertest.Eval[string](page, `document.querySelector("#field-3").value`); got != hostileSeen || page.Count("#field-2, .injected") != 0 {
		t.Errorf("the hostile box holds %q, or markup got through, or the secret has a box", got)
	}
	retype(page, 0, "ninety")
	page.Click(reviewEdit)
	page.WaitText("#progress", "write its new value as JSON")
	look(t, page, "edit-form")

	retype(page, 0, `"90"`)
	page.Click(reviewEdit)
	page.Click(approveEdit)
	page.WaitText("#progress", "is a number, and its new value is a text")
	s.wantStatus(id, api.StatusPending)
	page.Click(keepEditing)
	page.Wait(`document.querySelector("#field-0")?.value === '"90"'`)

	retype(page, 0, "90")
	page.Click(reviewEdit)
	page.WaitText("#edit-review", "-amount: 900\n\n+amount: 90\n")
	look(t, page, "edit-review")
	page.Click(approveEdit)
	page.WaitText(".timeline", "amount: 900 → 90")
	if r := s.Request(id); r.Status != api.StatusApproved || r.Edit.Fields != `{"amount":90}` {
		t.Errorf("the request is %s, with the edit %s", r.Status, r.Edit.Fields)
	}
	page.WaitText("#arguments", "-amount: 900\n\n+amount: 90")
	look(t, page, "edited")
	visit(page, "history", "The agent asked for amount: 900,")
	page.WaitText(".records .headline", "amount: 90,")
	look(t, page, "history-edited")
	visit(page, "overview", "no guide to a rule")
}

func TestTheRulesJudgeAnEdit(t *testing.T) {
	s := newScene(t, gate.Config{})
	s.SetRules(policy.Options{},
		policy.Rule{Name: "no-wipe", Command: []string{"rm *"}, Effect: policy.Deny},
		policy.Rule{Name: "force-push", Command: []string{"git push --force*"}, Effect: policy.Ask, Approvers: []string{"Ben"}})
	page := s.page(s.Ana)
	id := s.editable("Bash", `{"command":"git push"}`)
	open(page, id)
	page.Click(startEdit)
	retype(page, 0, "rm -r data")
	page.Click(reviewEdit)
	page.Click(approveEdit)
	page.WaitText("#progress", "no-wipe")
	look(t, page, "edit-denied")

	page.Click(keepEditing)
	retype(page, 0, "git push --force")
	page.Click(reviewEdit)
	page.Click(approveEdit)
	page.WaitText("#toast", "not yet approved: the edited call needs Ben")
	page.WaitText(".choices", "Only Ben can decide")
	look(t, page, "edit-needs-another")
	s.wantStatus(id, api.StatusPending)
}

func TestAPressForTheOldCallDoesNotApproveAnEditedOne(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	id := s.editable("Bash", `{"command":"make test"}`)
	open(page, id)
	page.Click(startEdit)
	retype(page, 0, "make lint")
	_, err := s.Gate.Edit(t.Context(), gate.Attempt{RequestID: id, Who: s.Ben.Who()}, api.Edit{Edit: []byte(`{"command":"make deploy"}`)})
	s.Must(err)
	page.WaitText("#edited-meanwhile", "Ben edited this call")
	page.WaitText("#arguments .command", "make deploy")
	page.WaitText(".unsent", "make lint")

	page.WaitFor(deny + armed) // the usual wait is over
	page.Press("\x1ba")
	page.WaitText("#toast", "the call was edited")
	look(t, page, "edited-meanwhile")
	s.signIn("ana").post("requests/"+id+"/decision", "decision=approve_once&revision=0").want(http.StatusConflict, "Ben has edited")
	s.wantStatus(id, api.StatusPending)

	page.Click("[data-read-again]")
	page.Click(approve)
	page.WaitText(row(id), "Approved")
}

func TestWhatAFormSends(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	ana := s.signIn("ana")
	long := strings.Repeat("same\n", 50)
	for name, c := range map[string]struct{ args, typed, review, edit string }{
		"line endings and invisible characters stay": {
			args: `{"text":"a\r\n\tb\u200b⟨CR⟩\r\n"}`, typed: "A⟨CR⟩\n\tb⟨U+200B⟩⟨U+27E8⟩CR⟩⟨CR⟩\n",
			review: "A⟨CR⟩", edit: "{\"text\":\"A\\r\\n\\tb\u200b⟨CR⟩\\r\\n\"}",
		},
		"a list":        {args: `{"to":["a"]}`, typed: "[\n  \"b\"\n] ", review: "&#34;b&#34;", edit: `{"to":["b"]}`},
		"a curly quote": {args: `{"text":"x"}`, typed: "“x”", review: "You typed a curly quote", edit: `{"text":"“x”"}`},
		"a long text": {
			args: `{"text":` + string(marshal(long)) + `}`, typed: long + "end",
			review: "44 unchanged lines", edit: `{"text":` + string(marshal(long+"end")) + `}`,
		},
	} {
		id := s.editable("save", c.args)
		form := url.Values{"field-0": {c.typed}}.Encode()
		ana.post("requests/"+id+"/edit/review", form).want(http.StatusOK, c.review)
		ana.post("requests/"+id+"/edit/approve", form).want(http.StatusOK, "")
		if got := s.Request(id).Edit.Fields; got != c.edit {
			t.Errorf("%s: the edit is %s, want %s", name, got, c.edit)
		}
	}

	id := s.editable("save", `{"text":"a\r\n","password":"k3v7q2m5x4c6b7na","to":["a"]}`)
	for form, want := range map[string]string{
		"field-0=" + url.QueryEscape("a⟨CR⟩\n"): "Nothing has been changed",
		"field-1=guess": "masked secret",
		"field-2=" + url.QueryEscape("[“b”]"): "curly quote",
	} {
		ana.post("requests/"+id+"/edit/approve", form).want(http.StatusUnprocessableEntity, want)
	}
	s.wantStatus(id, api.StatusPending)

	if fixed := ana.get("requests/" + s.ask("ls")); strings.Contains(fixed.body, "data-edit") {
		t.Error("an edit is offered to a caller that cannot run one")
	}
}

func TestAnEditIsMadeWithTheKeyboard(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	id := s.editable("Bash", `{"command":"git push"}`)
	open(page, id)
	tabTo(page, startEdit)
	page.Press("\r")
	page.WaitFor("#field-0:focus")
	page.Press(kb.End + " --dry-run\x1b")
	page.WaitFor(reviewEdit + `[aria-disabled="false"]`)
	play(page, `tap("a")`) // the agent's own call is out of sight
	s.wantStatus(id, api.StatusPending)

	tabTo(page, reviewEdit)
	page.Press("\r")
	page.WaitText("#edit-review", "+git push --dry-run")
	tabTo(page, approveEdit)
	page.Press("\r")
	page.WaitText(row(id), "Approved")

	ana := s.signIn("ana")
	ana.get("history.csv").want(http.StatusOK, `""git push --dry-run""}`).want(http.StatusOK, `,Ana,"{""command"":""git push""}"`)
	ana.get("history.jsonl").want(http.StatusOK, `"args":{"command":"git push --dry-run"}`).
		want(http.StatusOK, `"original_args":{"command":"git push"}`)
}

func TestAnEditOfAnOlderRevisionIsRefused(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	id := s.editable("refund", `{"amount":900,"order":"A1"}`)
	_, err := s.Gate.Edit(t.Context(), gate.Attempt{RequestID: id, Who: s.Ben.Who()}, api.Edit{Edit: []byte(`{"order":"B2"}`)})
	s.Must(err)
	ana := s.signIn("ana")
	for _, route := range []string{"edit/review", "edit/approve", "decision"} {
		for _, revision := range []string{"", "0", "2", "x"} {
			ana.post("requests/"+id+"/"+route, "decision=approve_once&field-0=90&revision="+revision).want(http.StatusConflict, "")
		}
	}
	s.wantStatus(id, api.StatusPending)
}

func TestAnEditedProposalsNewFactsAreReadBeforeItIsConfirmed(t *testing.T) {
	s := newScene(t, gate.Config{Actions: board.Actions()})
	page := s.page(s.Ana)
	s.Decide(s.Ana, s.propose("create_task", `{"title":"Fix"}`), api.ApproveOnce)
	id := s.propose("set_task_lifecycle", `{"id":"SHOP-1","lifecycle":"ready"}`)
	open(page, id)
	page.Click(startEdit)
	retype(page, 1, "cancelled")
	page.Click(reviewEdit)
	page.Click(approveEdit)
	page.WaitText("#toast", "Read what the gate has looked up for it, then confirm it")
	page.WaitText(".reading dl", "cancelled")
	s.wantStatus(id, api.StatusPending)
	page.Click(`[data-decision="approve_once"]`)
	page.WaitText(".result", "Moved SHOP-1")
}
