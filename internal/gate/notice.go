package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// An agent may send NoticesPerWindow notices in any NoticeWindow. The news of its turns has as much
// room again, so that a flood of notices cannot hide a failure.
const (
	NoticesPerWindow = 30
	NoticeWindow     = 10 * time.Minute
)

// Notify tells an agent's owner something, in private. A repeat with the same idempotency key sends
// nothing, and returns the first receipt.
func (g *Gate) Notify(ctx context.Context, token approval.Token, in api.Notice, key string) (api.NoticeReceipt, error) {
	from, err := g.sender(ctx, token, api.Submission{Project: in.Project, Session: in.Session, Initiator: in.Initiator}, key)
	if err != nil {
		return api.NoticeReceipt{}, err
	}
	if strings.TrimSpace(in.Text) == "" {
		return api.NoticeReceipt{}, approval.Refuse(api.CodeInvalid, "text is missing; say what the person should know")
	}
	if err := approval.CheckText("text", in.Text, api.MaxNotice); err != nil {
		return api.NoticeReceipt{}, err
	}
	notice := newNotice(approval.OutgoingNotice, from, in.Text)
	notice.BodyFingerprint = g.fingerprintText(in.Text, from.Project, from.Session, from.Initiator)

	var sent approval.Notice
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		if err := tx.Directory().CheckToken(token.ID, tx.Now); err != nil {
			return err
		}
		sent, err = g.sendOnce(tx, from, notice)
		return err
	})
	if err != nil {
		return api.NoticeReceipt{}, err
	}
	return api.NoticeReceipt{Person: sent.Person, Chats: sent.Chats}, nil
}

// sendOnce sends an agent's own notice, or returns the one that its key has sent already.
func (g *Gate) sendOnce(tx *store.Tx, from *approval.Request, notice approval.Notice) (approval.Notice, error) {
	first, repeated, err := firstNotice(tx, notice)
	switch {
	case err != nil:
		return notice, err
	case repeated && first.BodyFingerprint != notice.BodyFingerprint:
		return notice, errKeyReused()
	case repeated:
		return first, nil
	}
	dir := tx.Directory()
	if pause := dir.PauseOf(from.Project); pause.On() {
		return notice, approval.Refuse(api.CodePaused, "%s was paused by %s, and sends no notices until a person resumes it", pause.Subject(), pause.By)
	}
	if stop, stopped := dir.Stop(from.Agent, from.Session, from.Project); stopped {
		return notice, approval.Refuse(api.CodeForbidden, "%s stopped this session, so it sends no notices until a person resumes it", stop.By)
	}
	owner, found := dir.OwnerFor(from.Initiator, from.Project)
	if !found {
		return notice, errNobodyToTell(from, dir)
	}
	return g.sendNotice(tx, owner, notice, 0)
}

// firstNotice finds the notice that was stored under another's idempotency key.
func firstNotice(tx *store.Tx, notice approval.Notice) (first approval.Notice, found bool, err error) {
	first, err = tx.NoticeByKey(notice.Agent, notice.IdempotencyKey)
	if errors.Is(err, store.ErrNotFound) {
		return first, false, nil
	}
	if err != nil {
		return first, false, fmt.Errorf("look for an earlier notice: %w", err)
	}
	return first, true, nil
}

func errNobodyToTell(from *approval.Request, dir *approval.Directory) error {
	_, initiatorEnrolled := dir.Person(from.Initiator)
	anyoneWorksThere := slices.ContainsFunc(dir.People, func(p approval.Person) bool { return p.WorksIn(from.Project) })
	switch {
	case initiatorEnrolled:
		return approval.Refuse(api.CodeInvalid, "the initiator is limited to other projects, so there is nobody to tell; name one of theirs")
	case from.Initiator != "":
		return approval.Refuse(api.CodeInvalid, "the initiator is not enrolled, so there is nobody to tell; "+
			"enrol them with `assent pair NAME` on the gate's machine")
	case len(dir.People) == 0:
		return approval.Refuse(api.CodeInvalid, "nobody is enrolled, so there is nobody to tell; run `assent pair NAME` on the gate's machine")
	case !anyoneWorksThere:
		return approval.Refuse(api.CodeInvalid, "no approver has this project, so there is nobody to tell; name a project that has one")
	}
	return approval.Refuse(api.CodeInvalid, "several people are enrolled and this token has no owner, so there is nobody to tell; "+
		"use one from `assent tokens create --agent NAME --owner PERSON`, or with a host token, name an initiator")
}

// sender checks the labels of something that is no call, as those of a call are checked. It returns
// them in a request that is never stored.
func (g *Gate) sender(ctx context.Context, token approval.Token, in api.Submission, key string) (*approval.Request, error) {
	in.Tool = "notice" // only so that the check finds one
	if err := cmp.Or(token.RequireAgent(), checkSubmission(token, in, key)); err != nil {
		return nil, err
	}
	project, err := projectOf(token, in.Project)
	if err != nil {
		return nil, err
	}
	from := &approval.Request{Call: approval.Call{Agent: token.Agent, Project: project, Session: cmp.Or(token.Session, in.Session)}}
	if key != "" {
		from.IdempotencyKey = secret.Hash(key)
	}
	if err := g.address(ctx, from, token, in); err != nil {
		return nil, err
	}
	return from, nil
}

// noticeText masks before it cuts, since the start of a secret may not look like one.
func noticeText(text string) string {
	masked, _ := redact.Text(strings.TrimSpace(text))
	return approval.ShortenMiddle(masked, api.MaxNotice)
}

func newNotice(kind approval.OutgoingKind, from *approval.Request, text string) approval.Notice {
	return approval.Notice{
		Kind: kind, Agent: from.Agent, Origin: from.Origin, Project: from.Project, Session: from.Session,
		Text: noticeText(text), IdempotencyKey: from.IdempotencyKey,
	}
}

// sendNotice stores a notice for a person's inbox and for each private chat of theirs that may be
// shown it, or refuses it for its agent's rate. Took is how long its turn lasted, or 0.
func (g *Gate) sendNotice(tx *store.Tx, to approval.Person, n approval.Notice, took time.Duration) (approval.Notice, error) {
	recent, err := tx.CountNoticesLike(n, tx.Now.Add(-NoticeWindow))
	if err != nil {
		return n, fmt.Errorf("count an agent's notices: %w", err)
	}
	if recent >= NoticesPerWindow {
		return n, approval.Refuse(api.CodeTooManyNotices, "agent %s has sent %d notices in %.0f minutes, which is the limit; "+
			"wait a few minutes, and put more in each", n.Agent, recent, NoticeWindow.Minutes())
	}
	n.Person = to.Name
	for _, account := range to.Accounts {
		chat := account.Place()
		if !slices.Contains(g.config.Chats, chat.Service) || !tx.Directory().Binding(chat).ShowsWhole(n.Project) {
			continue
		}
		err := tx.AddOutgoing(approval.Outgoing{
			Chat: chat, Kind: n.Kind, Person: n.Person,
			Agent: n.Agent, Origin: n.Origin, Project: n.Project, Session: n.Session, Text: n.Text, Took: took,
		})
		if err != nil {
			return n, fmt.Errorf("queue a notice: %w", err)
		}
		n.Chats++
	}
	if err := tx.AddNotice(n); err != nil {
		return n, fmt.Errorf("store a notice: %w", err)
	}
	// Others read the audit, so it has none of the text.
	entry := approval.Actor{}.Entry(approval.EventNotified, tx.Now)
	entry.Project = n.Project
	entry.Agent, entry.Detail = n.Agent, string(n.Kind)+", to "+n.Person
	return n, tx.Audit(entry)
}
