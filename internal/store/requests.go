package store

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
)

type request = approval.Request

// requestCall is what only an edit can change.
var requestCall = []field[request]{
	number("seq", func(r *request) *int64 { return &r.Seq }),
	text("id", func(r *request) *string { return &r.ID }),
	text("kind", func(r *request) *api.Kind { return &r.Kind }),
	moment("created_at", func(r *request) *time.Time { return &r.CreatedAt }),
	moment("expires_at", func(r *request) *time.Time { return &r.ExpiresAt }),
	text("agent", func(r *request) *string { return &r.Agent }),
	text("token_id", func(r *request) *string { return &r.TokenID }),
	text("tool", func(r *request) *string { return &r.Tool }),
	rawJSON("args", func(r *request) *[]byte { return &r.Args }),
	number("masked", func(r *request) *int { return &r.Masked }),
	object("shortened", func(r *request) *[]api.Shortened { return &r.Shortened }),
	freeText("summary", func(r *request) *string { return &r.Summary }),
	text("project", func(r *request) *string { return &r.Project }),
	text("session", func(r *request) *string { return &r.Session }),
	text("cwd", func(r *request) *string { return &r.Cwd }),
	text("initiator", func(r *request) *string { return &r.Initiator }),
	spelled("place", func(r *request) *approval.Place { return &r.Chat }),
	spelled("guest_account", func(r *request) *approval.Account { return &r.Guest }),
	mark("detached", func(r *request) *bool { return &r.Detached }),
	object("question", func(r *request) *approval.Question { return &r.Question }),
	text("private_to", func(r *request) *string { return &r.PrivateTo }),
	flag("editable", func(r *request) *bool { return &r.Editable }),
	object("edit", func(r *request) *approval.Edit { return &r.Edit }),
	list("facts", func(r *request) *[]api.Fact { return &r.Facts }),
	text("premise", func(r *request) *string { return &r.Premise }),
	text("fingerprint", func(r *request) *string { return &r.Fingerprint }),
	text("scope_kind", func(r *request) *approval.ScopeKind { return &r.Scope.Kind }),
	text("scope_key", func(r *request) *string { return &r.Scope.Key }),
	text("scope_name", func(r *request) *string { return &r.ScopeName }),
	text("unbound_key", func(r *request) *string { return &r.UnboundKey }),
	list("call_kinds", func(r *request) *[]approval.CallKind { return &r.Kinds }),
	flag("leaves_sandbox", func(r *request) *bool { return &r.LeavesSandbox }),
	text("idempotency_key", func(r *request) *string { return &r.IdempotencyKey }),
	text("body_fingerprint", func(r *request) *string { return &r.BodyFingerprint }),
	text("call_identity", func(r *request) *string { return &r.Identity }),
	rawJSON("annotations", func(r *request) *[]byte { return &r.Annotations }),
	text("hook_id", func(r *request) *string { return &r.Hook.ID }),
	text("hook_args", func(r *request) *string { return &r.Hook.Args }),
	text("hook_root", func(r *request) *string { return &r.Hook.Root }),
	object("origin", func(r *request) *api.Origin { return &r.Origin }),
	object("hook_sandbox", func(r *request) *api.Sandbox { return &r.Hook.Sandbox }),
	object("hook_disk", func(r *request) *api.Disk { return &r.Hook.Disk }),
	list("hook_protected", func(r *request) *[]string { return &r.Hook.Protected }),
	text("judged_as", func(r *request) *approval.JudgedAs { return &r.JudgedAs }),
	moment("judged_at", func(r *request) *time.Time { return &r.JudgedAt }),
	list("deciding_rules", func(r *request) *[]string { return &r.DecidingRules }),
	list("notes", func(r *request) *[]string { return &r.Notes }),
	list("requirements", func(r *request) *[]approval.Requirement { return &r.Requirements }),
}

// requestState is what changes.
var requestState = []field[request]{
	text("status", func(r *request) *api.Status { return &r.Status }),
	text("outcome", func(r *request) *api.Outcome { return &r.Outcome }),
	deadline("due_at", (*request).DueAt),
	text("reason", func(r *request) *api.Reason { return &r.Reason }),
	text("detail", func(r *request) *string { return &r.Detail }),
	list("votes", func(r *request) *[]api.Vote { return &r.Votes }),
	list("escalations", func(r *request) *[]approval.Escalation { return &r.Escalations }),
	deadline("escalates_at", (*request).EscalatesAt),
	text("decision", func(r *request) *api.Decision { return &r.Decision }),
	freeText("comment", func(r *request) *string { return &r.Comment }),
	list("answer", func(r *request) *[]string { return &r.Answer }),
	list("ticks", func(r *request) *[]approval.Tick { return &r.Ticks }),
	moment("decided_at", func(r *request) *time.Time { return &r.DecidedAt }),
	text("decided_by", func(r *request) *string { return &r.DecidedBy.Person }),
	text("decided_by_actor", func(r *request) *string { return &r.DecidedBy.Label }),
	text("decided_by_surface", func(r *request) *string { return &r.DecidedBy.Surface }),
	text("grant_id", func(r *request) *string { return &r.GrantID }),
	list("more_grants", func(r *request) *[]approval.GrantRef { return &r.MoreGrants }),
	text("offered_kind", func(r *request) *string { return &r.OfferedKind }),
	text("claim_key", func(r *request) *string { return &r.ClaimKey }),
	moment("claimed_at", func(r *request) *time.Time { return &r.ClaimedAt }),
	freeText("result", func(r *request) *string { return &r.Result }),
	text("hook_stage", func(r *request) *api.HookStage { return &r.Stage }),
	rawJSON("payload", func(r *request) *[]byte { return &r.Payload }),
	text("held_by", func(r *request) *string { return &r.HeldBy }),
	text("runner", func(r *request) *string { return &r.Runner }),
	list("caller_nodes", func(r *request) *[]string { return &r.CallerNodes }),
	flag("routed", func(r *request) *bool { return &r.Routed }),
	flag("seen", func(r *request) *bool { return &r.Seen }),
	flag("tap_again", func(r *request) *bool { return &r.TapAgain }),
}

// deadline is a column that is derived from a request, so that an index can find those whose time has come.
func deadline(column string, of func(*request) time.Time) field[request] {
	return field[request]{
		column: column,
		value:  func(r *request) any { return micros(of(r)) },
		same:   func(a, b *request) bool { return of(a).Equal(of(b)) },
	}
}

var requests = newTable("requests", slices.Concat(requestCall, requestState)...)

// Request finds a request by its id.
func (r Reader) Request(id string) (*approval.Request, error) {
	if !storable(id) {
		return nil, ErrNotFound
	}
	found := new(request)
	if err := r.lookUp(requestByID(id), requests.targets(found)...); err != nil {
		return nil, err
	}
	return found, nil
}

// RequestIDByKey finds the request that an agent made with an idempotency key.
func (r Reader) RequestIDByKey(agent, key string) (id string, err error) {
	err = r.lookUp(requestIDByKey(agent, key), &id)
	return id, err
}

func requestIDByKey(agent, key string) lookup {
	return lookup{
		about: subject{ofKey, key}, args: []any{agent, key},
		query: `SELECT id FROM requests WHERE agent = ? AND idempotency_key = ? AND idempotency_key <> ''`,
	}
}

var (
	selectRequest = requests.selectFrom + `WHERE id = ?`
	// selectSmallRequest is what a whole batch may read ahead, and hold at once.
	selectSmallRequest = selectRequest + ` AND octet_length(args) + octet_length(payload) + octet_length(edit) + octet_length(hook_disk) <= 65536`
)

func requestByID(id string) lookup { return lookup{query: selectRequest, args: []any{id}} }

func smallRequestByID(id string) lookup {
	return lookup{about: subject{ofRequest, id}, query: selectSmallRequest, args: []any{id}}
}

// rowOf is the reach of a write of one request.
func rowOf(r *approval.Request) reach {
	return only(subject{ofRequest, r.ID}, subject{ofKey, r.IdempotencyKey}, subject{ofHookID, r.Hook.ID}, subject{ofHookArgs, r.Hook.Args})
}

// PendingIDs lists the pending requests, oldest first.
func (r Reader) PendingIDs() ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE `+isQueued+` ORDER BY `+queueOrder)
}

// EachPending visits the pending requests, oldest first. It holds one in memory at a time, and
// no connection while visit runs.
func (r Reader) EachPending(visit func(*approval.Request) error) error {
	ids, err := r.PendingIDs()
	if err != nil {
		return fmt.Errorf("list the pending requests: %w", err)
	}
	for _, id := range ids {
		request, err := r.Request(id)
		if err != nil {
			return fmt.Errorf("read pending request %s: %w", id, err)
		}
		if err := visit(request); err != nil {
			return err
		}
	}
	return nil
}

// Confirmed is a proposal that waits to be started.
type Confirmed struct{ ID, Agent, Project string }

var confirmed = newTable("requests",
	text("id", func(c *Confirmed) *string { return &c.ID }),
	text("agent", func(c *Confirmed) *string { return &c.Agent }),
	text("project", func(c *Confirmed) *string { return &c.Project }),
)

// Confirmed lists the proposals that wait to be started, oldest first.
func (r Reader) Confirmed() ([]Confirmed, error) {
	return confirmed.all(r, `WHERE kind = 'staged' AND status = 'approved' AND outcome = '' ORDER BY seq`)
}

// DueIDs lists the requests that time alone changes at or before t.
func (r Reader) DueIDs(t time.Time) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE due_at <> 0 AND due_at <= ?`, micros(t))
}

// EscalatingIDs lists the requests with a rule that is due to escalate at or before t.
func (r Reader) EscalatingIDs(t time.Time) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE escalates_at <> 0 AND escalates_at <= ?`, micros(t))
}

// OpenIDs lists the requests that have not ended.
func (r Reader) OpenIDs() ([]string, error) { return r.DueIDs(time.UnixMicro(math.MaxInt64)) }

// Request finds a request by its id, as this transaction has left it so far.
func (tx *Tx) Request(id string) (*approval.Request, error) {
	r, err := tx.stored(id)
	if err != nil {
		return nil, err
	}
	return r.Clone(), nil
}

// stored returns the transaction's own copy of a request, which must not be modified.
func (tx *Tx) stored(id string) (*approval.Request, error) {
	if r := tx.requests[id]; r != nil {
		return r, nil
	}
	if !storable(id) {
		return nil, ErrNotFound
	}
	if tx.store.Shared() {
		r, err := tx.load(smallRequestByID(id))
		if !errors.Is(err, ErrNotFound) {
			return r, err
		}
	}
	return tx.load(requestByID(id))
}

// load reads a request into the transaction.
func (tx *Tx) load(l lookup) (*approval.Request, error) {
	r, row := new(request), newCovered()
	err := tx.carrier.read(tx.ctx, l, func(rows scanner) error {
		if err := rows.Scan(requests.targets(r)...); err != nil {
			return err
		}
		return rows.Scan(row.targetsAmongAll()...)
	})
	if err != nil {
		return nil, err
	}
	if r.ID == "" {
		return nil, ErrNotFound
	}
	tx.requests[r.ID], tx.covered[r.ID] = r, row
	tx.loadedBytes += r.Size()
	return r, nil
}

// wrote keeps a copy of a request, for later reads in this transaction and for its listeners.
func (tx *Tx) wrote(r *approval.Request) {
	tx.countChange(tx.requests[r.ID], r)
	stored := r.Clone()
	tx.requests[r.ID] = stored
	tx.commit.Requests = append(tx.commit.Requests, stored)
}

// AddRequest stores a new request with the entry that records it, and sets its Seq.
func (tx *Tx) AddRequest(r *approval.Request, entry api.AuditEntry) error {
	chain, err := tx.chain()
	if err != nil {
		return err
	}
	r.Seq = chain.NextID() // the id of its first entry
	args, row := values(requests.fields, r), newCovered()
	if err := row.set(requests.fields, args); err != nil {
		return err
	}
	tx.covered[r.ID] = row
	if err := tx.auditChange(r, entry, audit.State{}); err != nil {
		return err
	}
	tx.wrote(r)
	if err := tx.execWithin(rowOf(r), requests.insertTo, args...); err != nil {
		return err
	}
	return tx.addCallbacks(r, approval.State{Status: api.StatusPending})
}

// SaveTransition is SaveRequest for a change of status or outcome that no person made.
func (tx *Tx) SaveTransition(r *approval.Request) error {
	return tx.SaveRequest(r, r.StateEntry(approval.Actor{}, tx.Now))
}

// SaveRequest stores a request's new state with the entries that record it, and puts its cards
// out of date. With no entries, nothing that a card shows is taken to have changed. It fails if
// the request's Call has changed.
func (tx *Tx) SaveRequest(r *approval.Request, entries ...api.AuditEntry) error {
	stored, err := tx.stored(r.ID)
	if err != nil {
		return fmt.Errorf("read request %s before saving it: %w", r.ID, err)
	}
	if fixed := differing(requestCall, stored, r); len(fixed) > 0 {
		return fmt.Errorf("save request %s: its %s is fixed, and cannot change", r.ID, fixed[0].column)
	}
	return tx.update(r, differing(requestState, stored, r), entries)
}

// ReviseRequest is SaveRequest for a call that a person has edited, whose Call may have changed too.
func (tx *Tx) ReviseRequest(r *approval.Request, entry api.AuditEntry) error {
	stored, err := tx.stored(r.ID)
	if err != nil {
		return fmt.Errorf("read request %s before revising it: %w", r.ID, err)
	}
	return tx.update(r, differing(requests.fields, stored, r), []api.AuditEntry{entry})
}

// update stores the changed columns of a request, with the entries and callbacks that go with them.
func (tx *Tx) update(r *approval.Request, changed []field[request], entries []api.AuditEntry) error {
	row := tx.covered[r.ID]
	found := row.current(tx.key())
	if len(changed) > 0 {
		args := values(changed, r)
		if err := row.set(changed, args); err != nil {
			return err
		}
		changes := rowOf(r)
		if before := tx.requests[r.ID]; before.Hook.ID != r.Hook.ID || before.Hook.Args != r.Hook.Args { // by an edit
			changes = anything
		}
		tx.statements++
		if err := tx.merger.update(tx.ctx, r.Seq, changes, changed, args); err != nil {
			return err
		}
	}
	if err := tx.addCallbacks(r, tx.requests[r.ID].State); err != nil {
		return err
	}
	tx.wrote(r)
	left := row.current(tx.key())
	if len(entries) == 0 && !left.Sum().Equal(found.Sum()) { // or the change would look like tampering
		entries = []api.AuditEntry{r.StateEntry(approval.Actor{}, tx.Now)}
	}
	for _, entry := range entries {
		if err := tx.auditChange(r, entry, found); err != nil {
			return err
		}
		found = left
	}
	if len(entries) == 0 || !r.Routed {
		return nil
	}
	return tx.RefreshCards(r.ID)
}
