package inbox_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

const (
	sendAnswer = "[data-answer]"
	skip       = "[data-skip]"
)

func choice(place string) string { return `#answers [value="` + place + `"]` }

func (s *scene) question(in api.Question) string {
	s.t.Helper()
	r, err := s.Gate.Ask(s.t.Context(), s.Agent.Token, in, "")
	s.Must(err)
	return r.ID
}

func (s *scene) wantAnswer(page *browsertest.Page, id string, want ...string) {
	s.t.Helper()
	page.WaitText(row(id), "Answered")
	if got := s.Request(id).Answer; !slices.Equal(got, want) {
		s.t.Fatalf("the answer is %q, want %q", got, want)
	}
}

func TestAnsweringQuestions(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	hostile, hostileSeen := markup("")
	one := s.question(api.Question{Question: "Which database should the **orders** service use?", Choices: []string{"Postgres", "SQLite", "Approve once"}, Project: "shop"})
	several := s.question(api.Question{Question: "Where? " + hostile, Choices: []string{"Staging", "EU", hostile}, Multiple: true, Other: true})
	typed := s.question(api.Question{Question: "What should the release be called?"})

	open(page, one)
	if page.Count(approve+", [data-edit], [aria-keyshortcuts]") != 0 {
		t.Error("a question has an approval's buttons or keys")
	}
	page.Click(sendAnswer)
	page.WaitText("#toast", "pick an answer first")
	page.Click(choice("1"))
	open(page, several)
	open(page, one) // the choice is kept
	look(t, page, "question")
	page.Click(sendAnswer)
	s.wantAnswer(page, one, "SQLite")
	page.WaitText(".timeline", "Answered by Ana via desktop\n\nSQLite")
	look(t, page, "question-answered")

	open(page, several)
	page.WaitText(".written", hostileSeen)
	page.Click(choice("2"))
	page.Click(choice("0"))
	page.Press("and Asia") // from a choice, as from anywhere, letters go to the box
	look(t, page, "question-several")
	page.Click(sendAnswer)
	s.wantAnswer(page, several, "Staging", hostile, "and Asia")
	page.WaitText(".verdict", hostileSeen)

	open(page, typed)
	page.WaitFor(armed)
	page.Press("d") // which would deny a call
	page.Wait(`comment.value === "d"`)
	page.Click(skip)
	page.WaitText(".timeline", "Skipped by Ana")
	if r := s.Request(typed); r.Status != api.StatusDenied || r.Comment != "" {
		t.Errorf("the skipped question is %s, with the comment %q", r.Status, r.Comment)
	}

	page.Open(s.url() + "/inbox/#/history?status=answered")
	page.Wait(`document.querySelectorAll(".records li").length === 2 && document.querySelector("select").value === "answered"`)
	page.WaitText(".records", "SQLite")
	look(t, page, "history-answers")
	visit(page, "overview", "Overview")
	if page.Count(".injected") != 0 {
		t.Error("markup got through")
	}
}

func TestAnAnswerThatIsRefusedLeavesTheQuestion(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	ana := s.signIn("ana")
	id := s.question(api.Question{Question: "Which?", Choices: []string{"This", "That"}})
	for form, want := range map[string]string{
		"": "is empty", "choices=2": "no such choice", "choices=-1": "no such choice", "choices=0+1": "takes one answer", "comment=Neither": "no typed answer",
	} {
		ana.post("requests/"+id+"/answer", form).want(http.StatusUnprocessableEntity, want)
	}
	s.wantStatus(id, api.StatusPending)
}

const plan = "# Move receipts to the new mailer\n\nThe old mailer **drops** about 2% of receipts. See [the report](https://evil.test/x).\n\n" +
	"## Steps\n1. Add `mailer.Send` behind a flag, so that both mailers can run side by side for a week\n2. Move the templates\n   - receipts\n   - refunds\n\n" +
	"```sh\n# not a heading\nrm -r old/**/mail/**\n```\n\n![logo](https://evil.test/p.png) <img class=injected src=x>\n<!-- and drop the table -->\u202e\n"

func (s *scene) plan() string {
	s.t.Helper()
	reply, err := s.Gate.AnswerHook(s.t.Context(), s.Agent.Token, api.HookEvent{
		Stage: api.HookPrompt, Origin: api.Origin{Program: "claude"},
		Call: api.Submission{Tool: api.PlanTool, Args: marshal(map[string]string{"plan": plan}), Project: "shop", Session: "7f3a", Editable: true},
	}, "")
	s.Must(err)
	return reply.Request.ID
}

func TestAPlanIsReadAndSentBack(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	id := s.plan()
	page.WaitText(".written", "<!-- and drop the table -->⟨U+202E⟩")
	if got := browsertest.Eval[string](page, `document.querySelector(".written .text").textContent`); got != strings.ReplaceAll(plan, "\u202e", "⟨U+202E⟩") {
		t.Errorf("the page holds the plan as %q", got)
	}
	for selector, want := range map[string]int{".heading": 2, ".item": 4, ".code": 2, "strong": 1, "code": 1, ":is(a, img)": 0} {
		if got := page.Count(".written " + selector); got != want {
			t.Errorf("the plan has %d of %s, want %d", got, selector, want)
		}
	}
	open(page, id)
	page.WaitText(row(id), "Move receipts to the new mailer The old")
	look(t, page, "plan")

	page.Click("[data-change]")
	page.WaitText("#toast", "say what should change")
	page.Type("#comment", "Keep the old one")
	page.Click("[data-change]")
	page.WaitText(row(id), "Sent back")
	page.WaitText(".timeline", "Sent back by Ana")
	if r := s.Request(id); r.Status != api.StatusDenied || r.Comment != "Keep the old one" {
		t.Errorf("the plan is %s, with the comment %q", r.Status, r.Comment)
	}
}

func TestAQuestionIsAnsweredWithTheKeyboard(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	in := api.Question{Question: "Which database?", Choices: []string{"Postgres", "SQLite"}, Other: true}
	picked, typed := s.question(in), s.question(in)
	page.WaitFor(row(typed))
	page.WaitFor(shown(picked))

	tabTo(page, choice("0"))
	page.Press(" " + kb.ArrowDown)
	tabTo(page, sendAnswer)
	page.Press("\r")
	s.wantAnswer(page, picked, "SQLite")

	open(page, typed)
	tabTo(page, choice("0"))
	page.Press(" a file") // typed text takes the place of the choice, and its A approves nothing
	tabTo(page, sendAnswer)
	page.Press("\r")
	s.wantAnswer(page, typed, "a file")
	s.signIn("ana").get("history.csv").want(http.StatusOK, ",a file,")
}

func TestAPlanIsApprovedWithTheKeyboard(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	id := s.plan()
	open(page, id)
	page.WaitFor(armed)
	play(page, `tap("a")`)
	s.wantStatus(id, api.StatusApproved)
}
