package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/slack-go/slack"
)

// interactionPayload is what the gate reads of a press, or of a dialog's answer.
type interactionPayload struct {
	Type      string `json:"type"`
	TriggerID string `json:"trigger_id"`
	User      struct {
		ID       string `json:"id"`
		Username string `json:"username"`
		// TeamID is the user's own team. The payload's can be another, in a shared channel.
		TeamID string `json:"team_id"`
	} `json:"user"`

	ResponseURL string          `json:"response_url"`
	Container   slack.Container `json:"container"`
	Actions     []action        `json:"actions"`
	Message     struct {
		BotID    string `json:"bot_id"`
		ThreadTS string `json:"thread_ts"`
		Blocks   []struct {
			Elements []action `json:"elements"`
		} `json:"blocks"`
	} `json:"message"`

	View struct {
		ID       string           `json:"id"`
		Metadata string           `json:"private_metadata"`
		State    *slack.ViewState `json:"state"`
	} `json:"view"`
}

type action struct {
	ID    string `json:"action_id"`
	Value string `json:"value"`
	TS    string `json:"action_ts"`
}

// pressed is a button on a message. A dialog carries it, until its answer.
type pressed struct {
	Channel, Thread, TS, Data string
	FirstInput                string // of that dialog, where a fault of no one input is shown
}

// interaction passes a press to the host, or a dialog's answer as a press of the button that opened it.
// It fills in rejected if the host finds fault with that answer.
func (l *listener) interaction(ctx context.Context, payload json.RawMessage, came arrival, rejected *rejection) (origin, error) {
	var in interactionPayload
	if !l.decode(ctx, payload, &in) {
		return origin{}, nil
	}
	p := chat.Press{Event: l.eventOf(in.TriggerID, came.atSlack), From: userOf(in.User.TeamID, in.User.ID, in.User.Username)}
	var at pressed
	switch {
	case in.Type == "block_actions" && len(in.Actions) == 1 && in.Container.MessageTs != "":
		at = pressed{Channel: in.Container.ChannelID, TS: in.Container.MessageTs, Data: in.Actions[0].Value}
		at.Thread = threadOf(at.TS, cmp.Or(in.Container.ThreadTs, in.Message.ThreadTS))
		p.Late = came.atSlack.Sub(timeOf(in.Actions[0].TS)) > lateAfter
		p.On.Buttons, p.OnlyTheirs = l.ownButtons(in), in.Container.IsEphemeral
		p.WithReason = strings.HasPrefix(in.Actions[0].ID, reasonPrefix)
		p.OpenDialog = func(ctx context.Context, d chat.Dialog) error { return l.openDialog(ctx, in.TriggerID, at, d) }
	case in.Type == "view_submission" && l.decode(ctx, []byte(in.View.Metadata), &at):
		// A dialog that was rejected is submitted again, with another trigger.
		p.Event = l.eventOf(in.View.ID+":"+in.TriggerID, came.atSlack)
		p.Form = readDialog(in.View.State)
		p.Form.Reject = func(inputID, why string) { *rejected = rejection{inputID: cmp.Or(inputID, at.FirstInput), why: why} }
	default:
		return origin{}, nil
	}

	from := origin{user: in.User.ID, channel: at.Channel, thread: at.Thread, responseURL: in.ResponseURL}
	p.Chat, p.On.ID, p.Data = placeOf(at.Channel, at.Thread, p.From.Account), messageID(at.Channel, at.TS), at.Data
	p.Answer = func(ctx context.Context, text string, _ bool) error {
		return l.whisper(ctx, from, new(card.Text).Plain(text).Message())
	}
	p.Rewrite = func(ctx context.Context, m card.Message) error {
		if in.Container.IsEphemeral { // which chat.update cannot reach
			return l.forChat(l.respond(ctx, in.ResponseURL, m, true), p.Chat)
		}
		return l.Edit(ctx, p.Chat, p.On.ID, m)
	}
	p.RemoveButtons = func(ctx context.Context) error {
		// Its text comes back escaped, and could have grown too long to send again.
		return p.Rewrite(ctx, new(card.Text).Plain("The gate has no record of this request, so its card is closed.").Message())
	}
	err := l.host.Pressed(ctx, p)
	if err != nil && p.Form != nil {
		p.Form.Reject("", notRecorded)
	}
	return from, err
}

// ownButtons lists the data of the buttons that this bot put on the pressed message. Slack does not
// pass an ephemeral message on, and no card is one, so there the press's word does for a list's button.
func (l *listener) ownButtons(in interactionPayload) (data []string) {
	if _, forCard := card.ParseButton(in.Actions[0].Value); in.Container.IsEphemeral && !forCard {
		return []string{in.Actions[0].Value}
	}
	if in.Message.BotID != l.self.botID {
		return nil
	}
	for _, block := range in.Message.Blocks {
		for _, element := range block.Elements {
			if element.Value != "" {
				data = append(data, element.Value)
			}
		}
	}
	return data
}
