package store

import (
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Digest is the little of a request that a summary of the history needs.
type Digest struct {
	Seq                  int64
	CreatedAt, DecidedAt time.Time
	Status               api.Status
	Reason               api.Reason
	Agent, Tool, Project string
	Person, GrantID      string

	// These say which requests asked for the same kind of thing, and why.
	Kind                api.Kind
	Scope               approval.Scope
	Fingerprint         string
	HookStage           api.HookStage
	Requirements, Notes string // as stored, to be compared only
}

var digests = newTable("requests",
	number("seq", func(d *Digest) *int64 { return &d.Seq }),
	moment("created_at", func(d *Digest) *time.Time { return &d.CreatedAt }),
	moment("decided_at", func(d *Digest) *time.Time { return &d.DecidedAt }),
	text("status", func(d *Digest) *api.Status { return &d.Status }),
	text("reason", func(d *Digest) *api.Reason { return &d.Reason }),
	text("agent", func(d *Digest) *string { return &d.Agent }),
	text("tool", func(d *Digest) *string { return &d.Tool }),
	text("decided_by", func(d *Digest) *string { return &d.Person }),
	text("scope_kind", func(d *Digest) *approval.ScopeKind { return &d.Scope.Kind }),
	text("scope_key", func(d *Digest) *string { return &d.Scope.Key }),
	text("grant_id", func(d *Digest) *string { return &d.GrantID }),
	text("project", func(d *Digest) *string { return &d.Project }),
	text("kind", func(d *Digest) *api.Kind { return &d.Kind }),
	text("fingerprint", func(d *Digest) *string { return &d.Fingerprint }),
	text("hook_stage", func(d *Digest) *api.HookStage { return &d.HookStage }),
	text("requirements", func(d *Digest) *string { return &d.Requirements }),
	text("notes", func(d *Digest) *string { return &d.Notes }),
)

// Answered reports whether a person decided this very request. An approval's reason can change later.
func (d Digest) Answered() bool {
	return d.Status == api.StatusAnswered ||
		d.Status == api.StatusDenied && d.Reason == api.ReasonPerson ||
		d.Status == api.StatusApproved && d.Person != "" && d.GrantID == ""
}

// answeredTerm is Answered in SQL.
const answeredTerm = `(status = 'answered' OR status = 'denied' AND reason = 'person' OR status = 'approved' AND decided_by <> '' AND grant_id = '')`

// Digests is Requests for those who only count. It also says whether more would follow.
func (r Reader) Digests(filter RequestFilter) (page []Digest, more bool, err error) {
	where, err := r.conditionsOf(filter)
	if err != nil {
		return nil, false, err
	}
	clauses, args := where.page("seq", filter.Page)
	page, err = digests.all(r, clauses, args...)
	return page[:min(len(page), filter.size())], len(page) > filter.size(), err
}
