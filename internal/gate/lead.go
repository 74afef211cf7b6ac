package gate

import (
	"context"
	"time"

	"github.com/assent/assent/internal/store"
)

// Lead runs work whenever this node is the one that talks to the chat service, until ctx ends.
// Work's context ends when the lead is lost, and the store refuses its writes from then on.
//
// The chat service cannot be fenced in that way: a former leader's edit can land after a newer
// one. So each side of a takeover has the cards that were under way edited again.
func (g *Gate) Lead(ctx context.Context, work func(context.Context)) {
	for ctx.Err() == nil {
		renewed := g.node.renewed.next()
		id, err := g.takeLead(ctx)
		var retry <-chan time.Time
		if err != nil {
			retry = g.clock.At(g.clock.Now().Add(RenewInterval))
		} else if id != "" {
			g.leadAs(ctx, id, work)
			continue
		}
		select {
		case <-renewed:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// takeLead returns this node's id if it leads now.
func (g *Gate) takeLead(ctx context.Context) (id string, err error) {
	if dir := g.store.LastDirectory(); dir.Leader != "" && dir.Leader != g.node.id() {
		return "", nil
	}
	err = g.store.Write(ctx, func(tx *store.Tx) error {
		dir := tx.Directory()
		if id = g.node.id(); !dir.HasNode(id) || (dir.Leader != "" && dir.Leader != id) {
			id = ""
			return nil
		}
		stale, err := tx.StaleCards()
		if err != nil {
			return err
		}
		var underWay []int64
		for _, card := range stale {
			if card.MessageID != 0 {
				underWay = append(underWay, card.ID)
			}
		}
		if err := distrust(tx, underWay); err != nil {
			return err
		}
		return tx.SetLeader(id)
	})
	return id, err
}

func (g *Gate) leadAs(ctx context.Context, id string, work func(context.Context)) {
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
	for renewed := g.node.renewed.next(); ctx.Err() == nil && g.node.id() == id; renewed = g.node.renewed.next() {
		var due <-chan time.Time
		if next := g.recheckCards(ctx); !next.IsZero() {
			due = g.clock.At(next)
		}
		select {
		case <-renewed:
		case <-due:
		case <-ctx.Done():
		}
	}
	stop()
	<-stopped
	for ctx.Err() == nil && g.confessEdits(ctx) != nil {
		select {
		case <-g.clock.At(g.clock.Now().Add(RenewInterval)):
		case <-ctx.Done():
		}
	}
}

// confessEdits has the cards edited again that this node may have touched after it lost the lead.
func (g *Gate) confessEdits(ctx context.Context) error {
	var touched []int64
	for cardID := range g.sending.Range {
		touched = append(touched, cardID.(int64))
	}
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		if err := editAgain(tx, touched); err != nil {
			return err
		}
		return distrust(tx, touched)
	})
	if err == nil {
		g.sending.Clear()
	}
	return err
}
