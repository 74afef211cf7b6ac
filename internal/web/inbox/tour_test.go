package inbox_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

var screenshots = flag.String("screenshots", "", "a `folder` for pictures of every page, at two widths and in both themes")

// look checks the page as it stands at a desktop's width and a phone's.
func look(t *testing.T, page *browsertest.Page, name string) {
	t.Helper()
	for _, size := range [][2]int64{{390, 800}, {1280, 800}} {
		page.Resize(size[0], size[1])
		page.Wait(fmt.Sprintf("innerWidth === %d", size[0]))
		if faults := browsertest.Eval[[]string](page, `[
			...[...document.querySelectorAll("html, #page, .reading, .choices, #rows, #bar, #bar nav")].filter((e) => e.scrollWidth > e.clientWidth),
			...[...document.querySelectorAll("button, input, select, a")].filter((e) => e.checkVisibility() && !(e.textContent.trim() || e.ariaLabel || e.labels?.length)),
		].map((e) => e.outerHTML.slice(0, 80))`); len(faults) > 0 {
			t.Errorf("%s at %d pixels: too wide, or without a label: %q", name, size[0], faults)
		}
		if *screenshots == "" {
			continue
		}
		page.Wait(`!offline.hidden || ![...document.querySelectorAll('[aria-disabled="true"]:not(.primary)')].some((e) => e.checkVisibility())`)
		for _, theme := range []string{"dark", "light"} {
			page.SetTheme(theme)
			page.Screenshot(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, size[0], theme)))
		}
	}
}

// picture saves the page as it stands, if screenshots are wanted.
func picture(page *browsertest.Page, name string) {
	if *screenshots != "" {
		page.Screenshot(filepath.Join(*screenshots, name+".png"))
	}
}

func visit(page *browsertest.Page, name, text string) {
	page.Click(`[data-page="` + name + `"]`)
	page.WaitText("#page", text)
}

func TestEmptyPages(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := browser.NewPage(t)
	page.Open(inbox.LoginLink(s.url(), s.code("ana")))
	page.WaitText("#sign-in", "Sign in as Ana")
	look(t, page, "sign-in")
	page.Click("#sign-in")
	page.WaitText("#nothing", "assent run")
	look(t, page, "empty-inbox")
	for name, text := range map[string]string{
		"history": "Nothing has been asked yet", "overview": "No decisions yet", "grants": "No grants", "tasks": "No tasks",
		"status": "Remote approvals: off", "agents": "You have not said where you are",
	} {
		visit(page, name, text)
		look(t, page, "empty-"+name)
	}
}

// fortnight gives a gate a past: 3 to 7 requests a day, 70 in all, of which every sixth is denied.
func (s *scene) fortnight(agent gatetest.Credential) {
	commands := []string{"npm test", "kubectl rollout restart deploy/web", "npm test", "terraform apply -auto-approve", "git push origin main"}
	n := 0
	for day := range 14 {
		s.Advance(24 * time.Hour)
		for range 3 + day*3%5 {
			n++
			in := gatetest.Shell(commands[n%len(commands)])
			in.Project, in.Cwd = "shop", "/srv/shop"
			r := s.Submit(agent, in)
			s.Advance(time.Duration(10+n*7%80) * time.Second)
			switch {
			case n%6 == 0:
				s.Decide(s.Ben, r.ID, api.Deny)
				s.Advance(6 * time.Minute)
			case n%11 == 0:
				s.Advance(10 * time.Minute)
			default:
				s.Decide(s.Ana, r.ID, api.ApproveOnce)
				_, err := s.Gate.Claim(s.t.Context(), agent.Token, r.ID, in.Args, r.ID, 0)
				s.Must(err)
				_, err = s.Gate.Report(s.t.Context(), agent.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded, Result: "exit status 0"})
				s.Must(err)
			}
		}
	}
}

func TestEveryPageWithData(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true, Actions: board.Actions()}, withBot(chat.Status{Username: "shop_gate_bot"}))
	s.SetRules(policy.Options{},
		policy.Rule{Name: "force-push", Command: []string{"git push --force*"}, Effect: policy.Ask},
		policy.Rule{Name: "large-refund", Tool: []string{"refund"}, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 2})
	deployer, coder := s.Token(approval.Token{Agent: "deploy-bot"}), s.Token(approval.Token{Agent: "claude", Owner: "Ana"})
	s.fortnight(deployer)
	s.Bind(-4001, "shop")
	for _, title := range []string{"Retry failed webhooks", "Move receipts to the new mailer", "Fix rounding in partial refunds", "Rotate the staging keys"} {
		s.Decide(s.Ana, s.propose("create_task", `{"title":"`+title+`","why":"Customers have asked twice this week."}`), api.ApproveOnce)
	}
	s.Decide(s.Ben, s.propose("set_task_lifecycle", `{"id":"SHOP-2","lifecycle":"in_progress"}`), api.ApproveOnce)
	s.Decide(s.Ana, s.Submit(coder, api.Submission{Tool: "Bash", Args: []byte(`{"command":"go test ./..."}`), Cwd: "/home/ana/shop"}).ID, api.ApproveAlways)

	push := s.Submit(deployer, api.Submission{
		Tool: "Bash", Args: []byte(`{"command":"git push --force origin main"}`), Project: "shop", Cwd: "/srv/shop", Session: "release-41",
		Summary: "The rebase is done. I need to overwrite main with it.",
	}).ID
	edit := s.Submit(coder, api.Submission{Tool: "Edit", Project: "shop", Cwd: "/home/ana/shop", Session: "7f3a", Args: marshal(map[string]string{
		"file_path":  "/home/ana/shop/cart/total.go",
		"old_string": "func Total(items []Item) float64 {\n    sum := 0.0\n    for _, item := range items {\n        sum += item.Price\n    }\n    return sum\n}\n",
		"new_string": "func Total(items []Item) Cents {\n    var sum Cents\n    for _, item := range items {\n        sum += item.Price * Cents(item.Quantity)\n    }\n    return sum\n}\n",
	})}).ID
	refund := s.Submit(s.Agent, api.Submission{Tool: "refund", Project: "shop", Args: []byte(`{"order":"A-1042","amount":1250.00,"api_key":"k3v7q2m5x4c6b7na"}`)}).ID
	s.Decide(s.Ben, refund, api.ApproveOnce)
	task := s.propose("create_task", `{"title":"Add an index on orders.created_at","why":"The report takes 40 s."}`)
	bens := s.Submit(s.Token(approval.Token{Agent: "codex", Owner: "Ben"}), gatetest.Shell("rm -rf node_modules dist")).ID

	page := s.page(s.Ana)
	page.WaitFor(shown(push))
	look(t, page, "inbox")
	for name, want := range map[string][2]string{
		"command": {push, "Always this command"}, "diff": {edit, "+    var sum Cents"}, "quorum": {refund, "Needs Ana"},
		"proposal": {task, "Confirm"}, "not-mine": {bens, "Only Ben can decide this request: it belongs to the person who asked."},
	} {
		open(page, want[0])
		page.WaitText("#detail", want[1])
		look(t, page, name)
	}
	for name, text := range map[string]string{
		"overview": "npm test", "grants": "go test ./...", "tasks": "Rotate the staging keys", "status": "Remote approvals: enabled", "history": "by Ana via api",
	} {
		visit(page, name, text)
		if name == "status" {
			page.Click(`[data-post="pair/telegram"]`)
			page.WaitFor(".pairing svg")
		}
		look(t, page, name)
	}

	visit(page, "history", "Older")
	page.Type(`[name="agent"]`, "deploy-bot")
	page.Type(`[name="person"]`, "ben\r")
	page.Wait(`document.querySelectorAll(".records li").length === 11`)
	page.Click(".records a")
	page.WaitText(".timeline", "Denied by Ben via api")
	look(t, page, "past-request")
	page.Click("[data-back]")
	page.Wait(`document.querySelector('[name="person"]')?.value === "ben"`)

	visit(page, "tasks", "Backlog")
	page.Click("#task-SHOP-2 summary")
	page.Click("#task-SHOP-2 button")
	page.WaitText(".board", "Verified 1")
	visit(page, "grants", "Revoke")
	page.Click("#page button")
	page.WaitText("#page", "No grants")
}
