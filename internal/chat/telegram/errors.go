package telegram

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/health"
)

const maxDescription = 200

// Troubles that touch the whole bot, each with its fix.
const (
	problemToken = "Telegram rejects the bot token. Get the current one from @BotFather with /token, " +
		"put it in ASSENT_TELEGRAM_TOKEN or telegram.token_file, and restart the gate."
	problemAddress = "The server at telegram.api_url does not know this bot. Check that address and the bot token, and restart the gate."
	problemPoller  = "Another program is polling with this bot token, so taps can go to it instead. " +
		"Stop that program, or give this gate a bot of its own from @BotFather."
	problemWebhook = "This bot has a webhook, so Telegram sends its taps there. " +
		"Give this gate a bot of its own from @BotFather, or, if nothing needs that webhook, remove it with the Bot API's deleteWebhook."
)

// callError is a failed call, safe to log.
type callError struct {
	code        int // 0 if Telegram's own answer did not arrive
	description string
	wait        time.Duration
	movedTo     int64
}

func (e *callError) Error() string { return e.description }

func (e *callError) says(part string) bool {
	return strings.Contains(strings.ToLower(e.description), part)
}

func newCallError(err error, secret string) *callError {
	e := &callError{description: "the answer did not come from a Bot API server: " + err.Error()}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		e.description = failed.Err.Error()
	} else if refused, ok := errors.AsType[*gotgbot.TelegramError](err); ok {
		e.code, e.description = refused.Code, refused.Description
		if params := refused.ResponseParams; params != nil {
			e.wait, e.movedTo = time.Duration(params.RetryAfter)*time.Second, params.MigrateToChatId
		}
	}
	e.description = approval.Shorten(redact.Line(strings.ReplaceAll(e.description, secret, redact.Mask)), maxDescription)
	return e
}

// asCallError also takes the error of a result that could not be decoded.
func asCallError(err error) *callError {
	if e, ok := errors.AsType[*callError](err); ok {
		return e
	}
	return &callError{description: "the answer was not what the Bot API promises"}
}

// problem names the cause and the fix of a failed call that concerned no one chat.
func (e *callError) problem() string {
	switch {
	case e.code == http.StatusUnauthorized:
		return problemToken
	case e.code == http.StatusNotFound:
		return problemAddress
	case e.code == http.StatusConflict && e.says("webhook"):
		return problemWebhook
	case e.code == http.StatusConflict:
		return problemPoller
	case e.code == http.StatusTooManyRequests:
		return fmt.Sprintf("Telegram is limiting this bot (%s). Wait for that to pass.", e)
	}
	return fmt.Sprintf("Cannot reach Telegram (%s). If that lasts, check this machine's network and telegram.api_url.", e)
}

// healthProblem is problem, with its cause.
func (e *callError) healthProblem() health.Problem {
	cause := health.NoAnswer
	switch {
	case e.rejectsBot():
		cause = health.TokenRejected
	case e.code == http.StatusConflict:
		cause = health.Conflict
	case e.code == http.StatusTooManyRequests:
		cause = health.RateLimited
	case e.code != 0:
		cause = health.Refused
	}
	return health.Problem{Cause: cause, Message: e.problem()}
}

// sendProblem is healthProblem for a send. It lasts until another send works, so it says how to cause one.
func (e *callError) sendProblem() health.Problem {
	problem := e.healthProblem()
	if !e.rejectsBot() {
		problem.Message = fmt.Sprintf("The last message could not be sent to Telegram (%s). "+
			"Send /status to the bot to try another; if that fails too, check this machine's network and telegram.api_url.", e)
	}
	return problem
}

// stopsAllSends reports whether a send's failure may be met in any chat. A brief rate limit is routine.
func (e *callError) stopsAllSends() bool {
	if e.code == http.StatusTooManyRequests {
		return e.wait > time.Minute
	}
	return e.movedTo == 0 && !e.topicClosed() && !e.chatClosed()
}

func (e *callError) topicClosed() bool { return e.says("thread not found") || e.says("topic_") }

func (e *callError) chatClosed() bool {
	return e.code == http.StatusForbidden || e.says("chat not found") || e.says("rights") || e.says("chat_write_forbidden")
}

func (e *callError) rejectsBot() bool {
	return e.code == http.StatusUnauthorized || e.code == http.StatusNotFound
}

// forChat classifies the failure of a call that wrote to a chat. It returns nil for nil.
func forChat(err error, place approval.Place) error {
	if err == nil {
		return nil
	}
	e := asCallError(err)
	refusal := func(kind chat.Failure, fix string) error {
		return &chat.Error{Kind: kind, MovedTo: Place(e.movedTo, 0),
			Why: fmt.Sprintf("Telegram refuses to write in chat %s (%s). %s", place, e, fix)}
	}
	switch {
	case e.code == http.StatusTooManyRequests:
		return &chat.Error{Kind: chat.RetryAfter, Why: e.problem(), Wait: e.wait}
	case e.movedTo != 0:
		return refusal(chat.Moved, "Cards now go to the supergroup; send /pending there.")
	case e.rejectsBot():
		return &chat.Error{Kind: chat.Permanent, Why: e.problem()}
	case e.code != http.StatusBadRequest && e.code != http.StatusForbidden:
		return &chat.Error{Kind: chat.Transient, Why: e.problem()}
	case e.says("message to edit not found"):
		return refusal(chat.Gone, "The card was deleted; send /pending there for a new one.")
	case e.topicClosed():
		return refusal(chat.Permanent, "Open that topic again, or send /bind in another.")
	case e.chatClosed():
		return refusal(chat.ChatClosed, reopen(place))
	}
	return refusal(chat.Permanent, "Decide the request with `assent watch`, and run `assent doctor` on the gate's machine.")
}

// reopen says what lets the bot write in a chat again.
func reopen(place approval.Place) string {
	if isPrivate(place.ID) {
		return "That person must open their chat with the bot, unblock it, and send /start."
	}
	return fmt.Sprintf("Add the bot to that group and let it send messages, or unbind it with `assent chats remove --id=%s`.", place.ID)
}
