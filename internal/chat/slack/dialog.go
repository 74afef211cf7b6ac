package slack

import (
	"context"
	"encoding/json"

	"github.com/assent/assent/internal/chat"
	"github.com/slack-go/slack"
)

// openDialog shows a modal, which carries the press that opened it until it is submitted.
func (s *service) openDialog(ctx context.Context, triggerID string, at pressed, d chat.Dialog) error {
	var blocks []slack.Block
	if d.Note != "" {
		blocks = append(blocks, slack.NewSectionBlock(plainText(d.Note), nil, nil))
	}
	for _, input := range d.Inputs {
		blocks = append(blocks, inputBlock(input))
	}
	at.FirstInput = d.Inputs[0].ID
	metadata, _ := json.Marshal(at) // strings always encode
	return s.call(ctx, "views.open", func(ctx context.Context) error {
		_, err := s.api.OpenViewContext(ctx, triggerID, slack.ModalViewRequest{
			Type: slack.VTModal, Title: plainText(d.Title), Submit: plainText(d.Submit), Close: plainText("Back"),
			Blocks: slack.Blocks{BlockSet: blocks}, PrivateMetadata: string(metadata),
		})
		return err
	})
}

// inputBlock gives the input's id to both the block and its element.
func inputBlock(input chat.Input) slack.Block {
	var element slack.BlockElement
	if input.Checkbox != "" {
		element = slack.NewCheckboxGroupsBlockElement(input.ID, slack.NewOptionBlockObject(input.ID, plainText(input.Checkbox), nil))
	} else {
		element = slack.NewPlainTextInputBlockElement(nil, input.ID).WithMultiline(true).WithInitialValue(input.Text)
	}
	block := slack.NewInputBlock(input.ID, plainText(input.Label), nil, element).WithOptional(input.Optional)
	if input.Hint != "" {
		block.Hint = plainText(input.Hint)
	}
	return block
}

func readDialog(state *slack.ViewState) *chat.Form {
	form := &chat.Form{Texts: map[string]string{}, Ticked: map[string]bool{}}
	if state == nil {
		return form
	}
	for id, block := range state.Values {
		form.Texts[id] = block[id].Value
		form.Ticked[id] = len(block[id].SelectedOptions) > 0
	}
	return form
}

// rejection is what is wrong with a dialog's answer. The zero value finds no fault.
type rejection struct{ inputID, why string }

// ack is the payload that shows the fault, and leaves what was typed in place. With no fault it is nil.
func (r rejection) ack() any {
	if r.why == "" {
		return nil
	}
	return slack.NewErrorsViewSubmissionResponse(map[string]string{r.inputID: r.why})
}
