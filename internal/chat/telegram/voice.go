package telegram

import (
	"context"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

const (
	// typingInterval is just under the five seconds for which Telegram shows the indicator.
	typingInterval = 4500 * time.Millisecond

	// A part of a reply stays under Telegram's 4096 characters and 100 entities.
	partUnits = 3900
	partSpans = 90
	maxParts  = 6
	replyCut  = "The reply was too long, and the rest is left out."
)

// voice implements chat.Voice.
type voice struct{ *Bot }

// Typing is not a message, so it goes outside the chat's budget.
func (v voice) Typing(ctx context.Context, turn store.ChatTurn) {
	for {
		next := v.clock.Now().Add(typingInterval)
		_, err := v.client.api.SendChatActionWithContext(ctx, turn.Chat.ID, "typing", &gotgbot.SendChatActionOpts{MessageThreadId: turn.Thread})
		if err != nil {
			next = next.Add(asCallError(err).wait)
		}
		if !v.sleepUntil(ctx, next) {
			return
		}
	}
}

// Answer says nothing of the agent's in a chat that was unbound or made brief while the turn ran.
func (v voice) Answer(ctx context.Context, turn store.ChatTurn) error {
	dir, err := v.store.Directory(ctx)
	if err != nil {
		return err
	}
	to := dir.Current(approval.ChatRef{ID: turn.Chat.ID, Topic: turn.Thread})
	if to.ID != turn.Chat.ID {
		turn.MessageID = 0 // messages have other ids in the supergroup
	}
	if binding := dir.Binding(subjectOf(to)); turn.Reply != "" && (!binding.Bound || binding.Brief) {
		turn.Reply, turn.Remark = "", "This chat may no longer hear the agent, so its reply is left out."
	}
	parts, whole := splitReply(turn.Reply)
	for i, part := range parts { // The gate never quotes its own words, so none of these can pass for them.
		quote := card.Span{Kind: card.Quote, Length: len(utf16.Encode([]rune(part.Text)))}
		parts[i].Spans = append([]card.Span{quote}, part.Spans...)
	}
	if !whole && !strings.Contains(turn.Remark, replyCut) {
		turn.Remark = strings.TrimSpace(turn.Remark + " " + replyCut)
	}
	if turn.Remark != "" {
		parts = append(parts, messageOf(prose(new(card.Text), "⚠ "+turn.Remark)))
	}
	for _, part := range parts {
		err := v.delivery.Deliver(ctx, delivery.Reply{ChatID: to.ID, Call: func(ctx context.Context) error {
			_, err := v.client.Send(ctx, to, part, turn.MessageID)
			return err
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// wordLength is the most characters in one piece, which then fits a part even when all are escaped.
const wordLength = 300

// splitReply shows an agent's text as it is, but sets as code each word of which Telegram could
// make a command, a mention or a link. It splits between words, and reports whether all of it fitted.
func splitReply(reply string) (parts []card.Message, whole bool) {
	pieces := regexp.MustCompile(`\n| {1,300}|[^ \n]{1,300}`)
	tappable := regexp.MustCompile(`[/@#$]|\.[^.,;:!?)\]"'*]|\d{5}`)
	text, size, spans, long := new(card.Text), 0, 0, false
	for _, piece := range pieces.FindAllString(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(reply), -1) {
		shown, _ := redact.Visible(piece)
		length, blank := len(utf16.Encode([]rune(shown))), strings.Trim(piece, " \n") == ""
		if size+length > partUnits || spans == partSpans || (piece == "\n" && size > partUnits*9/10) {
			if parts = append(parts, messageOf(text)); len(parts) == maxParts {
				return parts, false
			}
			text, size, spans = new(card.Text), 0, 0
		}
		continues := long // The last piece was only the start of a word.
		long = !blank && len([]rune(piece)) == wordLength
		switch {
		case blank && size == 0:
			continue
		case !blank && (long || continues || shown != piece || tappable.MatchString(piece)):
			text.Code(piece)
			spans++
		default:
			text.Plain(piece)
		}
		size += length
	}
	if size > 0 {
		parts = append(parts, messageOf(text))
	}
	return parts, true
}
