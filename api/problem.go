package api

// Code is the stable name of an error.
type Code string

// The error codes, with their HTTP statuses.
const (
	CodeMalformed      Code = "malformed"          // 400: the body is not JSON
	CodeUnauthorized   Code = "unauthorized"       // 401: no token, or not a valid one
	CodeForbidden      Code = "forbidden"          // 403: this token may not do that
	CodeNotYours       Code = "not_yours"          // 403: someone else's to decide
	CodeNotFound       Code = "not_found"          // 404
	CodeBadMethod      Code = "method_not_allowed" // 405
	CodeTooSlow        Code = "too_slow"           // 408: the body did not arrive in time
	CodeEnded          Code = "ended"              // 409: the request is no longer pending
	CodeNotApproved    Code = "not_approved"       // 409: there is no approval to claim
	CodeClaimed        Code = "already_claimed"    // 409: the approval has been used
	CodeArgsMismatch   Code = "args_mismatch"      // 409: not the arguments that were asked about
	CodeNotRunning     Code = "not_running"        // 409: there is no run to report on
	CodeNotOffered     Code = "not_offered"        // 409: that decision is not on offer
	CodeEdited         Code = "edited"             // 409: the call has been edited since you were shown it
	CodeCallerAway     Code = "caller_away"        // 409: the caller has not reconnected yet
	CodePaused         Code = "paused"             // 409: the gate is paused
	CodeTooLarge       Code = "too_large"          // 413
	CodeInvalid        Code = "invalid"            // 422: a field is missing, unknown or wrong
	CodeTooDeep        Code = "too_deep"           // 422: JSON nested past the limit
	CodeDuplicateKey   Code = "duplicate_key"      // 422: a JSON object names a key twice
	CodeKeyReused      Code = "idempotency_reused" // 422: the same key with another body
	CodeTooMany        Code = "too_many_pending"   // 429
	CodeTooManyNotices Code = "too_many_notices"   // 429
	CodeBusy           Code = "busy"               // 429: the call had no effect; send it again after Retry-After
	CodeUnavailable    Code = "unavailable"        // 503: the gate could not save or read; try again
)

// MaxBody is the size, in bytes, of the largest body that the gate reads.
const MaxBody = 4 << 20

// Problem is an error as the gate reports it, in the form of RFC 9457.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Code   Code   `json:"code"`
	Detail string `json:"detail" doc:"The cause, and what to do next."`
	// Request is set when the state of a request is the cause.
	Request *Request `json:"request,omitempty"`
}

func (p *Problem) Error() string { return p.Detail }
