package slack

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"
)

// The ids of the dialog's fields, as blocks and as actions.
const (
	reasonField = "reason"
	stopField   = "stop"
)

// openDialog asks for the reason of a denial. It shows nothing of the request.
func (s *service) openDialog(ctx context.Context, triggerID string, at pressed, mayStop bool) error {
	typed := slack.NewPlainTextInputBlockElement(nil, reasonField)
	typed.Multiline = true
	fields := []slack.Block{slack.NewInputBlock(reasonField, plainText("Reason"), plainText("The agent reads this, and so does the chat."), typed)}
	if mayStop {
		box := slack.NewCheckboxGroupsBlockElement(stopField, slack.NewOptionBlockObject(stopField, plainText("Stop its session: deny every later call too"), nil))
		fields = append(fields, slack.NewInputBlock(stopField, plainText("Session"), nil, box).WithOptional(true))
	}
	metadata, _ := json.Marshal(at) // strings always encode
	return s.call(ctx, "views.open", func(ctx context.Context) error {
		_, err := s.api.OpenViewContext(ctx, triggerID, slack.ModalViewRequest{
			Type: slack.VTModal, Title: plainText("Deny with a reason"), Submit: plainText("Deny"), Close: plainText("Back"),
			Blocks: slack.Blocks{BlockSet: fields}, PrivateMetadata: string(metadata),
		})
		return err
	})
}

func readDialog(state *slack.ViewState) (reason string, stop bool) {
	if state == nil {
		return "", false
	}
	return strings.TrimSpace(state.Values[reasonField][reasonField].Value), len(state.Values[stopField][stopField].SelectedOptions) > 0
}

// keepDialogOpen is the ack that shows an error, and leaves what was typed in place.
func keepDialogOpen(why string) any {
	return slack.NewErrorsViewSubmissionResponse(map[string]string{reasonField: why})
}
