package run

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// Countdown tells standard error who is being asked, and how long they have.
type Countdown struct {
	done    chan struct{}
	ticking sync.WaitGroup
}

// Start shows a pending request. On a terminal, the time left ticks until Stop.
func (c *Countdown) Start(r api.Request) {
	// Both times are the gate's, whose clock need not agree with this machine's.
	life := r.ExpiresAt.Sub(r.CreatedAt)
	deadline := time.Now().Add(life)
	whom := cmp.Or(r.Needed, approval.OneOf(r.Approvers))
	asking := redact.Line(fmt.Sprintf("asking %s (request %s)", whom, r.ID))
	if !console.IsTerminal(os.Stderr) {
		console.Warn("%s; expires in %s", asking, card.Remaining(life))
		return
	}
	console.Warn("%s", asking)
	c.done = make(chan struct{})
	c.ticking.Go(func() {
		const overwrite = "\r%-38s\r"
		for tick := time.Tick(time.Second); ; {
			fmt.Fprintf(os.Stderr, overwrite, "assent: "+card.Remaining(time.Until(deadline))+" left; Ctrl-C cancels")
			select {
			case <-tick:
			case <-c.done:
				fmt.Fprintf(os.Stderr, overwrite, "")
				return
			}
		}
	})
}

// Stop clears the time left, if that is shown.
func (c *Countdown) Stop() {
	if c.done != nil {
		close(c.done)
		c.ticking.Wait()
	}
}
