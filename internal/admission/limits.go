package admission

import (
	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Small is the size, in bytes, up to which a body or an answer is small. Small and large ones are
// counted apart, so that no number of large ones keeps a small one out.
const Small = 64 << 10

// resource is something that calls use up while they are open.
type resource int

const (
	calls resource = iota // being received, worked on or answered
	smallBytes
	largeBytes
	waits
	smallWaitingBytes
	largeWaitingBytes
	streams
	resourceCount
)

// inFlight reports whether a resource comes free by itself within moments.
func (r resource) inFlight() bool { return r == calls || r == smallBytes || r == largeBytes }

func (r resource) String() string {
	switch r {
	case calls:
		return "calls in flight"
	case smallBytes, largeBytes:
		return "bytes in flight"
	case waits:
		return "open waits"
	case smallWaitingBytes, largeWaitingBytes:
		return "bytes in open waits"
	default:
		return "open event streams"
	}
}

// amounts has a number for each resource.
type amounts [resourceCount]int

// limits are the bounds of one token, and of all in a room together.
type limits struct{ token, all amounts }

// Turns bound the calls that are worked on at one time. All of them together are fewer than the
// writes that share one commit, so a person's write waits behind about one commit of theirs.
const (
	turnsPerToken = 96
	turnsInAll    = 192
)

// limitsFor lets a token ask for, and wait on, as many small requests at once as it may have pending.
// It has twice as many waits, since a caller that reconnects may open one before its last is seen to end.
func limitsFor(pending int) limits {
	pending = max(pending, 1000)
	token := amounts{
		calls:             pending,
		smallBytes:        16 << 20,
		largeBytes:        2 * api.MaxBody,
		waits:             2 * pending,
		smallWaitingBytes: 2 * Small * pending, // a claim holds its own arguments, and the stored ones
		largeWaitingBytes: 24 << 20,
		streams:           64,
	}
	all := amounts{
		calls:             4 * token[calls],
		smallBytes:        4 * token[smallBytes],
		largeBytes:        3 * token[largeBytes],
		waits:             10 * token[waits],
		smallWaitingBytes: 2 * token[smallWaitingBytes],
		largeWaitingBytes: 2 * token[largeWaitingBytes],
		streams:           16 * token[streams],
	}
	return limits{token, all}
}

func (l limits) times(factor int) limits {
	for r := range resourceCount {
		l.token[r] *= factor
		l.all[r] *= factor
	}
	return l
}

func errBusy(who string, what resource) error {
	return approval.Refuse(api.CodeBusy, "%s has too many %s; this call had no effect, so send it again in a moment", who, what)
}
