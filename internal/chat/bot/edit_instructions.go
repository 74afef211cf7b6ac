package bot

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

// These keep the instructions inside one message, even if every character is escaped as an entity.
const (
	mostInstructedFields = 8
	instructedRoom       = 1100 // for all of their values, in bytes
)

// instructions says how to reply with an edit, and shows the values to copy. Its button names the
// request and the revision, so that a reply to it needs no record.
func (c editable) instructions(r *approval.Request) card.Message {
	text := new(card.Text)
	if c.command != "" {
		text.Prose("✏️ Reply to this message with the whole new command. For another argument, write `NAME=VALUE`.")
	} else {
		text.Prose("✏️ Reply to this message with `NAME=VALUE`, on a line of its own for each argument that you change.")
	}
	room, shown, left := instructedRoom, 0, 0
	for _, field := range c.fields {
		line := field.Name + "=" + field.Text
		if field.Name == c.command && !c.startsWithField(field.Text) {
			line = field.Text
		}
		// A copy of a hidden character would come back as its spelt-out name.
		if field.Masked || hasHidden(line) || len(line) > room || shown == mostInstructedFields {
			left++
			continue
		}
		text.Pre(line)
		room -= len(line)
		shown++
	}
	if left > 0 {
		text.Plain(fmt.Sprintf("\nArguments that are too long to repeat here, or hold a secret or a hidden character: %d.", left))
	}
	text.Plain("\nYou then get a new card to approve.")
	return text.Message([]card.Button{{Label: "Close", Data: fmt.Sprintf("%s%s:%d", instructionsPrefix, r.ID, r.Edit.Revision)}})
}

const instructionsPrefix = "editing:"

func parseInstructionsButton(data string) (answered, bool) {
	rest, hasPrefix := strings.CutPrefix(data, instructionsPrefix)
	requestID, digits, _ := strings.Cut(rest, ":")
	revision, err := strconv.Atoi(digits)
	if !hasPrefix || err != nil {
		return answered{}, false
	}
	return answered{requestID: requestID, revision: revision, isInstructions: true}, true
}

// closeInstructions lets any approver in the request's project tidy the instructions away, since that decides nothing.
func (p press) closeInstructions(ctx context.Context, requestID string) (string, error) {
	if p.stranger {
		return answerStranger, nil
	}
	if err := p.person.RequireWriter(); err != nil {
		return "", err
	}
	r, err := p.knownRequest(ctx, requestID)
	if err != nil {
		return "", err
	}
	if r == nil && p.person.Limited() {
		return answerEnded, nil
	}
	p.refreshList(func(context.Context) (card.Message, error) {
		return new(card.Text).Plain("Closed. To edit a call, press “Edit” on its card.").Message(), nil
	})
	return answerClosed, nil
}
