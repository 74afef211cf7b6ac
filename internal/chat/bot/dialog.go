package bot

import (
	"context"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
)

// The ids of inputs.
const (
	wordsInput = "words" // a reason, a comment or an answer
	stopInput  = "stop"
)

const everyoneReads = "The agent reads this, and so does the chat."

// openDialog shows a dialog to a presser whom the gate has authorised. What they submit is authorised again.
func (p press) openDialog(ctx context.Context, d chat.Dialog) (string, error) {
	if err := p.raw.OpenDialog(ctx, d); err != nil {
		p.log.WarnContext(ctx, "cannot open a dialog", "dialog", d.Title, "error", err)
		return answerNoDialog, nil
	}
	return "", nil
}

// typed is the words that were submitted in a dialog, if the press has any.
func (p press) typed() string {
	if p.raw.Form == nil {
		return ""
	}
	return strings.TrimSpace(p.raw.Form.Texts[wordsInput])
}

// keepDialogOpen shows in a dialog a refusal that a second try could get past, so that what was typed
// is not lost. It returns any other error, and every error of a press that brought no dialog.
func (p press) keepDialogOpen(inputID string, err error) error {
	if p.raw.Form == nil {
		return err
	}
	switch approval.CodeOf(err) {
	case api.CodeInvalid:
		p.raw.Form.Reject(inputID, approval.Shorten(err.Error(), longestRefusal))
	case api.CodePaused:
		p.raw.Form.Reject(inputID, p.whatIsPaused()+" is paused. Submit this again once someone has resumed it.")
	case api.CodeCallerAway:
		p.raw.Form.Reject(inputID, "The agent is disconnected. Submit this again shortly.")
	default:
		return err
	}
	return nil
}

// askReason opens the dialog for a denial's reason. It shows nothing of the request.
func (p press) askReason(ctx context.Context, tap card.Tap) (string, error) {
	if tap.Decision != api.Deny {
		return answerInvalid, p.Gate.RefuseButton(ctx, p.caller(p.once()))
	}
	r, person, err := p.Gate.Authorise(ctx, p.attempt(tap))
	if err != nil {
		return "", err
	}
	inputs := []chat.Input{{ID: wordsInput, Label: "Reason", Hint: everyoneReads}}
	if r.Session != "" && !person.Guest {
		inputs = append(inputs, chat.Input{ID: stopInput, Label: "Session", Checkbox: "Stop its session: deny every later call too", Optional: true})
	}
	return p.openDialog(ctx, chat.Dialog{Title: "Deny with a reason", Submit: "Deny", Inputs: inputs})
}
