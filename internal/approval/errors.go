package approval

import (
	"errors"
	"fmt"

	"github.com/assent/assent/api"
)

// Refusals that only a chat can meet, and that the HTTP API therefore never sends.
const (
	CodeNotEnrolled api.Code = "not_enrolled"
	CodeWrongChat   api.Code = "wrong_chat"
	CodeBadButton   api.Code = "bad_button"
	CodeBadPairing  api.Code = "bad_pairing_code"
	CodeGuessLimit  api.Code = "too_many_guesses"
	CodeLate        api.Code = "late"     // a tap or a command was held up, and may no longer be meant
	CodeRepeated    api.Code = "repeated" // this delivery of a chat update was handled before
)

// Refusal is a deliberate no. Any other error is a fault, after which a retry may work.
type Refusal struct {
	Code    api.Code
	Message string
	// Request is set when its state is the cause, and the caller may see it.
	Request *Request
}

func (r *Refusal) Error() string { return r.Message }

// Refuse makes a Refusal. The message names the cause and the next step.
func Refuse(code api.Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of the Refusal in err, or "" if there is none.
func CodeOf(err error) api.Code {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return ""
}
