package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
)

// Page is a tab with cookies and storage of its own. Its methods end the test when they fail, and
// the test fails if the page logs an error, such as a breach of its content security policy.
type Page struct {
	tb  testing.TB
	ctx context.Context

	errors, expected []string
}

// NewPage opens a blank tab of a desktop's size, which closes with the test.
func (b *Browser) NewPage(tb testing.TB) *Page {
	tb.Helper()
	return openTab(b.start(tb), tb, chromedp.WithNewBrowserContext())
}

// NewTab opens another tab, which shares this one's cookies, storage and connections.
func (p *Page) NewTab() *Page {
	p.tb.Helper()
	return openTab(p.ctx, p.tb)
}

func openTab(parent context.Context, tb testing.TB, options ...chromedp.ContextOption) *Page {
	tb.Helper()
	ctx, cancel := chromedp.NewContext(parent, options...)
	p := &Page{tb: tb, ctx: ctx}
	var listening sync.WaitGroup
	tb.Cleanup(func() {
		cancel()
		listening.Wait()
		for _, text := range p.errors {
			if !slices.ContainsFunc(p.expected, func(part string) bool { return strings.Contains(text, part) }) {
				tb.Errorf("the page logged an error: %s", text)
			}
		}
	})
	if err := chromedp.Do(ctx); err != nil {
		tb.Fatalf("open a tab: %v", err)
	}
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == chromedp.ConsoleError {
				p.errors = append(p.errors, message.Text)
			}
		}
	})
	p.Resize(1280, 800)
	return p
}

// ExpectError lets the page log errors that hold the text, such as "net::ERR_" or "status of 401".
func (p *Page) ExpectError(part string) { p.expected = append(p.expected, part) }

// Do runs chromedp's own actions.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	run(p, "act", chromedp.Steps(steps...))
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.tb.Fatalf("%s: %v", what, err)
	}
	return result
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](p *Page, expression string) T {
	p.tb.Helper()
	return run(p, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Open loads an address, or moves to its fragment if the page is there already.
func (p *Page) Open(url string) {
	p.tb.Helper()
	base, _, hasFragment := strings.Cut(url, "#")
	if hasFragment && base == Eval[string](p, `location.href.split("#")[0]`) {
		Eval[string](p, "location.href = "+quote(url))
	} else {
		p.Do(chromedp.Navigate(url))
	}
}

// SignIn opens a link from `assent login`, presses its button, and waits until the inbox is live.
func (p *Page) SignIn(link string) {
	p.tb.Helper()
	p.Open(link)
	p.Click("#sign-in")
	p.WaitFor(`body[data-link="live"]`)
}

// Wait returns once a JavaScript expression is truthy. It lasts through a reload.
func (p *Page) Wait(expression string) {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	watch := `new Promise((done) => { const look = () => (` + expression + `) ? done(true) : setTimeout(look, 20); look(); })`
	for {
		_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](watch, chromedp.EvalAwaitPromise))
		if err == nil {
			return
		}
		if ctx.Err() != nil || strings.Contains(err.Error(), "SyntaxError") {
			p.tb.Fatalf("waiting for %s: %v\nThe page says:\n%.3000s", expression, err, p.Text("body"))
		}
	}
}

// WaitFor returns once an element that matches is shown.
func (p *Page) WaitFor(selector string) {
	p.tb.Helper()
	p.Wait(find(selector) + "?.checkVisibility()")
}

// WaitText returns once the first element that matches is shown with the text in it.
func (p *Page) WaitText(selector, text string) {
	p.tb.Helper()
	p.Wait(fmt.Sprintf("%s?.checkVisibility() && %[1]s.innerText.includes(%s)", find(selector), quote(text)))
}

// Text is what the first element that matches shows, or "" if there is none.
func (p *Page) Text(selector string) string {
	p.tb.Helper()
	return Eval[string](p, find(selector)+`?.innerText ?? ""`)
}

// Count is how many elements match.
func (p *Page) Count(selector string) int {
	p.tb.Helper()
	return Eval[int](p, "document.querySelectorAll("+quote(selector)+").length")
}

// Click waits until the first element that matches is shown and enabled, and clicks it with the mouse.
func (p *Page) Click(selector string) {
	p.tb.Helper()
	p.Hold(selector)()
}

// Hold is the first half of Click: the mouse button stays down until release is called.
func (p *Page) Hold(selector string) (release func()) {
	p.tb.Helper()
	p.Wait(fmt.Sprintf(`((e) => {
		if (!e?.checkVisibility() || e.disabled || e.ariaDisabled === "true") return false;
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return window.clickAt = [box.x + box.width / 2, box.y + box.height / 2];
	})(%s)`, find(selector)))
	at := Eval[[2]float64](p, "window.clickAt")
	p.Do(chromedp.MouseEvent(chromedp.MousePressed, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	return func() {
		p.tb.Helper()
		p.Do(chromedp.MouseEvent(chromedp.MouseReleased, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
}

// Press sends keys to whatever has the focus. As on a real keyboard, a key whose keydown event is
// cancelled types nothing.
func (p *Page) Press(keys string) {
	p.tb.Helper()
	p.Do(chromedp.KeyEvent(keys, func(event *input.DispatchKeyEventParams) {
		if event.Type == input.DispatchKeyEventTypeKeyDown {
			event.Type = input.DispatchKeyEventTypeRawKeyDown
		}
	}))
}

// Type clicks a field, and types into it.
func (p *Page) Type(selector, text string) {
	p.tb.Helper()
	p.Click(selector)
	p.Press(text)
}

// Resize sets the size of the window's content.
func (p *Page) Resize(width, height int64) {
	p.tb.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// SetTheme makes the system prefer "light" or "dark".
func (p *Page) SetTheme(theme string) {
	p.tb.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.tb.Fatal(err)
	}
}

// TrustTestCertificates lets the tab reach a TLS server that the test has started.
func (p *Page) TrustTestCertificates() {
	p.tb.Helper()
	if _, err := chromedp.Call(p.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true}); err != nil {
		p.tb.Fatal(err)
	}
}

// Screenshot saves what is in view as a PNG file.
func (p *Page) Screenshot(file string) {
	p.tb.Helper()
	p.Wait("document.getAnimations().length === 0")
	if err := os.WriteFile(file, run(p, "take a screenshot", chromedp.CaptureScreenshot()), 0o644); err != nil {
		p.tb.Fatal(err)
	}
}

func find(selector string) string { return "document.querySelector(" + quote(selector) + ")" }

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
