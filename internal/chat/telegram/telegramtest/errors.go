package telegramtest

import (
	"fmt"
	"net/http"
)

// apiError is a refusal as the Bot API words it.
type apiError struct {
	status      int
	description string
	parameters  errorParameters
}

type errorParameters struct {
	RetryAfter int   `json:"retry_after,omitempty"`
	MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
}

func (e *apiError) Error() string { return e.description }

// refuse prefixes the detail, if any, with the status's name.
func refuse(status int, detail string) *apiError {
	description := http.StatusText(status)
	if detail != "" {
		description += ": " + detail
	}
	return &apiError{status: status, description: description}
}

func badRequest(format string, args ...any) *apiError {
	return refuse(http.StatusBadRequest, fmt.Sprintf(format, args...))
}

func tooManyRequests(seconds int) *apiError {
	err := refuse(http.StatusTooManyRequests, fmt.Sprintf("retry after %d", seconds))
	err.parameters.RetryAfter = seconds
	return err
}

// notEmulated refuses something that Telegram accepts, in words that Telegram never uses.
func notEmulated(what, instead string) *apiError {
	return badRequest("the emulator does not support %s; %s", what, instead)
}
