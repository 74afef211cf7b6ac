// Command screenshot makes the README's picture from the demo. It needs chromium on PATH.
//
//	go run ./scripts/screenshot [-o docs/inbox.png]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/sync/errgroup"

	"github.com/assent/assent/internal/demo"
)

func main() {
	file := flag.String("o", "docs/inbox.png", "the `file` to write")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *file)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, file string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var shooting errgroup.Group
	err := demo.Run(ctx, demo.Options{Log: slog.New(slog.DiscardHandler), Ready: func(link, _ string) {
		shooting.Go(func() error {
			defer cancel()
			return shoot(ctx, link, file)
		})
	}})
	return errors.Join(err, shooting.Wait())
}

// story plays up to the second request, and has a bystander try to approve it.
const story = `(async () => {
	const find = async (selector) => {
		while (!document.querySelector(selector)?.checkVisibility()) await new Promise((done) => setTimeout(done, 50));
		return document.querySelector(selector);
	};
	const approve = "#demo-messages li:last-child button";
	for (const selector of ["#sign-in", "#demo-ana", approve]) (await find(selector)).click();
	await find("#demo-messages li:last-child:not(:has(button))");
	for (const selector of ["#demo-next", "#demo-ben", approve]) (await find(selector)).click();
	await find("#demo-toast:not(:empty)");
	await find("#detail .timeline .decision_refused");
	await find('[data-decision="approve_once"][aria-disabled="false"]');
	await Promise.all(document.getAnimations().map((animation) => animation.finished));
	return true;
})()`

func shoot(ctx context.Context, link, file string) error {
	ctx, release := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer release()
	ctx, cancel := chromedp.NewContext(ctx)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1360, 820), chromedp.Navigate(link)); err != nil {
		return err
	}
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](story, chromedp.EvalAwaitPromise)); err != nil {
		return err
	}
	picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(file, picture, 0o644)
}
