package inbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

func TestARequestSaysWhoIsStillNeeded(t *testing.T) {
	s := newScene(t, gate.Config{})
	dee, eli, cara := s.Enrol("Dee", 0, "ops"), s.Enrol("Eli", 0, "ops"), s.Enrol("Cara", 0)
	s.SetRules(policy.Options{},
		policy.Rule{Name: "ops", Command: []string{"deploy"}, Effect: policy.Ask, Approvers: []string{"group:ops"}, Quorum: 2},
		policy.Rule{Name: "cara", Command: []string{"deploy"}, Effect: policy.Ask, Approvers: []string{"Cara"}})
	page := s.page(cara)
	id := s.ask("deploy")
	open(page, id)
	s.Decide(dee, id, api.ApproveOnce)
	s.Decide(eli, id, api.ApproveOnce)
	page.WaitText(`[data-part="facts"]`, "Eli via api")
	if text := page.Text("#desk"); strings.Contains(text, "2 of 2") {
		t.Fatalf("a pending request looks complete:\n%s", text)
	}
	page.WaitText(row(id), "Needs Cara")
	page.WaitText(".choices", "Needs Cara")
	look(t, page, "still-needed")

	page.Click(approve)
	for _, name := range []string{"Cara", "Dee", "Eli"} {
		page.WaitText(".verdict", name)
	}
	if text := page.Text("#desk"); strings.Contains(text, " of 2") || strings.Contains(text, "Needs") {
		t.Errorf("an approved request still counts:\n%s", text)
	}
	look(t, page, "quorum-met")
}

func TestTabsThatIndentAreDrawnAsIndentation(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	r := s.Submit(s.Agent, api.Submission{Tool: "Edit", Args: marshal(map[string]string{
		"file_path":  "/srv/shop/total.go",
		"old_string": "func total() {\n\tfor range items {\n\t\tsum++\n\t}\n}\n",
		"new_string": "func total() {\n\tfor range items {\n\t\tsum += 2\n\t\tsay(\"a\tb\u200b\")\n⟨TAB⟩typed\n\t}\n}\n",
	})})
	open(page, r.ID)
	got := browsertest.Eval[string](page, `document.querySelector("figure.diff pre").textContent`)
	for _, want := range []string{" \tfor range", "-\t\tsum++", "+\t\tsum += 2", `"a⟨TAB⟩b⟨U+200B⟩"`, "+⟨U+27E8⟩TAB⟩typed"} {
		if !strings.Contains(got, want) {
			t.Errorf("the diff lacks %q:\n%s", want, got)
		}
	}
	look(t, page, "tabs")
}

func TestPageKeysScrollTheRequest(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	keys := []string{kb.PageDown, kb.End, kb.ArrowDown, " "}
	var ids []string
	for n := range 12 { // more than the list has room for
		ids = append(ids, s.ask(strings.Repeat(fmt.Sprintln("echo", n), 100)))
	}
	page.WaitFor(row(ids[len(ids)-1]))
	for i, key := range keys {
		open(page, ids[i+1])
		page.Press(key)
		page.Wait(`document.querySelector(".reading").scrollTop > 0 || rows.scrollTop > 0`)
		if browsertest.Eval[bool](page, "rows.scrollTop > 0") {
			t.Fatalf("%q scrolled the list", key)
		}
	}
}

func TestEveryChoiceIsInSightOnAPhoneHeldSideways(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	in := gatetest.Shell("git push --force origin main")
	in.Session, in.Cwd = "release", "/srv/shop"
	id := s.Submit(s.Agent, in).ID
	open(page, id)
	for _, size := range [][2]int64{{667, 320}, {568, 320}, {844, 390}, {320, 568}} {
		page.Resize(size[0], size[1])
		page.Wait(fmt.Sprintf("innerWidth === %d", size[0]))
		hidden := browsertest.Eval[[]string](page, `[...document.querySelectorAll("[data-decision], #comment, #arguments pre span")].filter((e) => {
			const box = e.getBoundingClientRect();
			return [box.top + 2, box.bottom - 2].some((y) => document.elementFromPoint(box.x + box.width / 2, y) !== e);
		}).map((e) => e.id || e.textContent)`)
		if len(hidden) > 0 {
			t.Errorf("at %v these are out of sight: %q", size, hidden)
		}
		picture(page, fmt.Sprintf("request-%dx%d", size[0], size[1]))
	}
}

func TestDecisionRecordedGoesWithItsRequest(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	first, second := s.ask("one"), s.ask("two")
	open(page, first)
	page.Click(approve)
	page.WaitText("#toast", "Decision recorded")
	open(page, second)
	if got := page.Text("#toast"); got != "" {
		t.Errorf("over the next request, the page says %q", got)
	}
}
