package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/slack-go/slack"
)

// content is a message for any method that writes one.
func (s *service) content(m card.Message) slack.MsgOption {
	return slack.MsgOptionCompose(slack.MsgOptionText(s.summary(m), false), slack.MsgOptionBlocks(s.blocks(m)...), slack.MsgOptionParse(false))
}

// Send implements chat.Sender. A reply in Slack is a thread, which would hide a card, so it ignores replyTo.
// It cannot honour Silent either: only a reader's own settings say what notifies them.
func (s *service) Send(ctx context.Context, to approval.Place, m card.Message, _ approval.MessageID) (approval.MessageID, error) {
	channel, err := s.channelOf(ctx, to)
	var ts string
	if err == nil {
		err = s.call(ctx, methodPost, func(ctx context.Context) (err error) {
			// No preview, so that Slack fetches no address of an agent's before anyone has approved it.
			channel, ts, err = s.api.PostMessageContext(ctx, channel, s.content(m), slack.MsgOptionTS(to.Topic),
				slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
			if err == nil && ts == "" {
				return errors.New("the answer named no message")
			}
			return err
		})
	}
	s.recordSend(ctx, err)
	if err != nil {
		return "", s.forChat(err, to)
	}
	return messageID(channel, ts), nil
}

// recordSend tells the monitor how a send ended, unless that says nothing of other chats' sends.
func (s *service) recordSend(ctx context.Context, err error) {
	e := asCallError(err)
	switch {
	case err == nil:
		s.Monitor.Worked(ctx, chat.Sends)
	case ctx.Err() != nil:
	case e.needsOperator():
		s.Monitor.Failed(ctx, chat.Sends, e.problem())
	case e.mayPass() || e.wait > time.Minute:
		problem := e.problem()
		problem.Message = fmt.Sprintf("The last message could not be sent to Slack (%s). The next card tries again; "+
			"if that fails too, check this machine's network and slack.api_url.", e)
		s.Monitor.Failed(ctx, chat.Sends, problem)
	}
}

// channelOf opens a private place's direct messages, the first time.
func (s *service) channelOf(ctx context.Context, place approval.Place) (string, error) {
	team, user, private := strings.Cut(place.ID, "/")
	if !private {
		return place.ID, nil
	}
	if known, found := s.directChannels.get(place.Owner()); found {
		return known, nil
	}
	self, err := s.identify(ctx)
	if err != nil {
		return "", err
	}
	// Slack goes by the user's id alone, so an account with the wrong team would reach someone else.
	if team != self.teamID && !self.onGrid {
		return "", &callError{method: "conversations.open", code: "user_not_found", description: "that account is of another workspace"}
	}
	var channel string
	err = s.call(ctx, "conversations.open", func(ctx context.Context) error {
		opened, _, _, err := s.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{user}})
		if err != nil {
			return err
		}
		if opened == nil {
			return errors.New("the answer named no channel")
		}
		channel = opened.ID
		s.directChannels.put(place.Owner(), channel)
		return nil
	})
	return channel, err
}

// Edit implements chat.Sender. If the workspace's time for edits is over, it posts a card's ending anew.
func (s *service) Edit(ctx context.Context, in approval.Place, id approval.MessageID, m card.Message) error {
	target := id
	if replacement, found := s.replacements.get(id); found {
		target = replacement
	}
	channel, ts := splitMessageID(target)
	err := s.call(ctx, methodEdit, func(ctx context.Context) error {
		_, _, _, err := s.api.UpdateMessageContext(ctx, channel, ts, s.content(m))
		return err
	})
	if !asCallError(err).is("edit_window_closed", "cant_update_message") || len(m.Buttons) > 0 {
		return s.forChat(err, in)
	}
	replacement, err := s.Send(ctx, in, m, "")
	if err == nil {
		s.replacements.put(id, replacement)
	}
	return err
}

// origin is where one user did something, and how to answer them alone.
type origin struct {
	user, channel, thread string
	responseURL           string // empty if Slack gave none
}

// whisper answers one person. A response_url works even where the bot is no member, but not in a thread.
func (s *service) whisper(ctx context.Context, to origin, m card.Message) error {
	byURL := func() error { return s.respond(ctx, to.responseURL, m, false) }
	byMethod := func() error {
		return s.call(ctx, "chat.postEphemeral", func(ctx context.Context) error {
			_, err := s.api.PostEphemeralContext(ctx, to.channel, to.user, s.content(m), slack.MsgOptionTS(to.thread))
			return err
		})
	}
	ways := []func() error{byURL, byMethod}
	if to.responseURL == "" {
		ways = ways[1:]
	} else if to.thread != "" {
		slices.Reverse(ways)
	}
	var err error
	for _, way := range ways {
		err = way()
		if err == nil {
			break
		}
	}
	return err
}

// respond posts to a response_url. Unless it replaces the message that was pressed, only one person sees it.
func (s *service) respond(ctx context.Context, responseURL string, m card.Message, replace bool) error {
	return s.call(ctx, methodRespond, func(ctx context.Context) error {
		return slack.PostWebhookCustomHTTPContext(ctx, responseURL, s.http, &slack.WebhookMessage{
			ResponseType: slack.ResponseTypeEphemeral, ReplaceOriginal: replace,
			Text: s.summary(m), Blocks: &slack.Blocks{BlockSet: s.blocks(m)}, UnfurlLinks: new(false), UnfurlMedia: new(false),
		})
	})
}
