package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/chromedp/chromedp"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// The sizes of the picture and of the inbox in it, in CSS pixels, each of which is drawn scale times as large.
const (
	width, height           = 1280, 760
	inboxWidth, inboxHeight = 800, 670
	scale                   = 2
)

//go:embed picture.html
var layout string

// openHistory signs in, and turns to the list of the night's calls.
const openHistory = `(async () => {
	const find = async (selector) => {
		while (!document.querySelector(selector)?.checkVisibility()) await new Promise((done) => setTimeout(done, 50));
		return document.querySelector(selector);
	};
	(await find("#sign-in:enabled")).click();
	await find("#rows li");
	(await find('[data-page="history"]')).click();
	(await find(".records")).scrollIntoView({ block: "center" });
	await Promise.all(document.getAnimations().map((animation) => animation.finished));
	return true;
})()`

// photograph returns a PNG of the inbox beside the chat.
func photograph(l *laptop) ([]byte, error) {
	link, err := l.run("", l.program, "login", "Ana")
	if err != nil {
		return nil, err
	}
	ctx, release := chromedp.NewExecAllocator(l.ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Flag("disable-lcd-text", true),
		chromedp.WSURLReadTimeout(90*time.Second), // a busy machine is slow to start a browser
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer release()
	ctx, cancel := chromedp.NewContext(ctx)
	defer cancel()

	inbox, err := capture(ctx, strings.TrimSpace(link), inboxWidth, inboxHeight, openHistory)
	if err != nil {
		return nil, err
	}
	page, err := compose(inbox, l.chat.Messages())
	if err != nil {
		return nil, err
	}
	return capture(ctx, dataURL("text/html", page), width, height, "document.images[0].decode().then(() => true)")
}

// capture opens a page, and takes its picture once a script has come true.
func capture(ctx context.Context, url string, width, height int64, script string) ([]byte, error) {
	err := chromedp.Do(ctx, chromedp.EmulateViewport(width, height, chromedp.EmulateScale(scale)), chromedp.Navigate(url))
	if err != nil {
		return nil, err
	}
	_, err = chromedp.Run(ctx, chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise))
	if err != nil {
		return nil, err
	}
	return chromedp.Run(ctx, chromedp.CaptureScreenshot())
}

func dataURL(mediaType string, content []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content)
}

// compose returns the page that lays the inbox's picture beside the chat's messages.
func compose(inbox []byte, messages []telegramtest.Message) ([]byte, error) {
	page, err := template.New("").Funcs(template.FuncMap{"spans": spans}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, map[string]any{"Inbox": template.URL(dataURL("image/png", inbox)), "Messages": messages})
	return html.Bytes(), err
}

// span is a stretch of a message in one style, such as bold, or in none.
type span struct{ Style, Text string }

// spans cuts a message where its style changes. Of nested styles, the last one wins.
func spans(m telegramtest.Message) []span {
	units := utf16.Encode([]rune(m.Text))
	styles := make([]string, len(units))
	for _, entity := range m.Entities {
		for i := range entity.Length {
			styles[entity.Offset+i] = entity.Type
		}
	}
	var all []span
	start := 0
	for end := 1; end <= len(units); end++ {
		if end == len(units) || styles[end] != styles[start] {
			all = append(all, span{Style: styles[start], Text: string(utf16.Decode(units[start:end]))})
			start = end
		}
	}
	return all
}
