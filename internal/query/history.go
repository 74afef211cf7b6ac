// Package query searches, exports and sums up past requests. It checks no authority: its callers
// show it to enrolled people only.
package query

import (
	"context"
	"log/slog"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// fileEvery bounds what a search must read without the index's help.
const fileEvery = 2 * time.Second

// History reads a store's requests.
type History struct{ store *store.Store }

// New returns the history of a store.
func New(s *store.Store) *History { return &History{store: s} }

// Filter selects requests. Empty fields select everything. A name must match whole, in any letter case.
type Filter struct {
	Words                        string // each must occur in the call; see store.RequestFilter
	Status, Agent, Tool, Project string
	Person                       string    // who decided, or one of a quorum that approved
	From, To                     time.Time // of creation; To is excluded
	Before                       int64     // the next of the previous page
	Limit                        int       // of a page; an export ignores it
}

// Page returns requests, newest first, and the Before of the next page, or 0. The work for one page
// is bounded, so a search can return a short or empty page with more to come.
func (h *History) Page(ctx context.Context, f Filter) (page []*approval.Request, next int64, err error) {
	return h.store.Read(ctx).Requests(store.RequestFilter{
		Words: f.Words, Status: api.Status(f.Status), AgentName: f.Agent, Tool: f.Tool, Project: f.Project, Decider: f.Person,
		From: f.From, To: f.To, Page: store.Page{Before: f.Before, Limit: f.Limit},
	})
}

// Run keeps the history's index up to date until ctx ends.
func (h *History) Run(ctx context.Context, log *slog.Logger) {
	clock := h.store.Clock()
	for failing := false; ; {
		next := clock.Now().Add(fileEvery)
		err := h.store.FileHistory(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.ErrorContext(ctx, "cannot index the history, so searches will slow down; trying again", "error", err)
		}
		failing = err != nil
		select {
		case <-clock.At(next):
		case <-ctx.Done():
			return
		}
	}
}
