// Command screenshot makes the README's picture from the demo. It needs chromium on PATH.
//
//	go run ./scripts/screenshot [-o docs/inbox.png]
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/sync/errgroup"

	"github.com/assent/assent/internal/cli/demo"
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
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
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
	for (const selector of ["#sign-in:enabled", "#demo-ana", approve]) (await find(selector)).click();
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
		chromedp.WSURLReadTimeout(90*time.Second), // a busy machine is slow to start a browser
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer release()
	ctx, cancel := chromedp.NewContext(ctx)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1520, 860), chromedp.Navigate(link)); err != nil {
		return err
	}
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](story, chromedp.EvalAwaitPromise)); err != nil {
		return err
	}
	picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	full, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return err
	}
	var small bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, paletted(full)); err != nil {
		return err
	}
	return os.WriteFile(file, small.Bytes(), 0o644)
}

// paletted keeps the commonest colours that differ enough, which more than halves the file.
func paletted(full image.Image) image.Image {
	counts, bounds := map[color.Color]int{}, full.Bounds()
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			counts[full.At(x, y)]++
		}
	}
	var palette color.Palette
	taken := map[[3]uint32]bool{}
	for i, c := range slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return counts[b] - counts[a] }) {
		r, g, b, _ := c.RGBA()
		if like := [3]uint32{r >> 12, g >> 12, b >> 12}; len(palette) < 256 && (i < 32 || !taken[like]) {
			palette, taken[like] = append(palette, c), true
		}
	}
	small := image.NewPaletted(bounds, palette)
	draw.Draw(small, bounds, full, bounds.Min, draw.Src)
	return small
}
