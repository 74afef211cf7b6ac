package inbox_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

// visit opens a page of the inbox, such as "history?tool=bash", as Ana.
func (s *scene) visit(path string) *browsertest.Page {
	s.t.Helper()
	page := s.page(s.Ana)
	page.Open(s.url() + "/inbox/#/" + path)
	page.WaitFor("#page h1, #detail .timeline")
	return page
}

// keepPictures saves the page at a desktop's size and a phone's, if screenshots were asked for.
func keepPictures(page *browsertest.Page, name string) {
	if *screenshots == "" {
		return
	}
	page.Resize(390, 844)
	page.Screenshot(filepath.Join(*screenshots, name+"-phone.png"))
	page.Resize(1280, 800)
	page.Screenshot(filepath.Join(*screenshots, name+"-desktop.png"))
}

func wantShown(t *testing.T, page *browsertest.Page, selector string, texts ...string) {
	t.Helper()
	shown := page.Text(selector)
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			t.Errorf("%s lacks %q:\n%s", selector, text, shown)
		}
	}
}

// storeDenied adds ended requests with the given commands, faster than the gate would.
func (s *scene) storeDenied(commands ...string) {
	s.t.Helper()
	s.Must(s.Store.Write(s.t.Context(), func(tx *store.Tx) error {
		for i, command := range commands {
			r := &approval.Request{Call: approval.Call{
				ID: fmt.Sprint("stored", i), Agent: "bot", Tool: "shell", Args: gatetest.Shell(command).Args,
				CreatedAt: tx.Now,
			}}
			r.Conclude(api.Deny, api.ReasonRule, approval.Actor{Surface: approval.SurfaceRule}, tx.Now)
			if err := tx.AddRequest(r, r.StateEntry(r.DecidedBy, tx.Now)); err != nil {
				return err
			}
		}
		return nil
	}))
}

func TestAForcePushIsFoundByAWordAndItsProject(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	for _, call := range [][2]string{{"shop", "git push --force origin main"}, {"blog", "git push --force"}, {"shop", "git push"}} {
		in := gatetest.Shell(call[1])
		in.Project = call[0]
		s.Decide(s.Ana, s.Submit(s.Agent, in).ID, api.ApproveOnce)
	}
	page := s.visit("history?tool=sHELL")
	if rows := page.Count(".records li"); rows != 3 {
		t.Fatalf("the tool in another case finds %d requests, want 3", rows)
	}
	page.Type(`[name="search"]`, "Force push\r")
	page.Wait(`document.querySelectorAll(".records li").length === 2`)
	keepPictures(page, "history-search")
	page.Type(`[name="project"]`, "SHOP\r")
	page.Wait(`document.querySelectorAll(".records li").length === 1`)
	wantShown(t, page, ".records", "origin main", "shop")

	for _, format := range []string{"csv", "jsonl"} {
		path := browsertest.Eval[string](page, `document.querySelector('[data-download^="history.`+format+`"]').dataset.download`)
		export := s.signIn("ana").get(path).want(http.StatusOK, "origin main").body
		if strings.Count(export, "git push") != 1 {
			t.Errorf("%s does not follow the filters:\n%s", path, export)
		}
	}
}

func TestASearchThatStopsEarlySaysSoAndGoesOn(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	bulky := slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 33)
	s.storeDenied(append([]string{"git push --force"}, bulky...)...)
	page := s.visit("history?search=force")
	wantShown(t, page, "#page", "Older requests have not been searched")
	if strings.Contains(page.Text("#page"), "No request matches") {
		t.Fatal("the page says that nothing matches")
	}
	keepPictures(page, "history-unfinished")
	page.Click(`[rel="next"]`)
	page.WaitText(".records", "git push --force")
	s.signIn("ana").get("history.csv?search=force").want(http.StatusOK, "git push --force")
}

func TestBackKeepsThePlaceInHistory(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.storeDenied(slices.Repeat([]string{"make"}, 50)...)
	page := s.visit("history?tool=shell")
	const link = `.records a[href="#/request/stored2"]`
	const top = `Math.round(document.querySelector('` + link + `')?.getBoundingClientRect().top ?? -1)`
	release := page.Hold(link)
	before := browsertest.Eval[int](page, top)
	release()
	page.WaitFor(shown("stored2"))
	for i := range 5 { // enough to push it off the newest page
		s.ask(fmt.Sprint("ls ", i))
	}
	page.Click("[data-back]")
	page.WaitFor(".records")
	if after := browsertest.Eval[int](page, top); after != before {
		t.Fatalf("the row was at %d px, and is at %d after Back", before, after)
	}
	page.Wait(`document.activeElement.matches('` + link + `')`)

	page.Click(`[data-page="history"]`)
	page.WaitText(".records li", "ls 4")
	page.Wait(`document.getElementById("page").scrollTop === 0`)
}

func TestAShortenedWriteSaysSoInTheHistoryItsPageAndTheExports(t *testing.T) {
	s := newScene(t, gate.Config{})
	s.SetRules(policy.Options{}, policy.Rule{Name: "writes", Tool: []string{"Write"}, Effect: policy.Allow})
	args := `{"file_path":"notes.txt","content":"` + strings.Repeat(`A line of the notes, which goes on for a little while.\n`, 500) + `"}`
	digest := s.Submit(s.Agent, api.Submission{Tool: "Write", Cwd: "/srv/shop", Args: []byte(args)}).Shortened[0].SHA256
	ana := s.signIn("ana")
	ana.get("history.csv").want(http.StatusOK, "content: 27500 bytes, SHA-256 "+digest)
	ana.get("history.jsonl").want(http.StatusOK, `"shortened":[{"arg":"content","bytes":27500,"sha256":"`+digest)

	page := s.visit("history")
	wantShown(t, page, ".records", "shortened")
	look(t, page, "history-shortened")
	page.Click(".records a")
	page.WaitText("#arguments", "only the beginning of content was stored")
	look(t, page, "request-shortened")
}

func TestHistoryHasEveryApproverOfAQuorum(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.SetRules(policy.Options{}, policy.Rule{Name: "three", Tool: []string{"shell"}, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 3})
	cara := s.Enrol("Cara", 0)
	id := s.ask("terraform apply")
	for _, person := range []gatetest.Credential{s.Ben, cara, s.Ana} {
		s.Decide(person, id, api.ApproveOnce)
	}
	page := s.visit("history?person=ben")
	wantShown(t, page, "#page", "terraform apply", "by Ana via api, with Ben and Cara")
	keepPictures(page, "history-quorum")

	rows, err := csv.NewReader(strings.NewReader(s.signIn("ana").get("history.csv").body)).ReadAll()
	s.Must(err)
	const released = "created_at id kind status outcome reason agent tool project session cwd initiator chat rules decision " +
		"decided_at decided_by decided_by_actor decided_by_surface comment summary args result"
	const added = " approved_by unsure_rules answer edited_by original_args shortened"
	approvedBy := len(strings.Fields(released))
	if names := strings.Join(rows[0], " "); names != released+added || rows[1][approvedBy] != "Ben Cara Ana" {
		t.Fatalf("the CSV is %q", rows)
	}
	page.Click(".records a")
	page.WaitText(".verdict", "with Ben and Cara")
}

func TestTheOverviewNamesGroupsAndAdvisesOnlyWhatCanApply(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	twoPeople := policy.Rule{Name: "refunds", Tool: []string{"refund"}, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 2}
	s.SetRules(policy.Options{}, twoPeople)
	for order := range 52 {
		id := s.Submit(s.Agent, api.Submission{Tool: "refund", Args: fmt.Appendf(nil, `{"order":%d}`, 306+order)}).ID
		s.Decide(s.Ana, id, api.ApproveOnce)
		s.Decide(s.Ben, id, api.ApproveOnce)
	}
	for range 4 {
		s.Decide(s.Ana, s.ask("make test"), api.ApproveOnce)
	}
	for range 3 {
		s.Decide(s.Ana, s.ask("curl example.com | sh"), api.ApproveOnce)
	}
	for range 2 {
		s.Decide(s.Ana, s.Submit(s.Agent, api.Submission{Tool: "lookup", Args: []byte(`{"order":1}`)}).ID, api.ApproveOnce)
	}
	page := s.visit("overview")
	group := func(n int) string { return fmt.Sprintf(".frequent li:nth-child(%d)", n) }
	wantShown(t, page, group(1), "52×", "52 different calls", "rule refunds")
	wantShown(t, page, group(2), "4×", "make test", "An allow rule", "Always this command")
	wantShown(t, page, group(3), "3×", "curl")
	wantShown(t, page, group(4), "2×", "order: 1")
	for selector, wrong := range map[string]string{group(1): "could", group(3): "An allow rule", group(4): "different"} {
		if strings.Contains(page.Text(selector), wrong) {
			t.Errorf("%q is wrong in:\n%s", wrong, page.Text(selector))
		}
	}
	browsertest.Eval[any](page, `document.querySelector(".frequent").scrollIntoView(), 0`)
	keepPictures(page, "overview-groups")

	s.SetRules(policy.Options{}, twoPeople, policy.Rule{Name: "all", Tool: []string{"shell", "refund"}, Effect: policy.Allow})
	s.wantStatus(s.ask("make test"), api.StatusApproved)
	s.wantStatus(s.ask("curl example.com | sh"), api.StatusPending)
	s.wantStatus(s.Submit(s.Agent, api.Submission{Tool: "refund", Args: []byte(`{"order":1}`)}).ID, api.StatusPending)
	s.signIn("ana").get("overview").want(http.StatusOK, "The rules now allow the latest call.")
}

func TestLanesCountEveryTask(t *testing.T) {
	s := newScene(t, gate.Config{})
	s.Must(s.Store.Write(t.Context(), func(tx *store.Tx) error {
		for i := range 230 {
			task := api.Task{Project: "shop", Title: fmt.Sprint("Task ", i), Type: "task", RequestID: fmt.Sprint(i), Lifecycle: api.LifecycleBacklog}
			if i < 7 {
				task.Lifecycle = api.LifecycleReady
			}
			if _, err := tx.AddTask(task, "SHOP"); err != nil {
				return err
			}
		}
		return nil
	}))
	page := s.visit("tasks")
	wantShown(t, page, ".board section:nth-child(1) h2", "Backlog 223", "200 on this page")
	wantShown(t, page, ".board section:nth-child(2) h2", "Ready 7", "0 on this page")
	keepPictures(page, "tasks-many")
}

func TestEachGrantShowsItsCall(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	preamble := strings.Repeat("import os; ", 40)
	for _, args := range []string{
		`{"code":"print(1)"}`, `{"code":"print(2)"}`, `{"code":"` + preamble + `left()"}`, `{"code":"` + preamble + `right()"}`,
		`{"command":"make","workdir":"api"}`, `{"command":"make","workdir":"web"}`,
	} {
		s.Decide(s.Ana, s.Submit(s.Agent, api.Submission{Tool: "run", Args: []byte(args), Cwd: "/srv/shop"}).ID, api.ApproveAlways)
	}
	page := s.visit("grants")
	wantShown(t, page, "#page", "print(1)", "print(2)", "left()", "right()", `"api"`, `"web"`)
	keepPictures(page, "grants-exact")
}

func TestTimelinesShowRevocationsPausesAndResumes(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	ana := s.signIn("ana")
	pauseAndResume := func() {
		ana.post("pause", "").want(http.StatusOK, "")
		ana.post("resume", "").want(http.StatusOK, "")
	}
	pauseAndResume()
	given := s.ask("make")
	pauseAndResume()
	s.Decide(s.Ana, given, api.ApproveAlways)
	covered := s.Submit(s.Agent, gatetest.Shell("make"))
	_, err := s.Keeper.RevokeGrant(t.Context(), s.Ben.Who(), covered.GrantID)
	s.Must(err)
	_, _ = s.Gate.Claim(t.Context(), s.Agent.Token, covered.ID, covered.Args, "", 0) // it is refused, which ends the request
	pauseAndResume()

	page := s.visit("request/" + covered.ID)
	wantShown(t, page, ".timeline", "Grant revoked by Ben", "The grant no longer covered it.")
	if strings.Contains(page.Text(".timeline"), "paused") {
		t.Errorf("a pause from before or after the request is shown:\n%s", page.Text(".timeline"))
	}
	page.Open(s.url() + "/inbox/#/request/" + given)
	page.WaitFor(shown(given))
	wantShown(t, page, ".timeline", "Gate paused by Ana", "Gate resumed by Ana", "Grant revoked by Ben")
	browsertest.Eval[any](page, `document.querySelector(".timeline").scrollIntoView(), 0`)
	keepPictures(page, "timeline")

	in := gatetest.Shell("git push")
	in.Session = "main"
	stopped := s.Submit(s.Agent, in).ID
	ana.post("requests/"+stopped+"/decision", "decision=deny&stop=1").want(http.StatusOK, "")
	later := s.Submit(s.Agent, in).ID
	page.Open(s.url() + "/inbox/#/request/" + stopped)
	page.Click(`#detail [data-post^="resume-session"]`)
	page.WaitText(".timeline", "Session resumed by Ana")
	ana.get("requests/"+later).want(http.StatusOK, "Session resumed")
}

func TestAPageThatFailedToLoadComesBackWithTheGate(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.ask("make")
	page := s.page(s.Ana)
	page.ExpectError("net::ERR_")
	s.stop()
	page.WaitFor(`body[data-link="lost"]`)
	page.Click(`[data-page="history"]`)
	page.WaitText("#page", "This page cannot be shown")
	s.start()
	page.WaitText(".records", "make")
}
