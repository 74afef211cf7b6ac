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
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/secret"
)

// The defaults of Config.
const (
	DefaultExpires         = 10 * time.Minute
	DefaultStagedExpires   = time.Hour
	DefaultCallerGrace     = 30 * time.Second
	DefaultGrantLife       = 30 * 24 * time.Hour
	DefaultRepeatWindow    = 5 * time.Minute
	DefaultPendingBytes    = 64 << 20
	DefaultPendingPerAgent = 1000
)

// Config holds a gate's settings. A zero duration or limit takes its default.
type Config struct {
	Expires       time.Duration
	StagedExpires time.Duration
	CallerGrace   time.Duration
	GrantLife     time.Duration
	// RepeatWindow is how long a person's denial also answers the same call.
	RepeatWindow    time.Duration
	PendingPerAgent int
	// Policy is the rules to start with. With none, every call asks.
	Policy *policy.Policy
	// Actions are what agents may propose.
	Actions []Action
	// PendingBytes bounds the large arguments that one agent can have pending.
	PendingBytes int
	// Place names the machine and the address that this gate has bound. A lease from the same place
	// is a dead predecessor's, and ends at once.
	Place string
	// Queue makes the inbox a surface even while nobody has it open.
	Queue bool
	// Chats says that something delivers cards. Without it, a bound chat is no surface.
	Chats bool
	// Observe, if set, is told the steps of each commit through this node. It must not block.
	Observe func([]store.Step)
}

// Gate is safe for concurrent use. One that serves agents must Join, and then Run.
type Gate struct {
	store     *store.Store
	clock     clock.Clock
	log       *slog.Logger
	config    Config
	hub       *hub
	callers   *callers
	watchers  *watchers
	sweeper   sweeper
	node      node
	claimants sync.Map  // a request's id → its *claimant
	sending   sync.Map  // the ids of cards that were read for delivery, and not yet recorded
	macs      sync.Pool // keyed hashes, for fingerprints
	policy    atomic.Pointer[policy.Policy]
}

// New makes the one gate of a store.
func New(ctx context.Context, s *store.Store, config Config, log *slog.Logger) (*Gate, error) {
	config.Expires = cmp.Or(config.Expires, DefaultExpires)
	config.StagedExpires = cmp.Or(config.StagedExpires, DefaultStagedExpires)
	config.CallerGrace = cmp.Or(config.CallerGrace, DefaultCallerGrace)
	config.GrantLife = cmp.Or(config.GrantLife, DefaultGrantLife)
	config.PendingPerAgent = cmp.Or(config.PendingPerAgent, DefaultPendingPerAgent)
	config.PendingBytes = cmp.Or(config.PendingBytes, DefaultPendingBytes)
	config.RepeatWindow = cmp.Or(config.RepeatWindow, DefaultRepeatWindow)
	if config.Policy == nil {
		var err error
		if config.Policy, err = policy.Compile(nil, policy.Options{}); err != nil {
			return nil, err
		}
	}
	lastEntry, err := s.Read(ctx).LastEntryID()
	if err != nil {
		return nil, err
	}
	g := &Gate{
		store: s, clock: s.Clock(), log: log, config: config,
		hub: newHub(lastEntry), callers: newCallers(s.Clock(), config.CallerGrace), watchers: &watchers{},
	}
	g.SetPolicy(config.Policy)
	s.OnCommit(g.committed)
	return g, nil
}

func (g *Gate) committed(commit store.Commit) {
	for _, r := range commit.Requests {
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

// Clock is the clock that the gate goes by.
func (g *Gate) Clock() clock.Clock { return g.clock }

// Directory returns the people, chats, tokens and stop switch as they are now.
func (g *Gate) Directory(ctx context.Context) (*approval.Directory, error) {
	return g.store.Directory(ctx)
}

// Wire is a request as the API shows it.
func (g *Gate) Wire(r *approval.Request) api.Request { return r.Wire(g.store.LastDirectory()) }

// Authenticate finds the valid token that has this secret.
func (g *Gate) Authenticate(ctx context.Context, credential string) (approval.Token, error) {
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return approval.Token{}, err
	}
	token, known := dir.TokenByHash(secret.Hash(credential))
	if !known || !token.Valid(g.clock.Now()) {
		return approval.Token{}, errBadToken()
	}
	return token, nil
}

// Recognise is Authenticate with no query for a token that was valid a moment ago. It is only for
// Submit, Hook, Claim, Report, Cancel and Decide, which check the token again themselves.
func (g *Gate) Recognise(ctx context.Context, credential string) (approval.Token, error) {
	if token, known := g.store.LastDirectory().TokenByHash(secret.Hash(credential)); known && token.Valid(g.clock.Now()) {
		return token, nil
	}
	return g.Authenticate(ctx, credential)
}

// reauthenticate is stillValid outside a transaction.
func (g *Gate) reauthenticate(ctx context.Context, token approval.Token) (*approval.Directory, error) {
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return nil, err
	}
	if current, known := dir.Token(token.ID); !known || !current.Valid(g.clock.Now()) {
		return nil, errBadToken()
	}
	return dir, nil
}

func errBadToken() error {
	return approval.Refuse(api.CodeUnauthorized,
		"this gate does not know that token, or it was revoked; make one with `assent tokens create` on the gate's machine")
}

func errNoRequest() *approval.Refusal {
	return approval.Refuse(api.CodeNotFound, "there is no request with that id; list them with `assent pending`")
}

func requireAgent(token approval.Token) error {
	if token.Agent == "" {
		return approval.Refuse(api.CodeForbidden,
			"this is a person's token, which must never be in an agent's hands; use one from `assent tokens create --agent NAME`")
	}
	return nil
}

func requirePerson(token approval.Token) error {
	if token.Person == "" {
		return approval.Refuse(api.CodeForbidden,
			"this is an agent's token, and only a person may do that; use one from `assent tokens create --person NAME`")
	}
	return nil
}

// stillValid checks a token again inside a transaction.
func stillValid(tx *store.Tx, id string) (approval.Token, error) {
	token, known := tx.Directory().Token(id)
	if !known || !token.Valid(tx.Now) {
		return token, errBadToken()
	}
	return token, nil
}

// current reads a request, after storing whatever has happened to it by itself.
func (g *Gate) current(tx *store.Tx, id string) (*approval.Request, error) {
	r, err := tx.Request(id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errNoRequest()
	} else if err != nil {
		return nil, err
	}
	if r.Lapse(tx.Now, g.callerGone(r, tx.Directory()), tx.Directory()) {
		return r, tx.SaveRequest(r, r.StateEntry(approval.Actor{}, tx.Now))
	}
	return r, nil
}

// update runs change on the current state of a request, and returns the state that it leaves.
func (g *Gate) update(ctx context.Context, id string, change func(*store.Tx, *approval.Request) error) (*approval.Request, error) {
	var r *approval.Request
	err := g.store.Write(ctx, func(tx *store.Tx) (err error) {
		if r, err = g.current(tx, id); err != nil {
			return err
		}
		return change(tx, r)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// refusal is a no that the state of a request causes.
func refusal(r *approval.Request, code api.Code, message string) *approval.Refusal {
	return &approval.Refusal{Code: code, Message: message, Request: r}
}

func errPaused(r *approval.Request, pause approval.Pause) *approval.Refusal {
	return refusal(r, api.CodePaused, pausedDetail(pause))
}

func pausedDetail(pause approval.Pause) string {
	return "The gate was paused by " + pause.By + ". Nothing is approved until a person resumes it with /resume or `assent resume`."
}
