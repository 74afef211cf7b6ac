package gate

import (
	"cmp"
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
)

// Attempt says who tries to act on a request, and where.
type Attempt struct {
	RequestID string
	Who       directory.Caller
	// Press is set when the attempt comes from a chat.
	Press *Press
}

// acting is an attempt by someone who may decide its request, which is pending.
type acting struct {
	Attempt
	tx      *store.Tx
	request *approval.Request
	person  approval.Person
	actor   approval.Actor
	card    approval.Card // the one that was pressed, if any
}

// act is how a person does anything to a request. It authorises them afresh, and then calls do in
// the same transaction. Do must refuse before it changes the request. Every refusal is recorded in
// the audit, with the decision that was tried, if it was one.
func (g *Gate) act(ctx context.Context, attempt Attempt, tried api.Decision, do func(*acting) error) (*approval.Request, error) {
	if err := cmp.Or(
		approval.CheckLabel("actor", attempt.Who.Label, approval.MaxLabel),
		approval.CheckName("surface", attempt.Who.Surface),
	); err != nil {
		return nil, err
	}
	ahead := []store.Ahead{g.store.AheadOfChange(attempt.RequestID)}
	if attempt.Press != nil {
		ahead = append(ahead, g.store.AheadOfPress(attempt.RequestID))
	}
	var a *acting
	err := g.store.WriteUnder(ctx, attempt.Who.Guard, func(tx *store.Tx) error {
		a = &acting{Attempt: attempt, tx: tx}
		err := g.authorise(a)
		if err == nil {
			err = do(a)
		}
		code := approval.CodeOf(err)
		if code == "" {
			return err
		}
		return cmp.Or(a.auditRefusal(tried, code), err)
	}, ahead...)
	if err != nil {
		return nil, err
	}
	return a.request, nil
}

// Authorise refuses someone who may not decide a request now, and otherwise changes nothing. It is
// for a surface that is about to ask them for more, as with a dialog. What they send is authorised again.
func (g *Gate) Authorise(ctx context.Context, attempt Attempt) (*approval.Request, approval.Person, error) {
	var person approval.Person
	r, err := g.act(ctx, attempt, "", func(a *acting) error {
		person = a.person
		return nil
	})
	return r, person, err
}

// authorise fills in who acts on what. Its checks have a fixed order, which decides what a refused
// person is told.
func (g *Gate) authorise(a *acting) (err error) {
	a.request, err = g.current(a.tx, a.RequestID)
	if err != nil && approval.CodeOf(err) == "" {
		return err
	}
	r, dir := a.request, a.tx.Directory()
	a.person, a.actor, err = identifyFor(a.tx, a.Who, r)
	if err != nil {
		return err
	}
	if r == nil || !r.ReadableBy(a.person) {
		return approval.ErrNoRequest()
	}
	if a.Press != nil {
		a.card, err = pressedCard(a.tx, r, *a.Press)
		if err != nil {
			return err
		}
	}
	switch {
	case !r.Pending():
		return refusal(r, api.CodeEnded, "This request has already ended. "+r.Message(dir))
	case a.Press != nil && !r.Binding(a.card.Chat, dir).Covers(r.Project):
		return errWrongChat()
	case a.person.OnlyReads():
		return refusal(r, api.CodeNotYours, "You are an auditor, and an auditor only reads. "+approval.OneOf(r.DeciderNames(dir))+" can decide this request.")
	case !r.MayDecide(a.person):
		return refusal(r, api.CodeNotYours, "Only "+approval.OneOf(r.DeciderNames(dir))+" can decide this request.")
	case a.Press != nil && a.Press.Kind != "" && a.Press.Kind != r.Kind:
		return refusal(r, api.CodeNotOffered, "This request's card has no such button.")
	}
	return nil
}

// identifyFor is Identify, but also knows the guest of a request, which may be nil.
func identifyFor(tx *store.Tx, caller directory.Caller, r *approval.Request) (approval.Person, approval.Actor, error) {
	person, actor, err := caller.Identify(tx)
	isGuest := r != nil && !r.Guest.IsZero() && r.Guest == caller.Account
	if isGuest && approval.CodeOf(err) == approval.CodeNotEnrolled {
		return r.GuestPerson(), caller.As(r.Initiator), nil
	}
	return person, actor, err
}

// checkShown refuses anything but a denial from a place that has not been shown the whole request.
func (a *acting) checkShown() error {
	r, dir := a.request, a.tx.Directory()
	switch {
	case r.Staged() && !r.Chat.IsZero() && !r.Binding(dir.Current(r.Chat), dir).Covers(r.Project):
		return refusal(r, api.CodeNotOffered, "The chat that this was proposed in no longer covers its project.")
	case a.Press == nil:
		return nil
	case a.card.Outdated(r):
		return errEditedSince(r)
	case !showsAll(a.card, dir):
		return refusal(r, api.CodeNotOffered, "This chat has not been shown the whole request, so it can only deny it.")
	}
	return nil
}

// checkTimely refuses anything but a denial that comes too late, in a pause, or with nobody to hear it.
func (g *Gate) checkTimely(a *acting) error {
	r, dir := a.request, a.tx.Directory()
	switch {
	case a.Press != nil && a.Press.Late:
		return cmp.Or(askToTapAgain(a.tx, r), error(refusal(r, approval.CodeLate, "That tap arrived too late. Tap again.")))
	case dir.PauseOf(r.Project).On():
		return errPaused(r, dir)
	case !r.NeedsCaller() || g.callerHeard(r, dir):
		return nil
	}
	away := refusal(r, api.CodeCallerAway, "The agent has not reconnected since the gate started. Try again shortly.")
	if a.Press != nil { // a tap that waited out the outage is too old to be answered with a toast
		return cmp.Or(askToTapAgain(a.tx, r), error(away))
	}
	return away
}

// RefuseButton records a press of a button whose data means nothing.
func (g *Gate) RefuseButton(ctx context.Context, who directory.Caller) error {
	return g.store.WriteUnder(ctx, who.Guard, func(tx *store.Tx) error {
		_, actor, _ := who.Identify(tx) // refused whoever it was
		a := acting{Attempt: Attempt{Press: &Press{Chat: who.Chat}}, tx: tx, actor: actor}
		return a.auditRefusal("", approval.CodeBadButton)
	})
}

// auditRefusal also serves an attempt whose id names no request.
func (a *acting) auditRefusal(tried api.Decision, code api.Code) error {
	r := cmp.Or(a.request, &approval.Request{})
	if token, _ := a.tx.Directory().Token(a.Who.TokenID); token.Agent != "" {
		toStore, err := countRefusal(a.tx, refusedDecisions, token.Agent, r.Project, 0)
		if !toStore {
			return err
		}
	}
	entry := r.Entry(approval.EventDecisionRefused, a.actor, a.tx.Now)
	entry.Decision, entry.Reason, entry.Chat = tried, string(code), a.chat()
	return a.tx.AuditRequest(r, entry)
}

// chat is where the attempt was made, as the audit names it.
func (a Attempt) chat() string {
	if a.Press == nil {
		return ""
	}
	return a.Press.Chat.String()
}
