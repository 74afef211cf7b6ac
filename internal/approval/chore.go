package approval

import (
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// ChoreKind says what a chore does to each request that it is for.
type ChoreKind string

// The kinds of chore, with the fields that each uses.
const (
	ChoreApplyGrant        ChoreKind = "apply_grant"         // Agent, Project, Tool, ScopeKey
	ChoreApplySessionGrant ChoreKind = "apply_session_grant" // Agent, Project, Session
	ChoreStopSession       ChoreKind = "stop_session"        // Agent, Session, Project, ProjectOnly, By
	ChoreWithdrawOffers    ChoreKind = "withdraw_offers"     // Agent, Session, TokenID, Program, AnyProgram
	ChoreEndLeftovers      ChoreKind = "end_leftovers"       // Person, who may be nobody
	ChoreFreeKeyboard      ChoreKind = "free_keyboard"       // Person
	ChoreEndUnseen         ChoreKind = "end_unseen"
	ChoreAskToTapAgain     ChoreKind = "ask_to_tap_again" // Service
	ChoreMoveCards         ChoreKind = "move_cards"       // Chat
	ChoreRedrawCards       ChoreKind = "redraw_cards"     // Chat
)

// Chore is a change to any number of open requests. The transaction that orders it changes the first
// few. If there may be more, the chore stays in the directory until the gate has been through them all,
// a few at a time. Meanwhile, whatever it takes away from a request is taken at each use of that request.
type Chore struct {
	ID    string    `json:"id"`
	Kind  ChoreKind `json:"kind"`
	Until int64     `json:"until"` // the Seq of the newest request that it is for

	Agent       string `json:"agent,omitzero"`
	Session     string `json:"session,omitzero"`
	Tool        string `json:"tool,omitzero"`
	ScopeKey    string `json:"scope_key,omitzero"`
	Project     string `json:"project,omitzero"`
	ProjectOnly bool   `json:"project_only,omitzero"`
	TokenID     string `json:"token_id,omitzero"`
	Program     string `json:"program,omitzero"`
	AnyProgram  bool   `json:"any_program,omitzero"`
	Person      string `json:"person,omitzero"`
	Service     string `json:"service,omitzero"`
	Chat        Place  `json:"chat,omitzero"`
	By          Actor  `json:"by,omitzero"`
}

// Repeats reports whether two chores order the same thing, at whatever time.
func (c Chore) Repeats(other Chore) bool {
	other.ID, other.Until = c.ID, c.Until
	return c == other
}

// HeldByPause reports whether the chore would approve requests that a pause holds. It then waits for the resume.
func (c Chore) HeldByPause(dir *Directory) bool {
	approves := c.Kind == ChoreApplyGrant || c.Kind == ChoreApplySessionGrant
	return approves && dir.PauseOf(c.Project).On()
}

// Stops reports whether the chore is a stop that ends the request.
func (c Chore) Stops(r *Request) bool {
	inProject := !c.ProjectOnly || c.Project == r.Project
	return c.Kind == ChoreStopSession && c.isForSessionOf(r) && inProject && r.Unstarted()
}

// WithdrawsOfferOf reports whether the chore is the end of the session for which the request may offer a grant.
func (c Chore) WithdrawsOfferOf(r *Request) bool {
	sameAsker := c.TokenID == r.TokenID && (c.AnyProgram || c.Program == r.Origin.Program)
	return c.Kind == ChoreWithdrawOffers && c.isForSessionOf(r) && sameAsker && r.Pending() && r.OfferedKind != WithdrawnOffer
}

func (c Chore) isForSessionOf(r *Request) bool {
	return r.Seq <= c.Until && c.Agent == r.Agent && c.Session == r.Session
}

// EndsLeftover reports whether the chore ends the request, because its initiator has been removed.
// Someone else may have their name by now.
func (c Chore) EndsLeftover(r *Request, dir *Directory) bool {
	if c.Kind != ChoreEndLeftovers || r.Seq > c.Until || !r.Unstarted() || r.Initiator == "" || !r.Guest.IsZero() {
		return false
	}
	return strings.EqualFold(r.Initiator, c.Person) || !dir.EnrolledSince(r.Initiator, r.CreatedAt)
}

// EndAsLeftover ends an unstarted request whose initiator has been removed.
func (r *Request) EndAsLeftover(now time.Time, dir *Directory) {
	r.Lapse(now, false, dir) // which knows the more exact reasons, such as a revoked token
	if r.Unstarted() {
		r.Withdraw(api.StatusUndeliverable, api.ReasonUnknownInitiator, now)
	}
}
