package gate

import (
	"context"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// settleAfterTakeover is when a former leader's calls to the chat service have surely timed out.
const settleAfterTakeover = time.Minute

// Lead runs work whenever this node is the one that talks to the chat service, until ctx ends.
// Work's context ends when the lead is lost, and the store refuses its writes from then on.
//
// The chat service cannot be fenced in that way: a former leader's edit can land after a newer
// one. So each side of a takeover has the cards that were under way edited again.
func (g *Gate) Lead(ctx context.Context, work func(context.Context)) {
	for ctx.Err() == nil {
		renewed := g.node.renewed.next()
		id, underWay, err := g.takeLead(ctx)
		var retry <-chan time.Time
		if err != nil {
			retry = g.clock.At(g.clock.Now().Add(RenewInterval))
		} else if id != "" {
			g.leadAs(ctx, id, underWay, work)
			continue
		}
		select {
		case <-renewed:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// takeLead returns this node's id if it leads now, with the cards that were out of date.
func (g *Gate) takeLead(ctx context.Context) (id string, underWay []approval.Card, err error) {
	if dir := g.store.LastDirectory(); dir.Leader != "" && dir.Leader != g.node.id() {
		return "", nil, nil
	}
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		dir := tx.Directory()
		if id = g.node.id(); !dir.HasNode(id) || (dir.Leader != "" && dir.Leader != id) {
			id = ""
			return nil
		}
		if underWay, err = tx.StaleCards(); err != nil {
			return err
		}
		return tx.SetLeader(id)
	})
	return id, underWay, err
}

func (g *Gate) leadAs(ctx context.Context, id string, underWay []approval.Card, work func(context.Context)) {
	leading, stop := context.WithCancel(store.AsLeader(ctx, id))
	defer stop()
	if g.store.Shared() {
		g.log.InfoContext(ctx, "this node now talks to the chat service")
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		work(leading)
	}()
	settled := g.clock.At(g.clock.Now().Add(settleAfterTakeover))
	for renewed := g.node.renewed.next(); ctx.Err() == nil && g.node.id() == id; {
		select {
		case <-renewed:
			renewed = g.node.renewed.next()
		case <-settled:
			for _, card := range underWay {
				g.editAgain(ctx, card.ID)
			}
		case <-ctx.Done():
		}
	}
	stop()
	<-stopped
	if ctx.Err() != nil {
		return
	}
	for cardID := range g.sending.Range {
		g.editAgain(ctx, cardID.(int64))
	}
}

func (g *Gate) editAgain(ctx context.Context, cardID int64) {
	err := g.updateCard(ctx, cardID, func(tx *store.Tx, _ *approval.Request, card approval.Card) error {
		card.Wanted++
		return tx.SaveCard(card)
	})
	if err != nil && ctx.Err() == nil {
		g.log.WarnContext(ctx, "cannot have a card edited again after a takeover", "error", err)
	}
}
