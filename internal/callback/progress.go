package callback

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// This file has the steps in the life of one callback. Each is part of a transaction, and may be
// repeated after a commit whose result was lost.

const (
	// The wait after a failure starts short, since an approval may be about to expire, and doubles.
	firstWait   = time.Second
	longestWait = 5 * time.Minute
	// failingAfter is how long a callback must have been owed for a failure to be more than a blip.
	failingAfter = 15 * time.Second
	// failuresInOrder is how often a callback may fail before the next of its request is tried too.
	failuresInOrder = 10
)

var errNoLease = errors.New("this node holds no lease")

// take makes a callback the node's to send, and returns its body. It returns nil if there is nothing to send.
func take(tx *store.Tx, seen approval.Callback, node string, to approval.Receiver) ([]byte, error) {
	if !tx.Directory().HasNode(node) {
		return nil, errNoLease
	}
	c, owed, err := stillOwed(tx, seen)
	if !owed {
		return nil, err
	}
	free := c.Sender == "" && !c.NextAt.After(tx.Now)
	if !free && c.Sender != node {
		return nil, nil
	}
	if !to.Covers(c.Agent, c.Project) {
		return nil, setAside(tx, c)
	}
	c.Sender = node
	if err := tx.SaveCallback(c); err != nil {
		return nil, err
	}
	return tx.CallbackBody(c)
}

func stillOwed(tx *store.Tx, seen approval.Callback) (approval.Callback, bool, error) {
	c, err := tx.CallbackAgain(seen)
	if errors.Is(err, store.ErrNotFound) {
		return c, false, nil
	}
	return c, err == nil, err
}

// setAside leaves a callback that this node's section does not cover to a node whose section does.
// If there is none, it gives the callback up.
func setAside(tx *store.Tx, c approval.Callback) error {
	if slices.Contains(tx.Directory().ReceiversOf(c.Agent, c.Project), c.Receiver) {
		return retryLater(tx, c, notCovered)
	}
	return remove(tx, c, approval.EventCallbackGivenUp, "the callback's agent and project no longer cover this request")
}

// recordTry stores how a node's try went. A failure counts only if the callback is still that node's.
func recordTry(tx *store.Tx, sent approval.Callback, node string, f failure) error {
	c, owed, err := stillOwed(tx, sent)
	switch {
	case !owed:
		return err
	case f == "":
		return remove(tx, c, approval.EventCallbackDelivered, "")
	case c.Sender == node:
		return retryLater(tx, c, f)
	}
	return nil
}

// retryLater keeps a request's callbacks in order: a later one is tried only straight after the one
// before it has failed again. So a receiver that was down gets the earlier first, and yet one that it
// always refuses does not hold the rest for good.
func retryLater(tx *store.Tx, c approval.Callback, f failure) error {
	ofRequest, err := tx.CallbacksOf(c.RequestID, c.Receiver)
	if err != nil {
		return err
	}
	isFirst := ofRequest[0].Seq == c.Seq
	wasFailing := keepsFailing(c)

	c.Sender = ""
	c.Failures++
	c.FailedAt = tx.Now
	c.Failure = string(f)
	c.NextAt = approval.AfterEarlier
	if isFirst {
		c.NextAt = tx.Now.Add(waitAfter(c.Failures))
	}
	if err := tx.SaveCallback(c); err != nil {
		return err
	}
	if !isFirst || c.Failures >= failuresInOrder {
		if err := giveNextATurn(tx, c); err != nil {
			return err
		}
	}
	if keepsFailing(c) && !wasFailing { // once, however long it goes on
		return addToAudit(tx, c, approval.EventCallbackFailing, f.explain().what)
	}
	return nil
}

func keepsFailing(c approval.Callback) bool {
	return c.Failures > 1 && c.FailedAt.Sub(c.CreatedAt) >= failingAfter
}

func waitAfter(failures int) time.Duration {
	wait := firstWait
	for i := 1; i < failures && wait < longestWait; i++ {
		wait *= 2
	}
	return min(wait, longestWait)
}

// giveNextATurn makes the callback that follows c for its request and receiver due, if there is one.
func giveNextATurn(tx *store.Tx, c approval.Callback) error {
	ofRequest, err := tx.CallbacksOf(c.RequestID, c.Receiver)
	if err != nil {
		return err
	}
	for _, next := range ofRequest {
		if next.Seq > c.Seq {
			next.NextAt = time.Time{}
			return tx.SaveCallback(next)
		}
	}
	return nil
}

// remove ends a callback, and records how.
func remove(tx *store.Tx, c approval.Callback, event, why string) error {
	if err := tx.DeleteCallback(c); err != nil {
		return err
	}
	if err := giveNextATurn(tx, c); err != nil {
		return err
	}
	return addToAudit(tx, c, event, why)
}

func addToAudit(tx *store.Tx, c approval.Callback, event, why string) error {
	r, err := tx.Request(c.RequestID)
	if err != nil {
		return fmt.Errorf("read request %s for its callback: %w", c.RequestID, err)
	}
	entry := r.Entry(event, approval.Actor{}, tx.Now)
	entry.Detail = c.Type + " to " + c.Receiver
	if why != "" {
		entry.Detail += ": " + why
	}
	return tx.AuditRequest(r, entry)
}
