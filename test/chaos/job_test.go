//go:build unix

package chaos

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// fate is what the people who may decide a request, and its agent, mean to do with it.
type fate int

const (
	approved  fate = iota
	denied         // by a person
	contested      // approved and denied at once
	withdrawn      // approved and cancelled at once
	lastGasp       // approved as it expires
	ignored        // by all but intruders
	forbidden      // by a rule, and approved all the same
)

// job is one request: its plan, which the seed fixes, and what was seen of it from outside the gate.
type job struct {
	label     string // in its arguments, and so on its cards
	random    *rand.Rand
	fate      fate
	staged    bool
	claimants int // above 1, they race for the one approval
	ask       api.Submission
	chat      *telegramtest.Chat // nil if no card is sent
	entitled  []*person
	quorum    int
	intruders []*person

	mu       sync.Mutex
	id       string
	ballots  []*ballot
	runs     int
	unbacked bool // a run began before enough approvals had been sent
	tampered bool // a claim for other arguments succeeded
	gaveUp   bool // a caller met an outage that outlasted its request
	takenOff bool // the gate acknowledged a cancellation
}

// ballot is one attempt to decide.
type ballot struct {
	by       *person
	decision api.Decision
	tap      *telegramtest.Tap // nil through the API
	answer   answer
}

type answer int

const (
	unanswered answer = iota
	decided
	counted // as a vote, with more needed
	refused
)

var labelPattern = regexp.MustCompile(`job-\d{6}`)

func (c *cast) plan(telegram *telegramtest.Server, number int, telegramShare float64) *job {
	random := rand.New(rand.NewPCG(*seed, uint64(number)))
	j := &job{label: fmt.Sprintf("job-%06d", number), random: random, quorum: 1, claimants: pick(random, []int{1, 1, 2, 3})}
	j.fate = pick(random, []fate{approved, approved, approved, approved, approved, denied, contested, withdrawn, lastGasp, ignored, ignored, forbidden})
	j.ask = api.Submission{Tool: "refund", Args: arguments(j.label), Project: "desk", ExpiresIn: api.Duration(2 * time.Minute)}

	initiator, onTelegram := pick(random, c.desks), random.Float64() < telegramShare
	j.entitled, j.intruders = []*person{initiator}, []*person{pick(random, c.phones)}
	switch {
	case j.fate == forbidden:
		j.ask.Tool = "wipe"
	case onTelegram && random.IntN(10) == 0:
		j.ask.Tool, j.entitled, j.quorum = "deploy", c.ops, 2
		j.chat, j.intruders = telegram.Private(c.ops[0].user), []*person{c.stranger, initiator}
	case onTelegram:
		i := random.IntN(len(c.phones))
		initiator = c.phones[i]
		j.entitled, j.intruders = []*person{initiator}, []*person{c.stranger, c.phones[(i+1)%len(c.phones)]}
		if j.chat = telegram.Private(initiator.user); random.IntN(3) == 0 {
			j.chat = pick(random, c.groups)
			j.ask.Project, j.ask.Chat = "shop", fmt.Sprint("telegram:", j.chat.ID())
		}
	}
	j.ask.Initiator = initiator.name
	if j.staged = j.ask.Tool == "refund" && random.IntN(4) == 0; j.staged {
		j.ask.Tool = "record"
	}
	if j.fate == lastGasp || j.fate == ignored {
		j.ask.ExpiresIn = api.Duration(300 * time.Millisecond)
		if j.chat != nil {
			j.ask.ExpiresIn = api.Duration(2 * time.Second)
		}
	}
	return j
}

func (j *job) note(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
}

// backed reports whether enough of the people who may decide have sent an approval.
func (j *job) backed() bool {
	approvers := 0
	for _, p := range j.entitled {
		if slices.ContainsFunc(j.ballots, func(b *ballot) bool { return b.by == p && b.decision != api.Deny }) {
			approvers++
		}
	}
	return approvers >= j.quorum && j.fate != forbidden
}

func (j *job) ran() {
	j.note(func() {
		j.runs++
		j.unbacked = j.unbacked || !j.backed()
	})
}

// heard is the gate's answer so far.
func (b *ballot) heard() answer {
	if b.tap == nil {
		return b.answer
	}
	switch toast, answered := b.tap.Toast(); {
	case !answered:
		return unanswered
	case toast.Text == "Decision recorded":
		return decided
	case toast.Text == "Vote recorded; more approvals are needed":
		return counted
	}
	return refused
}
