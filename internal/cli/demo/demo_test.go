package demo_test

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/internal/cli/demo"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

var browser browsertest.Browser

func TestMain(m *testing.M) {
	defer browser.Close()
	m.Run()
}

const (
	lastCard = "#demo-messages li.bot:last-child"
	yes      = lastCard + " .keyboard button"
	no       = lastCard + " .keyboard button:nth-child(2)"
)

// visit is a demo, with a browser signed in to it.
type visit struct {
	*browsertest.Page
	t      *testing.T
	folder string
	stop   func()
}

func start(t *testing.T, expires time.Duration) *visit {
	t.Helper()
	v := &visit{t: t, Page: browser.NewPage(t)}
	ctx, cancel := context.WithCancel(context.Background())
	links, done := make(chan string, 1), make(chan error, 1)
	go func() {
		done <- demo.Run(ctx, demo.Options{
			Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})), Expires: expires,
			Ready: func(link, folder string) { v.folder = folder; links <- link },
		})
	}()
	v.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	select {
	case err := <-done:
		t.Fatal(err)
	case link := <-links:
		t.Cleanup(v.stop)
		v.ExpectError("net::ERR_") // once it has stopped
		v.ExpectError("status of 503")
		v.SignIn(link)
	}
	return v
}

func (v *visit) tap(member, button, toast string) {
	v.t.Helper()
	v.WaitFor(button)
	v.Click("#demo-" + member)
	v.Click(button)
	v.WaitText("#demo-toast", toast)
}

// onDisk fails unless a file holds a text, or with none, is absent.
func (v *visit) onDisk(name, part string) {
	v.t.Helper()
	text, err := os.ReadFile(filepath.Join(v.folder, name))
	if errors.Is(err, fs.ErrNotExist) != (part == "") || !strings.Contains(string(text), part) {
		v.t.Fatalf("%s holds %q (%v), want %q", name, text, err, part)
	}
}

func TestTheWholeStory(t *testing.T) {
	home := t.TempDir()
	t.Setenv("ASSENT_HOME", home)
	for _, name := range []string{"ASSENT_TELEGRAM_TOKEN", "ASSENT_TOKEN", "ASSENT_URL"} {
		t.Setenv(name, "not to be read")
	}
	v := start(t, 0)
	v.WaitText("#demo-chat header", "Simulated")
	v.tap("stranger", yes, "Stranger sees: Not authorized")
	v.tap("ben", yes, "Ben sees: Not your confirmation")
	v.WaitText("#demo-guide", "Now choose Ana")
	v.onDisk("NOTES.md", "")
	v.tap("ana", yes, "Decision recorded")
	v.WaitText("#demo-files", "Release 2.4")
	v.onDisk("NOTES.md", "Release 2.4")
	v.WaitText(lastCard, "approved by @ana via telegram")

	v.Click("#demo-next")
	v.WaitText("#detail .added", "free_from = 50")
	v.WaitFor(yes)
	v.onDisk("shop.toml", "free_from = 80")
	v.Click(`[data-decision="approve_once"]`)
	v.WaitText(lastCard, "approved by Ana via desktop")
	v.WaitText("#demo-files", "free_from = 50")
	v.onDisk("shop.toml", "free_from = 50")

	v.Click("#demo-next")
	v.WaitText(lastCard, "Announce free shipping")
	v.tap("ana", yes, "Decision recorded")
	v.WaitText("#demo-guide", "under Tasks")
	v.WaitText(lastCard, "SHOP-1")

	v.Click("#demo-next")
	v.WaitText(lastCard, "Where shall I announce it?")
	v.tap("ben", yes, "Ben sees: Not your question")
	v.tap("ana", yes, "Ana sees:")
	v.WaitText("#demo-guide", "Ana answered: “Newsletter”")

	v.Click("#demo-next")
	v.WaitText(lastCard, "amount: 900")
	v.Type("#demo-reply-text", "/edit amount=90")
	v.Click("#demo-reply button")
	v.WaitText("#demo-messages", "+amount: 90")
	v.Wait(`document.querySelectorAll("#demo-messages li:has(button)").length === 1`) // the old card has closed
	v.onDisk("refunds.txt", "")
	v.tap("ana", "#demo-messages .keyboard button", "Decision recorded")
	v.WaitText("#demo-guide", `take the place of yours: {"amount":90}`)
	v.onDisk("refunds.txt", "A1: 90 EUR")

	// It stops cleanly in the middle of a step.
	v.Click("#demo-next")
	v.WaitFor(yes)
	v.stop()
	v.WaitText("#demo-guide", "has stopped")
	_, err := os.Stat(filepath.Dir(v.folder))
	if inHome, _ := os.ReadDir(home); !errors.Is(err, fs.ErrNotExist) || len(inHome) > 0 {
		t.Errorf("its folder: %v; in the user's home: %v", err, inHome)
	}
}

func TestTheRefundCanBeEditedInTheInbox(t *testing.T) {
	v := start(t, 0)
	for _, asked := range []string{"NOTES.md", "shop.toml", "Announce", "Where shall I"} {
		v.WaitText(lastCard+":has(button)", asked)
		v.Click(`[data-decision="deny"]:not([data-stop])`)
		v.Click("#demo-next")
	}
	v.WaitText("#detail h2", "refund")
	v.Click(`[data-part="choices"] [data-edit]`)
	v.Click("#field-1")
	browsertest.Eval[bool](v.Page, `document.activeElement.select(), document.execCommand("insertText", false, "90")`)
	v.Click(`[data-edit="review"]`)
	v.WaitText("#edit-review", "+amount: 90")
	v.Click("[data-approve-edit]")
	v.WaitText("#demo-files", "A1: 90 EUR")
	v.onDisk("refunds.txt", "A1: 90 EUR")
}

func TestEveryStepSurvivesADenial(t *testing.T) {
	v := start(t, 0)
	v.WaitFor(yes)
	v.Type("#comment", "<img src=x>")
	v.Click(`[data-decision="deny"]:not([data-stop])`)
	v.WaitText("#demo-guide", "<img src=x>")
	v.WaitText(lastCard, "<img src=x>")
	v.Click("#demo-again")
	for _, tool := range []string{"Write", "Edit"} {
		v.WaitText(lastCard+":has(button)", tool)
		v.tap("ana", no, "Decision recorded")
		v.WaitText("#demo-guide", "Denied by Ana")
		v.Click("#demo-next")
	}
	v.WaitText(lastCard, "Announce")
	v.tap("ana", no, "Decision recorded")
	v.Click("#demo-again")
	v.WaitText("#demo-guide", "only proposes")
	v.onDisk("NOTES.md", "")
	v.onDisk("shop.toml", "free_from = 80")
}

func TestEveryStepSurvivesAnExpiry(t *testing.T) {
	v := start(t, 300*time.Millisecond)
	for _, step := range []string{"1 OF 5", "2 OF 5", "3 OF 5", "4 OF 5", "5 OF 5", "1 OF 5"} {
		v.WaitText(`#demo-story[data-stage="failed"]`, step)
		v.WaitText("#demo-guide", "The agent was told")
		v.onDisk("NOTES.md", "") // before the next step, which puts its file back
		v.onDisk("shop.toml", "free_from = 80")
		v.onDisk("refunds.txt", "")
		v.Click("#demo-next")
	}
}

func TestStartingOverAsksAgainAfterAlways(t *testing.T) {
	v := start(t, 0)
	for _, tool := range []string{"Write", "Edit"} {
		v.WaitText("#detail .where", "tool "+tool)
		v.Click(`[data-decision="approve_always"]`)
		v.Click("#demo-next")
		v.Wait(`document.querySelector("#demo-next").hidden`)
	}
	v.WaitText("#detail h2", "create_task")
	v.Click(`[data-decision="approve_once"]`)
	v.Click("#demo-next")
	v.WaitText(lastCard, "Where shall I announce it?")
	v.tap("ana", yes, "Ana sees:")
	v.Click("#demo-next")
	v.WaitText("#detail h2", "refund")
	v.Click(`[data-decision="approve_once"]`)
	v.WaitText(`#demo-story[data-stage="done"]`, "Start over")
	v.onDisk("refunds.txt", "A1: 900 EUR")

	for _, tool := range []string{"Write", "Edit"} {
		v.Click("#demo-next")
		v.WaitText("#detail .where", "tool "+tool)
		if v.Count(`#detail article[data-status="pending"]`) != 1 {
			t.Fatalf("%s was not asked about: %s", tool, v.Text(".choices"))
		}
		v.Click(`[data-decision="approve_once"]`)
	}
}
