// Package browsertest drives headless Chromium, for tests and screenshots of the inbox.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/assent/assent/test/testenv"
)

// patience bounds every wait. It is long, for a loaded machine.
const patience = 90 * time.Second

// RemoteHost leads to loopback, though the browser takes it for another machine.
const RemoteHost = "gate.test"

// Browser is one Chromium, started when a page is first wanted. A package's tests share one, and
// its TestMain closes it. The zero value is ready.
type Browser struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

func (b *Browser) start(tb testing.TB) context.Context {
	tb.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(tb, "chromium on PATH")
	}
	b.once.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.WSURLReadTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("no-proxy-server", true),
			chromedp.Flag("host-resolver-rules", "MAP "+RemoteHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, cancel := chromedp.NewContext(allocator)
		b.ctx, b.stop = ctx, func() { cancel(); release() }
		b.err = chromedp.Do(ctx)
	})
	if b.err != nil {
		tb.Fatalf("start chromium: %v", b.err)
	}
	return b.ctx
}

// Close ends the browser, if it was started.
func (b *Browser) Close() {
	if b.stop != nil {
		b.stop()
	}
}
