//go:build unix

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

const callbackSecret = "whsec_Y2hhb3MtY2hhb3MtY2hhb3MtY2hhb3MtY2hhb3M="

// receiver takes the gate's callbacks. It lingers, so that kills catch calls that are open, and refuses some first tries.
type receiver struct {
	mu      sync.Mutex
	tries   map[string]int      // by the message's id
	taken   map[string][]string // the types of each request's messages, each as it was first taken
	takenAs map[string]bool     // those messages' ids
}

// startReceiver returns the section of assent.toml that names it.
func (c *chaos) startReceiver(t *testing.T) (settings string) {
	c.receiver = receiver{tries: map[string]int{}, taken: map[string][]string{}, takenAs: map[string]bool{}}
	verifier := check.Must(standardwebhooks.NewWebhook(callbackSecret))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its node was killed
		}
		var message api.Callback
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("a callback does not verify: %v", err)
		}
		if err := json.Unmarshal(body, &message); err != nil {
			t.Errorf("a callback cannot be read: %v", err)
		}
		if !pause(r.Context(), 50*time.Millisecond) || !c.receiver.take(r.Header.Get("Webhook-Id"), message) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(site.Close)
	file := filepath.Join(t.TempDir(), "secret")
	check.NoError(t, os.WriteFile(file, []byte(callbackSecret), 0o600))
	return fmt.Sprintf("\n[callbacks.app]\nurl = %q\nsecret_file = %q\n", site.URL, file)
}

func (r *receiver) take(id string, message api.Callback) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tries[id]++
	if r.tries[id] == 1 && len(r.tries)%5 == 0 {
		return false
	}
	if !r.takenAs[id] {
		r.takenAs[id] = true
		r.taken[message.Data.ID] = append(r.taken[message.Data.ID], message.Type)
	}
	return true
}

func (r *receiver) typesFor(requestID string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.taken[requestID])
}

func (r *receiver) countRepeated() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, tries := range r.tries {
		if tries > 1 {
			count++
		}
	}
	return count
}

// awaitCallback is an agent that has suspended its run: it makes no call to the gate until it is called back.
// If that never happens, it goes on all the same, and judgeCallbacks reports the loss.
func (c *chaos) awaitCallback(ctx context.Context, r api.Request) {
	ctx, cancel := context.WithDeadline(ctx, r.ExpiresAt.Add(check.Patience))
	defer cancel()
	for len(c.receiver.typesFor(r.ID)) == 0 {
		if !pause(ctx, 20*time.Millisecond) {
			return
		}
	}
}

// judgeCallbacks demands one message for each decision and ending in the audit, in that order, and no other.
func (c *chaos) judgeCallbacks(end *ending) {
	check.Await(c.t, "every callback to be delivered", func() bool {
		owed, err := c.store.Read(c.t.Context()).OldestCallbacks(1)
		return err == nil && len(owed) == 0
	})
	quietSteps := []string{approval.EventRequested, approval.EventVoted, approval.EventEdited, approval.EventClaimed}
	for id, r := range end.byID {
		calledBack := r.Detached || r.Kind != api.KindParked
		var want []string
		for _, e := range end.entries[id] {
			if calledBack && approval.ChangesState(e.Event) && !slices.Contains(quietSteps, e.Event) {
				want = append(want, "request."+e.Event)
			}
		}
		if got := c.receiver.typesFor(id); !slices.Equal(got, want) {
			c.breach(end, everyStepCalledBack, r, "its receiver took %q, and the audit has %q", got, want)
		}
	}
}

func (c *chaos) callbackCounts() []count {
	return []count{
		{"runs by callers that left and were called back", c.countJobs(func(j *job) bool { return j.ask.Detached && len(j.runs) > 0 }), byForm(5, 200)},
		{"callbacks that were sent again", c.receiver.countRepeated(), byForm(5, 200)},
	}
}
