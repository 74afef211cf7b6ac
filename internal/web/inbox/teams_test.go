package inbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/web/inbox/browsertest"
	"github.com/assent/assent/internal/web/inbox/inboxtest"
	"github.com/assent/assent/test/check"
)

func (s *scene) askIn(project, command string) string {
	s.t.Helper()
	call := gatetest.Shell(command)
	call.Project = project
	return s.Submit(s.Agent, call).ID
}

func waitUntilGone(page *browsertest.Page, text string) {
	page.Wait(fmt.Sprintf("!document.documentElement.innerHTML.includes(%q)", text))
}

func TestAnOpenInboxFollowsItsPersonsProjects(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.SetRules(policy.Options{}, policy.Rule{
		Name: "refunds", Command: []string{"refund*"}, Effect: policy.Ask, Approvers: []string{"Ana"},
		EscalateAfter: time.Minute, EscalateTo: []string{"Ben"},
	})
	limitBen := func(projects ...string) { s.Change("Ben", directory.PersonChange{Projects: projects}) }
	salary, ended, ticket := s.askIn("finance", "pay salary"), s.askIn("finance", "raise salary"), s.askIn("support", "close ticket")
	page := s.page(s.Ben)
	page.WaitFor(shown(salary))
	s.Decide(s.Ana, ended, api.Deny)
	page.WaitText(row(ended), "Denied")
	s.codingSession("Ben", "claude", "finance", "salary").notify("done")
	page.WaitText("#news", "finance")

	limitBen("support")
	waitUntilGone(page, "salary")
	waitUntilGone(page, "finance")
	page.WaitText("#count", "1")
	page.WaitFor(row(ticket))

	limitBen("support", "finance")
	page.WaitText(row(salary), "pay salary")
	visit(page, "history", "raise salary")
	limitBen("support")
	waitUntilGone(page, "salary")
	page.WaitText("#page", "close ticket")

	// It is the same if the page was cut off at the time.
	limitBen("support", "finance")
	page.WaitText("#page", "raise salary")
	page.ExpectError("net::ERR_")
	s.stop()
	limitBen("support")
	s.start()
	waitUntilGone(page, "salary")

	page.Click(`[data-page="inbox"]`)
	refund := s.askIn("support", "refund 10")
	open(page, refund)
	page.WaitText(row(refund), "Waiting for others")
	s.Advance(time.Minute)
	page.WaitFor(row(refund) + "[data-mine]")
	page.WaitFor(approve)

	s.Change("Ben", directory.PersonChange{Role: api.RoleAuditor})
	page.WaitText(".choices", "you are an auditor")
	page.WaitText("#count", "0")
	check.Equal(t, page.Count("[data-decision]"), 0)
}

func TestALimitedPersonIsShownNoOtherProjectsChatsPeopleOrAgents(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true, Chats: gatetest.Telegram}, withBot(chat.Status{Username: "gate_bot", Problem: "cannot write in hidden-chat"}))
	s.EnrolAs("Sam", 333, api.RoleApprover, "support")
	s.EnrolAs("hidden-person", 444, api.RoleApprover, "hidden-project")
	s.Change("Ben", directory.PersonChange{Groups: []string{"hidden-group"}, Projects: []string{"support", "hidden-project"}})
	s.Token(approval.Token{Agent: "hidden-agent"})
	s.Bind(-4001, "support", "hidden-project")
	s.Bind(-987654, "support")
	mine := s.askIn("support", "ls")
	s.Bind(-987654, "hidden-project") // which has a card of Sam's request
	sam := inboxtest.SignIn(t, s.Keeper, s.url(), "Sam")
	feed := sam.Live()
	seen := feed.Until(inboxtest.Ready)

	theirs := s.askIn("hidden-project", "hidden-command")
	_, err := s.Keeper.SetPaused(t.Context(), s.Ana.Who(), true, "hidden-project")
	s.Must(err)
	seen += feed.Until(s.askIn("support", "pwd"))
	for _, path := range []string{"status", "history", "requests/" + mine} {
		seen += sam.Get(path).Body
	}
	check.Contains(t, seen, "another chat", "Gets support", "has a problem with Telegram", `<option value="bot">`)
	for _, hidden := range []string{"hidden-", "987654", theirs} {
		if at := strings.Index(seen, hidden); at >= 0 {
			t.Errorf("Sam is shown: %.200s", seen[at:])
		}
	}
	check.Contains(t, inboxtest.SignIn(t, s.Keeper, s.url(), "Ana").Get("status").Body,
		"hidden-chat", "hidden-person", "hidden-group", "Chat "+telegram.Place(-987654, 0).ID)
}

func TestAnotherProjectsRequestIsAsOneThatDoesNotExist(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.EnrolAs("Sam", 0, api.RoleApprover, "support")
	sam, theirs := s.signIn("Sam"), s.askIn("finance", "ls")
	const form = "decision=approve_once&comment=yes&revision=0&part=1"
	for _, route := range []string{
		"GET ", "GET /row", "GET /arguments", "GET /document", "GET /edit", "POST /decision", "POST /answer", "POST /edit/review", "POST /edit/approve",
	} {
		method, path, _ := strings.Cut(route, " ")
		missing := sam.send(method, "/inbox/private/requests/k3v7q2m5x4c6b7na"+path+"?"+form, form).want(http.StatusNotFound, "no request")
		check.Equal(t, sam.send(method, "/inbox/private/requests/"+theirs+path+"?"+form, form).want(http.StatusNotFound, "").body, missing.body)
	}
	s.wantStatus(theirs, api.StatusPending)
}

func TestALimitedPersonPausesTheirProjects(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	page := s.page(s.EnrolAs("Sam", 0, api.RoleApprover, "r&d returns", "support"))
	ana, ticket := s.signIn("Ana"), s.askIn("support", "close ticket")
	visit(page, "status", "You are an approver for r&d returns, support")
	page.WaitText("#pause", "Pause my projects")
	look(t, page, "limited-status")
	page.Click("#pause")
	page.WaitText("#paused", "Paused: 2 projects")
	s.wantStatus(s.askIn("finance", "ls"), api.StatusPending)
	page.WaitFor("#paused-projects")
	look(t, page, "limited-paused")
	page.Click(`[aria-label="Resume r&d returns"]`)
	page.WaitText("#paused", "Paused: support")
	page.Click(`[data-page="inbox"]`)
	open(page, ticket)
	wantAll(page, "#detail", "Sam paused this project, so nothing can be approved", "Project paused by Sam")
	check.Equal(t, page.Count(approve), 0)
	look(t, page, "limited-paused-request")

	ana.post("resume", "").want(http.StatusConflict, "running already")
	ana.post("pause", "").want(http.StatusOK, "")
	page.WaitText(".choices", "no limit on their projects to resume it: Ana or Ben")
	visit(page, "status", "to resume it: Ana or Ben")
	check.Equal(t, page.Count(`[data-post="resume"]`), 0)
	look(t, page, "limited-gate-paused")
	s.signIn("Sam").post("resume", "").want(http.StatusForbidden, "no limit")

	ana.post("resume", "").want(http.StatusOK, "")
	ana.get("status").want(http.StatusOK, `name="project" value="support"`)
	ana.post("resume", "project=support").want(http.StatusOK, "")
	page.Wait("paused.hidden")
	ana.get("requests/"+ticket).want(http.StatusOK, "Project resumed").want(http.StatusOK, "Gate resumed")
}

func TestAnAuditorReadsAndHasNothingToPress(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true, Actions: board.Actions()})
	s.Decide(s.Ana, s.propose("create_task", `{"title":"Rotate the keys","why":"They are old."}`), api.ApproveOnce)
	s.Decide(s.Ana, s.askIn("shop", "make test"), api.ApproveAlways)
	claude := s.codingSession("Ana", "claude", "shop", "main")
	claude.send(api.HookTurnStart, "")
	stopped := claude.ask("rm -rf dist")
	_, err := s.Gate.Decide(t.Context(), gate.Ballot{RequestID: stopped, Decision: api.Deny, Stop: true, Who: s.Ana.Who()})
	s.Must(err)
	s.codingSession("Ben", "codex", "shop", "main").send(api.HookTurnStart, "")
	_, err = s.Keeper.SetPaused(t.Context(), s.Ana.Who(), true, "warehouse")
	s.Must(err)
	call := s.editable("Bash", `{"command":"psql -c 'drop table orders'"}`)
	question := s.question(api.Question{Question: "Which region?", Choices: []string{"North", "South"}})

	page := s.page(s.EnrolAs("Aud", 0, api.RoleAuditor))
	for _, place := range []struct {
		name, address, text string
		told                int
	}{
		{"request", "open/" + call, "can decide this request", 1}, {"question", "open/" + question, "can answer", 1},
		{"stopped", "request/" + stopped, "The rest of this session", 0},
		{"agents", "agents", "Live sessions", 1}, {"grants", "grants", "make test", 1}, {"tasks", "tasks", "Rotate the keys", 1},
		{"status", "status", "Stopped by Ana", 1}, {"audit", "audit", "Project paused by Ana", 0},
	} {
		page.Open(s.url() + "/inbox/#/" + place.address)
		page.WaitText("#app main", place.text)
		check.Equal(t, page.Count("[data-post], [data-decision], [data-answer], [data-part] [data-edit], #answers:enabled, [href^='#/admin']"), 0)
		if told := strings.Count(page.Text("#app main"), "are an auditor"); told != place.told {
			t.Errorf("%s says why %d times, want %d", place.name, told, place.told)
		}
		look(t, page, "auditor-"+place.name)
	}
	page.WaitFor(`[data-page="audit"][aria-current]`)
}

func TestTheAuditComesInPagesAndWithinALimit(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.EnrolAs("Aud", 0, api.RoleAuditor, "shop")
	oldest := s.askIn("shop", "ls")
	s.askIn("finance", "ls")
	for range 50 {
		for _, paused := range []bool{true, false} {
			_, err := s.Keeper.SetPaused(t.Context(), s.Ana.Who(), paused, "shop")
			s.Must(err)
		}
	}
	aud := s.signIn("Aud")
	newest := aud.get("audit").want(http.StatusOK, "Older").body
	check.Equal(t, strings.Count(newest, "<li>"), 100)
	check.Equal(t, strings.Index(newest, "Project resumed") < strings.Index(newest, "Project paused"), true)
	_, link, _ := strings.Cut(newest, `rel="next" href="#/`)
	link, _, _ = strings.Cut(link, `"`)
	check.Equal(t, strings.Count(aud.get(link).want(http.StatusOK, oldest).body, "<li>"), 1)
	s.signIn("Ben").get("audit").want(http.StatusForbidden, "auditors and admins")
}
