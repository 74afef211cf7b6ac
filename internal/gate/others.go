package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assent/assent/internal/store"
)

// hearOthers publishes what other nodes say that they have committed. If it fails, the next sweep catches up.
func (g *Gate) hearOthers(ctx context.Context, news store.News) {
	for _, id := range news.Requests {
		g.fresh.drop(id)
	}
	slices.Sort(news.Requests)
	awaited := slices.DeleteFunc(slices.Compact(news.Requests), func(id string) bool { return !g.hub.awaited(id) })
	changed, err := g.store.Read(ctx).RequestsNamed(awaited)
	if err == nil {
		g.hub.publish(store.Commit{Requests: changed})
		g.hub.publishedSpans(news.Entries)
	}
	if news.Partial {
		_ = g.catchUp(ctx)
	}
	if len(news.Entries) > 0 {
		g.store.Audited.Fire()
	}
	g.store.Announce(store.Commit{Cards: news.ChatWork, Outbox: news.Outbox})
}

// catchUp publishes what other processes have committed, and no notification has told of.
func (g *Gate) catchUp(ctx context.Context) error {
	for {
		after := g.hub.published()
		entries, err := g.store.Read(ctx).EntriesAfter(after)
		if err != nil {
			return fmt.Errorf("read what other processes committed: %w", err)
		}
		if len(entries) == 0 {
			return nil
		}
		commit := store.Commit{Entries: entries, Cards: true}
		for _, entry := range entries {
			g.fresh.drop(entry.RequestID)
			if !g.hub.awaited(entry.RequestID) {
				continue
			}
			r, err := g.store.Read(ctx).Request(entry.RequestID)
			if err == nil {
				commit.Requests = append(commit.Requests, r)
			} else if !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		g.hub.publish(commit)
		g.hub.publishedSpans([]store.EntrySpan{{First: after + 1, Last: entries[len(entries)-1].ID}}) // any that are missing were pruned
		g.store.Announce(commit)
		if len(entries) < store.MaxPageSize {
			return nil
		}
	}
}
