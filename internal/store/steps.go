package store

import (
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Step is an audit entry about a request, with none of the agent's text.
type Step struct {
	Event, Reason string
	Age           time.Duration // of the request
}

func (tx *Tx) step(r *approval.Request, e api.AuditEntry) {
	tx.commit.Steps = append(tx.commit.Steps, Step{e.Event, e.Reason, tx.Now.Sub(r.CreatedAt)})
}
