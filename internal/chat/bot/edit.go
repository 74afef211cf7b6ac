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
	dir, err := p.store.Directory(ctx)
	if err != nil {
		return "", err
	}
	call := editableOf(r, dir)
	if !p.service.HasDialogs() {
		p.delivery.Post(delivery.Reply{Chat: p.chat, Call: func(ctx context.Context) error {
			_, err := p.service.Send(ctx, p.chat, call.instructions(r), p.raw.On.ID)
			return err
		}})
		return answerHowToEdit, nil
	}
	dialog := call.dialog()
	if len(dialog.Inputs) == 0 {
		return answerNoInputs, nil
	}
	return p.openDialog(ctx, dialog)
}

// submitEdit sends the gate the fields that were changed in a dialog.
func (p press) submitEdit(ctx context.Context, tap card.Tap) (string, error) {
	dir, err := p.store.Directory(ctx)
	if err != nil {
		return "", err
	}
	r, err := p.Gate.Request(ctx, tap.RequestID)
	if err != nil {
		return "", err
	}
	change, inputID := editableOf(r, dir).readForm(p.raw.Form)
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
