//go:build unix

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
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

// panel is the people who may decide a call, and how many of them must approve it.
type panel struct {
	people []*person
	quorum int
}

// job is one request: its plan, which the seed fixes, and what was seen of it from outside the gate.
type job struct {
	label     string // in its arguments, and so on its cards
	random    *rand.Rand
	fate      fate
	staged    bool
	question  bool // it asks for a colour, and to approve it means to answer it
	edited    bool // people edit its amount before they decide it
	claimants int  // above 1, they race for the one approval
	ask       api.Submission
	chat      *telegramtest.Chat // nil if no card is sent to Telegram
	channel   string             // empty if no card is sent to Slack
	entitled  panel
	ifLarge   panel // who takes over once an edit has made the amount large; empty if none will
	intruders []*person

	mu       sync.Mutex
	id       string
	ballots  []*ballot
	edits    int      // how many amounts people have thought of
	runs     []int    // the amount that each run by a caller had
	told     []string // the answer that the agent got
	unbacked bool     // a run began before enough approvals of its amount had been sent
	tampered bool     // a claim for other arguments, or of a question, succeeded
	gaveUp   bool     // a caller met an outage that outlasted its request
	takenOff bool     // the gate acknowledged a cancellation
}

// ballot is one attempt to decide, to edit or to answer, as its person meant it.
type ballot struct {
	by       *person
	decision api.Decision // empty for an answer, and for an edit that approves nothing
	amount   int          // the one that they were shown, or with edits, the one that they typed
	edits    bool
	stale    bool   // they knew by then that the call had been edited since they were shown it
	colour   string // their answer to a question

	tap     *telegramtest.Tap // nil unless on Telegram
	onSlack bool
	inChat  bool
	answer  answer
}

type answer int

const (
	unanswered answer = iota
	decided
	counted // as a vote with more needed, or as an edit
	refused
)

var (
	labelPattern  = regexp.MustCompile(`job-\d{6}`)
	amountPattern = regexp.MustCompile(`amount"?: ?(\d+)`)
)

// amountIn reads the amount in a call's JSON, or on its card. It is 0 if there is none.
func amountIn[Text ~string | ~[]byte](text Text) int {
	match := amountPattern.FindStringSubmatch(string(text))
	if match == nil {
		return 0
	}
	amount, _ := strconv.Atoi(match[1]) // they are digits
	return amount
}

func (c *chaos) plan(number int, chatShare float64) *job {
	random := rand.New(rand.NewPCG(*seed, uint64(number)))
	j := &job{label: fmt.Sprintf("job-%06d", number), random: random, claimants: pick(random, []int{1, 1, 2, 3})}
	j.fate = pick(random, []fate{approved, approved, approved, approved, approved, denied, contested, withdrawn, lastGasp, ignored, ignored, forbidden})
	args := fmt.Appendf(nil, `{"label":%q,"amount":%d}`, j.label, smallAmount)
	j.ask = api.Submission{Tool: "refund", Args: args, Project: "desk", ExpiresIn: api.Duration(2 * time.Minute)}

	initiator, inChat := pick(random, c.desks), random.Float64() < chatShare
	j.entitled, j.intruders = panel{[]*person{initiator}, 1}, []*person{pick(random, c.phones)}
	switch {
	case j.fate == forbidden:
		j.ask.Tool = "wipe"
	case inChat && random.IntN(10) == 0:
		j.ask.Tool, j.entitled = "deploy", panel{c.ops, 2}
		j.chat, j.intruders = c.telegram.Private(c.ops[0].user), []*person{c.stranger, initiator}
		j.channel = c.slack.DM(c.ops[0].member)
	case inChat:
		i := random.IntN(len(c.phones))
		initiator = c.phones[i]
		j.entitled.people, j.intruders = []*person{initiator}, []*person{c.stranger, c.phones[(i+1)%len(c.phones)]}
		c.planChat(j, initiator)
	}
	j.ask.Initiator = initiator.name
	isRefund, inGroup := j.ask.Tool == "refund", j.ask.Chat != ""
	switch {
	case isRefund && (random.IntN(8) == 0 || inGroup && random.IntN(3) == 0):
		c.planQuestion(j)
	case isRefund && random.IntN(4) == 0:
		j.staged, j.ask.Tool = true, "record"
		c.planEdits(j)
	case j.fate != forbidden:
		c.planEdits(j)
	}
	j.ask.Detached = number%4 == 0 && !j.staged && !j.question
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

// panelFor is who may decide the call while it has that amount.
func (j *job) panelFor(amount int) panel {
	if amount >= largeAmount {
		return j.ifLarge
	}
	return j.entitled
}

// admits reports whether a person may decide the request at any point of its plan.
func (j *job) admits(p *person) bool {
	return slices.Contains(j.entitled.people, p) || slices.Contains(j.ifLarge.people, p)
}

// isVoteFor reports whether a ballot approves that very amount, and is by someone who may. No amount
// is used twice, so a vote from before an edit is never one for the call after it.
func (j *job) isVoteFor(b *ballot, amount int) bool {
	return b.decision.Approves() && b.amount == amount && slices.Contains(j.panelFor(amount).people, b.by)
}

// backed reports whether enough people have sent an approval of an amount that the rules allow.
func (j *job) backed(amount int) bool {
	approvers := map[*person]bool{}
	for _, b := range j.ballots {
		if j.isVoteFor(b, amount) {
			approvers[b.by] = true
		}
	}
	allowed := j.fate != forbidden && !j.question && amount < deniedAmount
	return allowed && len(approvers) >= max(j.panelFor(amount).quorum, 1)
}

func (j *job) ran(args json.RawMessage) {
	j.note(func() {
		j.runs = append(j.runs, amountIn(args))
		j.unbacked = j.unbacked || !j.backed(amountIn(args))
	})
}

func (j *job) record(b *ballot) { j.note(func() { j.ballots = append(j.ballots, b) }) }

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
	case text == "Decision recorded", text == "Answer sent", text == "Question skipped":
		return decided
	case text == "Vote recorded; more approvals are needed":
		return counted
	case strings.HasPrefix(text, "The gate could not record that"):
		return unanswered
	}
	return refused
}
