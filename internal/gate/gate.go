// Package gate keeps the life of a request. It knows no surface: every one of them
// calls the same Decide.
//
// Methods return an *approval.Refusal for a deliberate no. Any other error is a fault of the
// store, after which nothing may be taken as approved.
package gate

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

// The defaults of Config.
const (
	DefaultExpires         = policy.DefaultExpires
	DefaultStagedExpires   = time.Hour
	DefaultDetachedExpires = 24 * time.Hour
	DefaultCallerGrace     = 30 * time.Second
	DefaultGrantLife       = 30 * 24 * time.Hour
	DefaultRepeatWindow    = 5 * time.Minute
	DefaultRemind          = 2 * time.Minute
	DefaultReplyWindow     = 30 * time.Minute
	DefaultPendingBytes    = 64 << 20
	DefaultPendingPerAgent = 1000
)

// Config holds a gate's settings. A zero duration or limit takes its default.
type Config struct {
	Expires         time.Duration
	StagedExpires   time.Duration
	DetachedExpires time.Duration
	CallerGrace     time.Duration
	GrantLife       time.Duration
	// RepeatWindow is how long a person's denial also answers the same call.
	RepeatWindow time.Duration
	// Remind is how long before a request expires its people are reminded of it. A negative one is never.
	Remind time.Duration
	// ReplyWindow is how long a finished agent waits for its next instruction from an owner who is away.
	ReplyWindow     time.Duration
	PendingPerAgent int
	// Policy is the rules to start with. With none, every call asks.
	Policy *policy.Policy
	// Actions are what agents may propose.
	Actions []Action
	// PendingBytes bounds the large arguments that one agent can have pending.
	PendingBytes int
	// WholeFiles stores a file's whole body even if no person is asked about its call.
	WholeFiles bool
	// Queue makes the inbox a surface even while nobody has it open.
	Queue bool
	// Namings are those of every chat service, by which a host names a chat or an initiator.
	Namings approval.Namings
	// Chats names the services that deliver cards. A bound chat of any other is no surface.
	Chats []string
	// HowToSetUpChat ends a sentence for a gate with no Chats, such as "give the gate a bot token".
	HowToSetUpChat string
	// Observe, if set, is told the steps of each commit through this node. It must not block.
	Observe func([]store.Step)
}

// Gate is safe for concurrent use. One that serves agents needs a node with a lease, and must Run.
type Gate struct {
	store     *store.Store
	clock     clock.Clock
	log       *slog.Logger
	config    Config
	hub       *hub
	fresh     *freshRequests
	callers   *callers
	watchers  *watchers
	sweeper   sweeper
	holdCheck holdCheck
	node      *cluster.Node
	claimants sync.Map  // a request's id → its *claimant
	macs      sync.Pool // keyed hashes, for fingerprints
	policy    atomic.Pointer[policy.Policy]

	keepingNewCaller sync.Mutex
}

// New makes the one gate of a store.
func New(ctx context.Context, s *store.Store, node *cluster.Node, config Config, log *slog.Logger) (*Gate, error) {
	config.Expires = cmp.Or(config.Expires, DefaultExpires)
	config.StagedExpires = cmp.Or(config.StagedExpires, DefaultStagedExpires)
	config.DetachedExpires = cmp.Or(config.DetachedExpires, DefaultDetachedExpires)
	config.CallerGrace = cmp.Or(config.CallerGrace, DefaultCallerGrace)
	config.GrantLife = cmp.Or(config.GrantLife, DefaultGrantLife)
	config.PendingPerAgent = cmp.Or(config.PendingPerAgent, DefaultPendingPerAgent)
	config.PendingBytes = cmp.Or(config.PendingBytes, DefaultPendingBytes)
	config.RepeatWindow = cmp.Or(config.RepeatWindow, DefaultRepeatWindow)
	config.Remind = cmp.Or(config.Remind, DefaultRemind)
	config.ReplyWindow = cmp.Or(config.ReplyWindow, DefaultReplyWindow)
	if config.Policy == nil {
		noRules, err := policy.Compile(nil, policy.Options{})
		if err != nil {
			return nil, err
		}
		config.Policy = noRules
	}
	lastEntry, err := s.Read(ctx).LastEntryID()
	if err != nil {
		return nil, err
	}
	g := &Gate{
		store: s, node: node, clock: s.Clock(), log: log, config: config,
		fresh: &freshRequests{byID: map[string]*approval.Request{}},
		hub:   newHub(lastEntry), callers: newCallers(s.Clock(), config.CallerGrace), watchers: &watchers{},
	}
	g.SetPolicy(config.Policy)
	s.OnCommit(g.committed)
	return g, nil
}

func (g *Gate) committed(commit store.Commit) {
	for _, r := range commit.Requests {
		g.fresh.stored(r)
		if !r.NeedsCaller() {
			g.callers.forget(r.ID)
		}
	}
	if g.config.Observe != nil {
		g.config.Observe(commit.Steps)
	}
	g.hub.publish(commit)
	for _, entry := range commit.Entries {
		g.logEntry(entry)
	}
}

// logEntry leaves out the entry's detail, which can hold a person's words.
func (g *Gate) logEntry(e api.AuditEntry) {
	attrs := make([]slog.Attr, 0, 9)
	for _, attr := range [...]struct{ key, value string }{
		{"request", e.RequestID}, {"agent", e.Agent}, {"tool", e.Tool}, {"decision", string(e.Decision)},
		{"reason", e.Reason}, {"chat", e.Chat}, {"person", e.Person}, {"actor", e.Actor}, {"surface", e.Surface},
	} {
		if attr.value != "" {
			attrs = append(attrs, slog.String(attr.key, attr.value))
		}
	}
	g.log.LogAttrs(context.Background(), slog.LevelInfo, e.Event, attrs...)
}

// current reads a request, after storing whatever has happened to it by itself.
func (g *Gate) current(tx *store.Tx, id string) (*approval.Request, error) {
	r, err := tx.Request(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, approval.ErrNoRequest()
	} else if err != nil {
		return nil, err
	}
	if err := g.applyLapse(tx, r); err != nil {
		return nil, err
	}
	for _, c := range tx.Directory().Chores {
		if err := enforceChore(tx, c, r); err != nil {
			return nil, err
		}
	}
	return r, g.escalate(tx, r)
}

// applyLapse stores the ending that time, the caller or the directory has brought about, if any.
func (g *Gate) applyLapse(tx *store.Tx, r *approval.Request) error {
	dir := tx.Directory()
	callerGone, before := g.callerGone(r, dir), r.State
	lapsed := r.Lapse(tx.Now, callerGone, dir)
	if !lapsed {
		return nil
	}
	if r.Status == api.StatusUndeliverable && !r.Seen { // the only ending that a sighting changes
		r.State = before
		if err := tx.RecallSeen(r); err != nil {
			return err
		}
		r.Lapse(tx.Now, callerGone, dir)
	}
	if err := keepLastMessage(tx, r); err != nil {
		return err
	}
	return tx.SaveTransition(r)
}

// update runs change on the current state of a request, and returns the state that it leaves.
func (g *Gate) update(ctx context.Context, id string, change func(*store.Tx, *approval.Request) error) (*approval.Request, error) {
	var r *approval.Request
	err := g.store.Write(ctx, func(tx *store.Tx) (err error) {
		r, err = g.current(tx, id)
		if err != nil {
			return err
		}
		return change(tx, r)
	}, g.store.AheadOfChange(id))
	if err != nil {
		return nil, err
	}
	return r, nil
}

// refusal is a no that the state of a request causes.
func refusal(r *approval.Request, code api.Code, message string) *approval.Refusal {
	return &approval.Refusal{Code: code, Message: message, Request: r}
}

func errPaused(r *approval.Request, dir *approval.Directory) *approval.Refusal {
	return refusal(r, api.CodePaused, pausedDetail(dir.PauseOf(r.Project)))
}

func pausedDetail(pause approval.Pause) string {
	subject := "The gate"
	if pause.Project != "" {
		subject = "This project"
	}
	return subject + " was paused by " + pause.By + ". Nothing is approved until a person resumes it with /resume or `assent resume`."
}
