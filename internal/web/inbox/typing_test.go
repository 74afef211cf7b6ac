package inbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

func comment(page *browsertest.Page) string {
	return browsertest.Eval[string](page, `document.querySelector("#comment")?.value ?? "there is no comment box"`)
}

// pauseTyping lasts until any button that the page has is awake.
func pauseTyping(page *browsertest.Page) {
	page.Wait(`document.querySelector("#detail article") && !document.querySelector('[data-decision][aria-disabled="true"]')`)
}

func TestTypingOnAfterARequestEndsDecidesNothing(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	other, ended := s.ask("rm -rf data"), s.ask("make")
	open(page, ended)
	page.Type("#comment", "Fine, ")
	s.Decide(s.Ben, ended, api.Deny)
	page.WaitText(".choices", "by Ben")

	page.Press("I think")
	pauseTyping(page)
	page.Press(" a test")
	if got := comment(page); got != "Fine, I think a test" {
		t.Errorf("the comment is %q", got)
	}
	if page.Count(shown(ended)) != 1 {
		t.Fatal("typing opened another request")
	}
	page.WaitText(".choices", "was not sent")
	s.wantStatus(other, api.StatusPending)
	look(t, page, "unsent-comment")
}

func TestWordsTypedOutsideTheCommentDecideNothing(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	for _, start := range []string{"an", "ad", "d ", "w"} {
		id := s.ask("echo " + start)
		open(page, id)
		page.WaitFor(armed)
		// In one go, so that a busy machine cannot put a pause between the first two keys.
		browsertest.Eval[bool](page, fmt.Sprintf(`[...%q].map((key) =>
			document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true, cancelable: true}))), true`, start))
		pauseTyping(page)
		page.Press("a job")
		if got := comment(page); got != start+"a job" {
			t.Fatalf("after %q the comment is %q", start, got)
		}
		s.wantStatus(id, api.StatusPending)
	}
}

func TestTypingOnAfterAnotherRequestOpensDecidesNothing(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	first, second := s.ask("one"), s.ask("two")
	open(page, first)
	page.Type("#comment", "This needs ")
	page.Open(s.url() + "/inbox/#/open/" + second) // as the demo does
	page.WaitFor(shown(second) + " " + armed)
	page.Press("a")
	if got := comment(page); got != "a" {
		t.Errorf("the comment is %q", got)
	}
	s.wantStatus(second, api.StatusPending)
}

func TestACommentOutlastsMovingAway(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	first, second := s.ask("one"), s.ask("two")
	open(page, first)
	page.Type("#comment", "half a thought")
	open(page, second)
	if got := comment(page); got != "" {
		t.Errorf("another request has the comment %q", got)
	}
	visit(page, "grants", "No grants")
	page.Click(`[data-page="inbox"]`)
	open(page, first)
	if got := comment(page); got != "half a thought" {
		t.Fatalf("the comment is %q", got)
	}
	page.Click(deny)
	page.WaitText(".verdict", "half a thought")
	page.Wait(`!comment.checkVisibility()`)
}

func TestALongCommentIsSentWholeOrNotAtAll(t *testing.T) {
	s := newScene(t, gate.Config{})
	page := s.page(s.Ana)
	id := s.ask("one")
	open(page, id)
	page.Click("#comment")
	longest := "é😀\n" + strings.Repeat("x", approval.MaxComment-3)
	browsertest.Eval[bool](page, fmt.Sprintf(`document.execCommand("insertText", false, %s)`, marshal(longest+"!")))
	if got := comment(page); got != longest+"!" {
		t.Fatalf("the box holds %d of %d bytes", len(got), len(longest)+1)
	}
	page.WaitText(".choices", "1 character too long")
	page.Click(deny)
	page.WaitText("#toast", "too long")
	s.wantStatus(id, api.StatusPending)
	look(t, page, "long-comment")

	browsertest.Eval[bool](page, `comment.focus(), true`)
	page.Press("\b")
	page.Click(deny)
	page.WaitText(row(id), "Denied")
	if got := s.Request(id).Comment; got != longest {
		t.Errorf("the gate has %d of %d bytes", len(got), len(longest))
	}
}
