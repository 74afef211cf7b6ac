//go:build unix

package chaos

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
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
	chat      *telegramtest.Chat // nil if no card is sent to Telegram
	channel   string             // empty if no card is sent to Slack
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
	tap      *telegramtest.Tap // nil unless on Telegram
	onSlack  bool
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

func (c *chaos) plan(number int, chatShare float64) *job {
	random := rand.New(rand.NewPCG(*seed, uint64(number)))
	j := &job{label: fmt.Sprintf("job-%06d", number), random: random, quorum: 1, claimants: pick(random, []int{1, 1, 2, 3})}
	j.fate = pick(random, []fate{approved, approved, approved, approved, approved, denied, contested, withdrawn, lastGasp, ignored, ignored, forbidden})
	j.ask = api.Submission{Tool: "refund", Args: arguments(j.label), Project: "desk", ExpiresIn: api.Duration(2 * time.Minute)}

	initiator, inChat := pick(random, c.desks), random.Float64() < chatShare
	j.entitled, j.intruders = []*person{initiator}, []*person{pick(random, c.phones)}
	switch {
	case j.fate == forbidden:
		j.ask.Tool = "wipe"
	case inChat && random.IntN(10) == 0:
		j.ask.Tool, j.entitled, j.quorum = "deploy", c.ops, 2
		j.chat, j.intruders = c.telegram.Private(c.ops[0].user), []*person{c.stranger, initiator}
		j.channel = c.slack.DM(c.ops[0].member)
	case inChat:
		i := random.IntN(len(c.phones))
		initiator = c.phones[i]
		j.entitled, j.intruders = []*person{initiator}, []*person{c.stranger, c.phones[(i+1)%len(c.phones)]}
		c.planChat(j, initiator)
	}
	j.ask.Initiator = initiator.name
	if j.staged = j.ask.Tool == "refund" && random.IntN(4) == 0; j.staged {
		j.ask.Tool = "record"
	}
	if j.fate == lastGasp || j.fate == ignored {
		j.ask.ExpiresIn = api.Duration(300 * time.Millisecond)
		if j.chat != nil || j.channel != "" {
			j.ask.ExpiresIn = api.Duration(2 * time.Second)
		}
	}
	return j
}

// planChat has a job asked in a group, or else in each of its initiator's private chats.
func (c *chaos) planChat(j *job, initiator *person) {
	inGroup, onSlack := j.random.IntN(3) == 0, initiator.member != ""
	switch {
	case inGroup && onSlack:
		j.channel = pick(j.random, c.channels)
		j.ask.Project, j.ask.Chat = "shop", "slack:"+j.channel
		j.intruders = []*person{c.slackStranger, c.members[(slices.Index(c.members, initiator)+1)%len(c.members)]}
	case inGroup:
		j.chat = pick(j.random, c.groups)
		j.ask.Project, j.ask.Chat = "shop", fmt.Sprint("telegram:", j.chat.ID())
	case onSlack:
		j.chat, j.channel = c.telegram.Private(initiator.user), c.slack.DM(initiator.member)
		j.intruders = append(j.intruders, c.slackStranger)
	default:
		j.chat = c.telegram.Private(initiator.user)
	}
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
	toast, answered := b.tap.Toast()
	if !answered {
		return unanswered
	}
	return readAnswer(toast.Text)
}

// readAnswer reads what the bot tells someone who has pressed a button.
func readAnswer(text string) answer {
	switch {
	case text == "Decision recorded":
		return decided
	case text == "Vote recorded; more approvals are needed":
		return counted
	case strings.HasPrefix(text, "The gate could not record that"):
		return unanswered
	}
	return refused
}
