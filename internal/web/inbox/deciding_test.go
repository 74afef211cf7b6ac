package inbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

func TestArrivalsAndEndingsMoveNothing(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	first, second := s.ask("one"), s.ask("two")
	open(page, second)
	page.Type("#comment", "half a thought")
	places := func() string {
		return browsertest.Eval[string](page, fmt.Sprintf(`JSON.stringify([
			...[%q, %q, %q].map((s) => document.querySelector(s).getBoundingClientRect()),
			document.activeElement.id, comment.value, document.querySelector("article").dataset.id])`, row(first), row(second), approve))
	}
	before := places()

	page.WaitText(row(s.ask("three")), "three")
	s.Decide(s.Ben, first, api.Deny)
	page.WaitText(row(first), "by Ben via api")
	page.Wait(`document.title.startsWith("(2) ")`)
	if after := places(); after != before {
		t.Errorf("the page moved:\nbefore %s\nafter  %s", before, after)
	}

	page.Click("#clear")
	page.Wait(`document.querySelectorAll("#rows li").length === 2`)
	s.Advance(gate.DefaultExpires)
	page.WaitText(row(second), "Expired")
	page.WaitText(".choices", "Expired")
}

func TestARowThatChangesUnderAClickStillOpens(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	page.WaitFor(shown(s.ask("one")))
	second := s.ask("two")
	release := page.Hold(row(second) + " a")
	s.Decide(s.Ben, second, api.Deny)
	page.WaitText(row(second), "by Ben via api")
	release()
	page.WaitFor(shown(second))
}

func TestDenyWithACommentStopAndUndo(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	id := s.ask("rm -rf data")
	page.Type("#comment", "Back it up and ask again")
	page.Click(deny)
	page.WaitText(".choices", "Back it up and ask again")
	if r := s.Request(id); r.Status != api.StatusDenied || r.Comment != "Back it up and ask again" {
		t.Errorf("the request is %s, with the comment %q", r.Status, r.Comment)
	}

	inSession := func(command string) string {
		in := gatetest.Shell(command)
		in.Session = `a+b %20 "c"`
		return s.Submit(s.Agent, in).ID
	}
	open(page, inSession("one"))
	page.Click("[data-stop]")
	page.WaitText(".choices", "The rest of this session is denied too")
	s.wantStatus(inSession("two"), api.StatusDenied)
	page.Click(`[data-post="resume-session"]`)
	page.Wait(`!document.querySelector('[data-post="resume-session"]')`)
	s.wantStatus(inSession("three"), api.StatusPending)
}

func TestNothingLandsOnARequestBeforeItIsSeen(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	pressOnArrival := func(press string) {
		browsertest.Eval[bool](page, `new MutationObserver((_, watcher) => {
			const button = document.querySelector('`+approve+`');
			if (button) { watcher.disconnect(); `+press+`; }
		}).observe(detail, {childList: true}), toast.textContent = "", true`)
	}
	pressOnArrival("button.click()")
	first := s.ask("one")
	page.WaitText("#toast", "too soon")

	// It opened by itself, so a key does nothing until the person has chosen it.
	page.WaitFor(armed)
	page.Press("a")
	page.WaitText("#toast", "open the request first")
	page.Press("j")
	page.Wait(`location.hash === "#/open/` + first + `"`)
	page.WaitFor(armed)
	page.Press("d")
	page.WaitText(".choices", "via desktop")
	s.wantStatus(first, api.StatusDenied)

	second := s.ask("two")
	page.WaitFor(row(second))
	pressOnArrival(`for (const type of ["keydown", "keyup"]) button.dispatchEvent(new KeyboardEvent(type, {key: "a", bubbles: true}))`)
	page.Press("j")
	page.WaitText("#toast", "too soon")
	s.wantStatus(second, api.StatusPending)
	browsertest.Eval[bool](page, `detail.dispatchEvent(new KeyboardEvent("keydown", {key: "c", bubbles: true}))`)
	page.Press("and a comment")
	page.Click("#detail h2")
	page.WaitFor(armed)
	page.Press("a")
	page.WaitText(row(second), "Approved")
	if comment := s.Request(second).Comment; comment != "and a comment" {
		t.Errorf("the comment is %q", comment)
	}
}

func TestQuorumPauseAlwaysAndProposals(t *testing.T) {
	s := newScene(t, gate.Config{Actions: board.Actions()})
	s.SetRules(policy.Options{}, policy.Rule{Name: "two", Command: []string{"deploy"}, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 2})
	page := s.page(s.Ana)
	deploy := s.ask("deploy")
	page.Click(approve)
	page.WaitText(".choices", "Your approval is counted")
	page.WaitText(row(deploy), "Needs Ben")
	s.wantStatus(deploy, api.StatusPending)

	id := s.ask("make")
	visit(page, "status", "The gate is running")
	page.Click("#pause")
	page.WaitText("#paused", "Paused by Ana")
	page.Open(s.url() + "/inbox/#/open/" + id)
	page.WaitText(".choices", "Ana paused the gate")
	if page.Count(approve) != 0 || page.Count(deny) != 1 {
		t.Errorf("while paused, the choices are: %s", page.Text(".choices"))
	}
	visit(page, "status", "The gate is paused")
	page.Click("#pause")
	page.WaitText("#page", "The gate is running")

	page.Click(`[data-page="inbox"]`)
	open(page, id)
	page.Click(always)
	page.WaitText(row(id), "Approved")
	s.wantStatus(s.ask("make"), api.StatusApproved)

	proposal := s.propose("create_task", `{"title":"Tidy up"}`)
	open(page, proposal)
	if got := page.Text(approve) + "/" + page.Text(deny); got != "Confirm/Cancel" || page.Count(always) != 0 {
		t.Errorf("a proposal's choices are: %s", page.Text(".choices"))
	}
	page.Click(approve)
	page.WaitText(row(proposal), "succeeded")
	visit(page, "tasks", "Tidy up")
}

func TestTelegramAndTheInboxShowEachOthersDecisions(t *testing.T) {
	s := newScene(t, gate.Config{Chats: gatetest.Telegram})
	tg := s.startBot()
	ana := tg.NewUser(gatetest.AnaID, "Ana", "ana")
	chat := tg.Private(ana)
	page := s.page(s.Ana)
	cardWith := func(text string) telegramtest.Message {
		t.Helper()
		message, err := chat.WaitMessage(s.patiently(), telegramtest.BotSaid(text))
		s.Must(err)
		return message
	}

	tapped := s.ask("echo first")
	card := cardWith("echo first")
	page.WaitText(".timeline", "Delivered")
	page.WaitText(`[data-part="facts"]`, "Ana's private chat")
	_, err := tg.Tap(tg.NewUser(gatetest.StrangerID, "Eve", ""), card, "Approve once")
	s.Must(err)
	page.WaitText(".timeline", "They are not enrolled")
	s.Advance(5 * time.Second) // refills the chat's allowance of messages
	_, err = tg.Tap(ana, card, "Approve once")
	s.Must(err)
	page.WaitText(row(tapped), "by Ana via telegram")
	page.Wait(`!document.querySelector("[data-decision]")`)
	cardWith("via telegram")

	s.Advance(5 * time.Second)
	open(page, s.ask("echo second"))
	cardWith("echo second")
	s.Advance(5 * time.Second)
	page.Click(approve)
	if closed := cardWith("approved by Ana via desktop"); !strings.Contains(closed.Text, "echo second") || telegramtest.HasButton("Deny")(closed) {
		t.Errorf("the closed card is %s", closed)
	}
	visit(page, "status", "Remote approvals: enabled")
}

func TestRestart(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	page := s.page(s.Ana)
	page.ExpectError("net::ERR_")
	kept, ended := s.ask("kept"), s.ask("ended")
	page.WaitFor(row(ended))
	page.WaitFor(armed)

	s.stop()
	page.WaitText("#offline", "Connection lost")
	if page.Count(armed) != 0 {
		t.Error("the buttons look ready while the gate is away")
	}
	look(t, page, "offline")
	s.Restart()
	s.Decide(s.Ben, ended, api.Deny)
	missed := s.ask("missed")
	s.start()

	page.Wait("offline.hidden")
	page.WaitText(row(ended), "Denied")
	page.WaitText(row(missed), "missed")
	page.ExpectError("status of 409")
	page.Click(approve)
	page.WaitText(".choices", "has not reconnected")
	defer s.Hold(s.Agent, kept)()
	page.Click(approve)
	page.WaitText(row(kept), "Approved")
}

func TestNotifications(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	browsertest.Eval[bool](page, `window.told = [], document.hasFocus = () => false,
		Object.defineProperty(window, "Notification", {value: class {
			static permission = "granted";
			static requestPermission = async () => "granted";
			constructor(title, {body}) { told.push(body); }
		}}), true`)
	page.WaitFor(row(s.ask("before it is on")))
	visit(page, "status", "Notifications")
	page.Click("#notify")
	page.WaitFor(`#notify[aria-checked="true"]`)
	s.ask("git push")
	page.Wait(`document.title === "(2) bot wants to run before it is on · Assent"`)
	if told := browsertest.Eval[string](page, "told.join()"); told != "bot wants to run git push" {
		t.Errorf("the notifications said %q", told)
	}
}
