package directory

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// StampLife is how long a stamp can be spent.
const StampLife = 10 * time.Second

const ticketStamp store.TicketKind = "stamp" // a stamp that has been spent

// PageSecret returns the secret from which the key of each open inbox page is derived. It is the
// same for every node and after a restart, and is made at the first call.
func (k *Keeper) PageSecret(ctx context.Context) (string, error) {
	var secret string
	err := k.store.Write(ctx, func(tx *store.Tx) error {
		var err error
		secret, err = tx.Note(store.PageSecretNote)
		if err != nil {
			return err
		}
		if secret != "" {
			return nil
		}
		secret = rand.Text() + rand.Text()
		return tx.SetNote(store.PageSecretNote, secret)
	})
	if err != nil {
		return "", fmt.Errorf("read the inbox's secret: %w", err)
	}
	return secret, nil
}

// NewStamp returns a stamp, which a page puts on one write so that the write can be neither
// repeated nor delivered late. It is no credential: a session needs its own secrets all the same.
func (k *Keeper) NewStamp(nodeID string) string {
	expires := k.store.Clock().Now().Add(StampLife)
	return fmt.Sprintf("%s.%d.%s", nodeID, expires.UnixMicro(), rand.Text())
}

// SpendStamp refuses a stamp that has been spent, has run out, or is from a node that has gone.
func (k *Keeper) SpendStamp(ctx context.Context, stamp string) error {
	stale := approval.Refuse(api.CodeEnded, "That reached the gate too late, so nothing was done. Try again.")
	fields := strings.Split(stamp, ".")
	if len(fields) != 3 {
		return stale
	}
	nodeID := fields[0]
	expires, err := strconv.ParseInt(fields[1], 10, 64)
	if err != nil {
		return stale
	}
	return k.store.Write(ctx, func(tx *store.Tx) error {
		// A repeat is looked for first, since "nothing was done" would be untrue of it.
		_, err := tx.Ticket(ticketStamp, stamp)
		if err == nil {
			return approval.Refuse(api.CodeEnded, "The gate has had that already, and did not do it again.")
		}
		if !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if tx.Now.UnixMicro() >= expires || !tx.Directory().HasNode(nodeID) {
			return stale
		}
		// It is remembered for longer than it lasts, since the clocks of nodes can differ.
		return tx.PutTicket(ticketStamp, stamp, "", time.Hour)
	})
}
