package server

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/assent/assent/internal/web/httpapi"
)

// runParts runs everything until ctx ends or something fails. Serving stops last, so that work
// which is finishing can still call the gate, and its callers hear how it ended.
func runParts(ctx context.Context, parts []func(context.Context) error, serve func(context.Context) error) error {
	running, ctx := errgroup.WithContext(ctx)
	serving, stopServing := httpapi.Outlasting(ctx)
	running.Go(func() error { return serve(serving) })
	var working sync.WaitGroup
	for _, part := range parts {
		working.Add(1)
		running.Go(func() error {
			defer working.Done()
			return part(ctx)
		})
	}
	working.Wait()
	<-ctx.Done()
	stopServing()
	return running.Wait()
}
