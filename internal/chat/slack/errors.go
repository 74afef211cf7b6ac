package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/health"
	"github.com/slack-go/slack"
)

const maxDescription = 200

// The methods whose failures are told apart, and the two requests that are no methods of the Web API.
const (
	methodPost    = "chat.postMessage"
	methodEdit    = "chat.update"
	methodConnect = "apps.connections.open"
	methodUpload  = "upload"
	methodRespond = "response_url"
)

const codeRateLimited = "ratelimited"

// callError is a failed call, safe to log.
type callError struct {
	method      string
	code        string // Slack's own; empty if no answer of Slack's arrived
	description string
	needed      string // the scope that is missing
	wait        time.Duration
}

func (e *callError) Error() string { return e.method + ": " + e.description }

func (c *client) newCallError(method string, err error) *callError {
	e := &callError{method: method, description: err.Error()}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		e.description = failed.Err.Error() // without the address, which may be a secret
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		e.code, e.wait = codeRateLimited, limited.RetryAfter
	}
	clean := func(text string) string {
		masked, _ := redact.Text(strings.NewReplacer(c.botToken, redact.Mask, c.appToken, redact.Mask).Replace(text))
		return approval.Shorten(redact.Line(masked), maxDescription)
	}
	if refused, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		e.code, e.needed = clean(refused.Err), clean(refused.Needed)
	}
	e.description = cmp.Or(e.code, clean(e.description))
	return e
}

func asCallError(err error) *callError {
	if e, ok := errors.AsType[*callError](err); ok {
		return e
	}
	return &callError{method: "call", description: "it failed"}
}

func (e *callError) is(codes ...string) bool { return slices.Contains(codes, e.code) }

// needsOperator reports whether every such call fails until someone mends the app or its tokens.
func (e *callError) needsOperator() bool {
	return e.is("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type", "missing_scope")
}

// mayPass reports whether the same call could work later. It may even have taken effect.
func (e *callError) mayPass() bool {
	return e.is("", "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org")
}

func (e *callError) rateLimited() bool { return e.is(codeRateLimited, "rate_limited") }

// botIsOutside reports whether the bot is no member of the channel, or the channel is no more.
func (e *callError) botIsOutside() bool {
	return e.is("not_in_channel", "channel_not_found", "is_archived", "is_inactive")
}

// problem names the cause and the fix of a failure that concerns no one channel.
func (e *callError) problem() health.Problem {
	switch {
	case e.needsOperator() && e.method == methodConnect:
		return health.Problem{Cause: health.TokenRejected, Message: fmt.Sprintf("Slack rejects the app-level token (%s). Make one with the scope "+
			"connections:write under Basic Information, put it in %s or slack.app_token_file, and restart the gate.", e, appTokenVariable)}
	case e.is("missing_scope"):
		return health.Problem{Cause: health.Refused, Message: lacksScopes([]string{e.needed})}
	case e.needsOperator():
		return health.Problem{Cause: health.TokenRejected, Message: fmt.Sprintf("Slack rejects the bot token (%s). Copy the current one from "+
			"OAuth & Permissions, put it in %s or slack.bot_token_file, and restart the gate.", e, botTokenVariable)}
	case e.rateLimited():
		return health.Problem{Cause: health.RateLimited, Message: fmt.Sprintf("Slack is limiting this app (%s). Wait for that to pass.", e)}
	case e.is(codeNoHello):
		return health.Problem{Cause: health.Refused, Message: "Slack closes each socket at once. Turn Socket Mode on in the app's settings, " +
			"and stop any other programs that use its app-level token."}
	}
	return health.Problem{
		Cause:   health.NoAnswer,
		Message: fmt.Sprintf("Cannot reach Slack (%s). If that lasts, check this machine's network and slack.api_url.", e),
	}
}

func lacksScopes(scopes []string) string {
	return fmt.Sprintf("The Slack app lacks the scope %s. Paste the output of `assent slack manifest` under App Manifest, and reinstall the app.",
		strings.Join(scopes, " and "))
}

// notInChannel is the problem of a channel that the bot cannot write in, however that was found out.
func (s *service) notInChannel(channel approval.Place) string {
	return fmt.Sprintf("The bot is not in the Slack channel %s, or that is archived or gone. Add the app to it with /invite, "+
		"or unbind it with `assent chats remove --id=%s`.", channel.ID, channel.Whole())
}

// forChat classifies the failure of a call that wrote to a chat. It returns nil for nil.
func (s *service) forChat(err error, place approval.Place) error {
	if err == nil {
		return nil
	}
	e := asCallError(err)
	refusal := func(kind chat.Failure, fix string) error {
		return &chat.Error{Kind: kind, Why: fmt.Sprintf("Slack refuses to write in chat %s (%s). %s", place, e, fix)}
	}
	switch {
	case e.rateLimited():
		return &chat.Error{Kind: chat.RetryAfter, Why: e.problem().Message, Wait: e.wait, AllEdits: e.method == methodEdit}
	case e.mayPass(), e.needsOperator() && e.method == methodEdit: // An edit waits for the app to be mended.
		return &chat.Error{Kind: chat.Transient, Why: e.problem().Message}
	case e.needsOperator(): // A send is given up, so that its caller hears at once.
		return &chat.Error{Kind: chat.Permanent, Why: e.problem().Message}
	case e.is("message_not_found"):
		return refusal(chat.Gone, "The card was deleted; send `"+s.command+" pending` there for a new one.")
	case isPrivate(place.ID) && (e.botIsOutside() || e.is("user_not_found", "user_disabled", "messages_tab_disabled")):
		return refusal(chat.ChatClosed, "See that the person is in the app's workspace, and that the app's Messages tab is on.")
	case e.botIsOutside():
		return &chat.Error{Kind: chat.ChatClosed, Why: s.notInChannel(place)}
	case strings.HasPrefix(e.code, "restricted_action") && place.Topic == "":
		return refusal(chat.ChatClosed, "Let the app post in that channel, or unbind it with `assent chats remove --id="+place.String()+"`.")
	}
	return refusal(chat.Permanent, "Decide the request with `assent watch`, and run `assent doctor` on the gate's machine.")
}
