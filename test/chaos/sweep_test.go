package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

var errInjected = errors.New("the database failed, as the test arranged")

// telling is one run through a story, in which the store's Nth operation fails.
type telling struct {
	*gatetest.World
	t        *testing.T
	observer *store.Store // on the same database, with no faults
	label    string       // unique to the telling
	nth      int
	after    bool // the operation takes effect first

	mu         sync.Mutex
	operations int
	statement  string // the one that failed
	requests   []string
}

// story is what happens from a request to its end. It checks that it ends as it should.
type story func(*telling)

func (s *telling) fault(statement string, done bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if done != s.after {
		return nil
	}
	if s.operations++; s.operations != s.nth {
		return nil
	}
	s.statement = statement
	return errInjected
}

func (s *telling) struck() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.statement
}

func (s *telling) fail(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("%s, with operation %d failing (after its effect: %t): %s", fmt.Sprintf(format, args...), s.nth, s.after, s.struck())
}

// step makes a call as a client does: once more if the store failed. The second may be refused
// with one of the given codes, since the first may have taken effect.
func (s *telling) step(call func(context.Context) (*approval.Request, error), onRepeat ...api.Code) *approval.Request {
	s.t.Helper()
	r, err := call(s.t.Context())
	if errors.Is(err, errInjected) {
		s.checkRecord()
		if r, err = call(s.t.Context()); slices.Contains(onRepeat, approval.CodeOf(err)) {
			return nil
		}
	}
	if err != nil {
		s.fail("%v", err)
	}
	if !slices.Contains(s.requests, r.ID) {
		s.requests = append(s.requests, r.ID)
	}
	return r
}

// until waits for work in the background. Once the fault has struck, time passes, for retries.
func (s *telling) until(what string, holds func() bool) {
	s.t.Helper()
	if !check.Eventually(func() bool {
		if holds() {
			return true
		}
		if s.struck() != "" {
			s.Clock.Advance(2 * time.Second)
		}
		return false
	}) {
		s.fail("gave up waiting for %s", what)
	}
}

// checkRecord holds each request against its audit, as one snapshot behind the gate's back.
func (s *telling) checkRecord() {
	s.t.Helper()
	for _, id := range s.requests {
		var (
			r       *approval.Request
			entries []api.AuditEntry
		)
		s.Must(s.observer.Write(s.t.Context(), func(tx *store.Tx) (err error) {
			if r, err = tx.Request(id); err == nil {
				entries, _, err = tx.Entries(store.AuditFilter{RequestID: id})
			}
			return err
		}))
		slices.Reverse(entries)
		if fault := auditFault(s.Wire(r), entries); fault != "" {
			s.fail("it is %s %s, and %s", r.Status, r.Outcome, fault)
		}
	}
}

// stored reads a request with no fault, and without counting as an operation.
func (s *telling) stored(id string) *approval.Request {
	r, err := s.observer.Read(s.t.Context()).Request(id)
	s.Must(err)
	return r
}

func (s *telling) expect(what string, got, want any) {
	s.t.Helper()
	if got != want {
		s.fail("%s: got %v, want %v", what, got, want)
	}
}

// sweep tells a story again and again on one gate, so that whatever a fault leaves behind meets
// the next telling. It stops when N has passed the story's length, which work in the background
// can vary a little.
func sweep(t *testing.T, w *gatetest.World, tell story) {
	observer := storetest.Open(t, w.Location, store.Options{Clock: w.Clock})
	for _, after := range []bool{false, true} {
		var faults, commits int
		for nth, missed := 1, 0; missed < 3; nth++ {
			s := &telling{World: w, t: t, observer: observer, label: fmt.Sprintf("%t-%04d", after, nth), nth: nth, after: after}
			w.Clock.Advance(5 * time.Second) // for the chat's rate
			w.SetFault(s.fault)
			tell(s)
			w.SetFault(nil)
			s.checkRecord()
			open, err := observer.Read(t.Context()).OpenIDs()
			w.Must(err)
			s.expect("requests left open", len(open), 0)
			switch s.struck() {
			case "":
				missed++
			case "COMMIT":
				commits++
				fallthrough
			default:
				faults, missed = faults+1, 0
			}
		}
		t.Logf("failed %d operations, of which %d commits (after their effect: %t)", faults, commits, after)
		if faults < 10 || commits < 1 {
			t.Error("too tame")
		}
		check.Equal(t, chainFault(t.Context(), w.Location, faults), "")
		storetest.CheckLoads(t, w.Location)
	}
}

// timeless keeps requests from lapsing, however many retries a test lets time pass for.
func timeless(actions ...gate.Action) gate.Config {
	const ages = 10_000 * time.Hour
	return gate.Config{Queue: true, Expires: ages, StagedExpires: ages, CallerGrace: ages, GrantLife: ages, Actions: actions}
}
