package inbox_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

// codingSession sends the events of one session of a coding agent.
type codingSession struct {
	s     *scene
	agent gatetest.Credential
	event api.HookEvent
}

func (s *scene) codingSession(owner, program, project, branch string) codingSession {
	return codingSession{s: s, agent: s.Token(approval.Token{Agent: "laptop", Owner: owner}), event: api.HookEvent{
		Origin: api.Origin{Program: program, Branch: branch}, Call: api.Submission{Project: project, Session: program + "-" + longSession},
	}}
}

func (c codingSession) send(stage api.HookStage, text string) api.HookReply {
	c.s.t.Helper()
	c.event.Stage, c.event.Text = stage, text
	reply, err := c.s.Gate.AnswerHook(c.s.t.Context(), c.agent.Token, c.event, "")
	c.s.Must(err)
	return reply
}

func (c codingSession) ask(command string) string {
	c.s.t.Helper()
	call := gatetest.Shell(command)
	call.Project, call.Session = c.event.Call.Project, c.event.Call.Session
	return c.s.Submit(c.agent, call).ID
}

func (c codingSession) notify(text string) {
	c.s.t.Helper()
	_, err := c.s.Gate.Notify(c.s.t.Context(), c.agent.Token, api.Notice{Text: text, Project: c.event.Call.Project}, "")
	c.s.Must(err)
}

func TestLiveSessionsAreListedAndStopped(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	page := s.page(s.Ana)
	visit(page, "agents", "Live sessions")
	const first, second = "#sessions li:nth-child(1)", "#sessions li:nth-child(2)"

	claude := s.codingSession("Ana", "claude", "shop", "fix/cart")
	claude.send(api.HookTurnStart, "") // which the audit does not record
	wantAll(page, first, "Claude Code in shop (fix/cart)", "Working", "for Ana")
	s.Advance(time.Second)
	codex := s.codingSession("Ben", "codex", "warehouse", "main")
	codex.send(api.HookFailure, "Ben's own trouble")
	wantAll(page, second, "Codex in warehouse (main)", "Failed", "for Ben")
	push := claude.ask("git push")
	page.WaitText(first, "Asking")
	if text := page.Text("body"); strings.Contains(text, "own trouble") || page.Text("#unread") != "" {
		t.Errorf("Ana is shown Ben's notice:\n%s", text)
	}

	tabTo(page, first+" button")
	page.Press("\r")
	page.WaitText(first, "Stopped")
	s.wantStatus(push, api.StatusDenied)
	s.wantStatus(claude.ask("make"), api.StatusDenied)
	s.wantStatus(codex.ask("make"), api.StatusPending)
	page.WaitText(second, "Asking")
	look(t, page, "agents-stopped")

	page.WaitText(first+` button:focus:not([aria-disabled])`, "Let it go on")
	page.Press("\r")
	page.WaitText(first, "Working")
	claude.send(api.HookEnd, "")
	page.WaitText(first, "Codex")
	s.signIn("ana").post("agents/gone/stop", "").want(http.StatusNotFound, "no live session")
}

func TestSomeoneWithOnlyTheInboxLearnsThatAnAgentHasFinished(t *testing.T) {
	s := newScene(t, gate.Config{})
	claude := s.codingSession("Ana", "claude", "shop", "fix/cart")
	claude.notify("The migration is half done.")
	page := s.page(s.Ana)
	page.WaitText("#news", "laptop in shop has sent you a notice")
	browsertest.Eval[bool](page, `(window.told = [], document.hasFocus = () => false, localStorage["assent.notify"] = "on",
		window.Notification = class { static permission = "granted"; constructor(_, { body }) { told.push(body); } }, true)`)

	claude.send(api.HookTurnStart, "")
	s.Advance(5 * time.Minute)
	claude.send(api.HookTurnEnd, "The cart's total is fixed.\n"+strings.Repeat("- One more test passes.\n", 10)+"Shall I open a pull request?")
	const title = "Claude Code in shop (fix/cart) has finished"
	page.WaitText("#news", title+", and 1 more")
	page.Wait(`document.title === "(2) ` + title + ` · Assent" && unread.textContent === "2"`)
	if told := browsertest.Eval[[]string](page, "told"); !slices.Equal(told, []string{title}) {
		t.Errorf("the notifications said %q", told)
	}
	look(t, page, "news")

	page.Resize(390, 700) // where the notices are below the first screen
	page.Click("#news")
	wantAll(page, "#notices li", "New", "Finished", "The cart's total is fixed.")
	page.Wait(`document.title === "Assent" && unread.textContent === "" && page.scrollTop > 0`)
	picture(page, "notices-390")
	page.Resize(1280, 800)
	s.codingSession("Ana", "gemini", "docs", "main").send(api.HookWaiting, "Trust this folder?")
	wantAll(page, "#notices li", "Gemini CLI", "New", "Waiting at its prompt", "Trust this folder?")
	look(t, page, "agents")
	page.Click("#notices summary")
	s.codingSession("Ana", "codex", "shop", "main").send(api.HookFailure, "Rate limit reached")
	wantAll(page, "#notices li", "Failed", "Rate limit reached")
	page.WaitText("#notices details", "Shall I open a pull request?") // it has stayed unfolded

	page.Wait(`document.title === "Assent"`)
	page.Open(s.url() + "/inbox/")
	page.WaitFor("#nothing")
	if news := page.Text("#news"); news != "" {
		t.Errorf("after a reload, %q is unread again", news)
	}
	visit(page, "agents", "half done")
	if page.Count("#notices .fresh") != 0 {
		t.Error("a notice is new on a second visit")
	}
}

func TestAFinishedAgentWaitsForSomeoneWhoIsAway(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	claude := s.codingSession("Ana", "claude", "shop", "fix/cart")
	visit(page, "agents", "You have not said where you are")
	page.Click("#say-away")
	page.WaitText("#presence h2", "You are away")
	page.WaitFor("#away")
	look(t, page, "agents-away")
	for _, width := range []int64{320, 720} {
		page.Resize(width, 800)
		page.Wait(`[bar, bar.querySelector("nav"), page].every((e) => e.scrollWidth <= e.clientWidth)`)
	}
	page.Resize(1280, 800)

	id := claude.send(api.HookTurnEnd, "The tests **pass**. Shall I push?").Request.ID
	page.Click(`[data-page="inbox"]`)
	open(page, id)
	wantAll(page, shown(id), "Claude Code in shop (fix/cart) has finished", "Shall I push?", "becomes its next instruction")
	page.Press("add a changelog")
	look(t, page, "finished")
	tabTo(page, sendAnswer)
	page.Press("\r")
	s.wantAnswer(page, id, "add a changelog")

	id = claude.send(api.HookTurnEnd, "Done.").Request.ID
	page.Click("#away")
	page.Click("#say-here")
	page.WaitText("#presence h2", "You are at the keyboard")
	page.Wait("away.hidden")
	s.wantStatus(id, api.StatusCancelled)
}

func TestAFinishedAgentsLastMessageIsForItsOwnerAlone(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.Must(s.Keeper.SetHere(t.Context(), s.Ana.Who(), false))
	id := s.codingSession("Ana", "claude", "shop", "main").send(api.HookTurnEnd, "Between ourselves").Request.ID
	later := s.ask("ls")
	page := s.page(s.Ben)
	page.WaitFor(row(later))
	if page.Count(row(id)) != 0 {
		t.Error("Ben's inbox lists it")
	}

	ana, ben := s.signIn("ana"), s.signIn("ben")
	ana.get("requests/"+id).want(http.StatusOK, "Between ourselves")
	for _, part := range []string{"", "/row", "/arguments?part=1", "/document", "/edit"} {
		ben.get("requests/"+id+part).want(http.StatusNotFound, "")
	}
	ben.post("requests/"+id+"/answer", "comment=Stop").want(http.StatusNotFound, "")
	ana.post("requests/"+id+"/answer", "comment=Between+ourselves+too").want(http.StatusOK, "")
	for _, path := range []string{"history", "history.csv", "history.jsonl", "overview", "agents"} {
		if strings.Contains(ben.get(path).want(http.StatusOK, "").body, "ourselves") {
			t.Errorf("Ben reads it in %s", path)
		}
	}
}

func TestTextOnTheAgentsPageStaysText(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	branch, branchSeen := markup("")
	text, textSeen := markup("</blockquote></q>" + strings.Repeat("W", 200))
	hostile := s.codingSession("Ana", "<i class=injected>", `"><i class=injected>`, branch)
	hostile.notify(text + "\n" + text)
	hostile.send(api.HookFailure, text+" with password=k3v7q2m5x4c6b7na")
	page.WaitText("#news", "<i class=injected>")
	look(t, page, "markup-news")

	page.Click("#news")
	page.WaitText("#sessions", branchSeen[2:20])
	page.WaitText("#notices blockquote", textSeen)
	page.Click("#notices summary")
	page.WaitText("#notices details", textSeen+"\n"+textSeen)
	all := browsertest.Eval[string](page, "document.documentElement.textContent")
	if page.Count(".injected") != 0 || strings.Contains(all, "\u202e") || strings.Contains(all, "k3v7q2m5x4c6b7na") {
		t.Error("markup, a direction mark or a secret got through")
	}
	look(t, page, "markup-agents")

	page.Click("#sessions button")
	page.WaitText("#sessions button", "Let it go on")
	page.Click("#sessions button")
	page.WaitText("#sessions", "Failed")
}
