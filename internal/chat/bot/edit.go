package bot

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/gate"
)

// edit asks for an edit, or makes the one that a dialog has brought.
func (p press) edit(ctx context.Context, tap card.Tap) (string, error) {
	if p.raw.Form != nil {
		return p.submitEdit(ctx, tap)
	}
	r, err := p.Gate.AuthoriseEdit(ctx, p.attempt(tap), tap.Revision())
	if err != nil {
		return "", err
	}
	call := editableOf(r, p.dir)
	if !p.service.HasDialogs() {
		p.delivery.Post(delivery.Reply{Chat: p.chat, Call: func(ctx context.Context) error { return p.sendInstructions(ctx, r, call) }})
		return answerHowToEdit, nil
	}
	dialog := call.dialog()
	if len(dialog.Inputs) == 0 {
		return answerNoInputs, nil
	}
	return p.openDialog(ctx, dialog)
}

// sendInstructions looks at the chat again, since they hold the call's arguments, and may have waited for their turn.
func (p press) sendInstructions(ctx context.Context, r *approval.Request, call editable) error {
	dir, err := p.store.Directory(ctx)
	if err != nil {
		return err
	}
	if !r.Binding(p.chat, dir).ShowsWhole(r.Project) {
		return nil
	}
	_, err = p.service.Send(ctx, p.chat, call.instructions(r), p.raw.On.ID)
	return err
}

// submitEdit sends the gate the fields that were changed in a dialog.
func (p press) submitEdit(ctx context.Context, tap card.Tap) (string, error) {
	r, err := p.knownRequest(ctx, tap.RequestID)
	if err != nil {
		return "", err
	}
	if r == nil {
		return "", approval.ErrNoRequest()
	}
	change, inputID := editableOf(r, p.dir).readForm(p.raw.Form)
	err = p.makeEdit(ctx, p.attempt(tap), tap.Revision(), change)
	if err != nil {
		return "", p.keepDialogOpen(inputID, err)
	}
	return change.confirmation(), nil
}

// edit makes the edit that a message spells out, in reply to a card or to the instructions for one.
func (m message) edit(ctx context.Context) error {
	on := m.answered
	if on.requestID == "" {
		m.say("To change a call before you approve it, press “Edit” on its card.")
		return nil
	}
	var change typedEdit
	if on.request != nil {
		change = editableOf(on.request, m.dir).readText(m.raw.Typed)
	}
	err := m.makeEdit(ctx, m.attempt(), on.revision, change)
	if err != nil {
		return m.refuseReply(err)
	}
	m.sayInReply(change.confirmation())
	return nil
}

// makeEdit puts an edit to the gate. A mistake in it can name the call's arguments, so it is
// returned only to someone who may edit them there.
func (b *bot) makeEdit(ctx context.Context, attempt gate.Attempt, revision int, change typedEdit) error {
	if change.mistake == "" {
		_, err := b.Gate.Edit(ctx, attempt, api.Edit{Edit: api.Object(change.fields), Revision: revision})
		return err
	}
	if _, err := b.Gate.AuthoriseEdit(ctx, attempt, revision); err != nil {
		return err
	}
	return approval.Refuse(api.CodeInvalid, "%s", change.mistake)
}
