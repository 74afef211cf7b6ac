package httpapi

import (
	"context"
	"errors"
	"net/http"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

const (
	jsonMedia    = "application/json"
	problemMedia = "application/problem+json"
)

// StatusOf is the one place where a refusal gets its HTTP status.
func StatusOf(code api.Code) int {
	switch code {
	case api.CodeMalformed:
		return http.StatusBadRequest
	case api.CodeUnauthorized:
		return http.StatusUnauthorized
	case api.CodeForbidden, api.CodeNotYours, approval.CodeNotEnrolled:
		return http.StatusForbidden
	case api.CodeNotFound:
		return http.StatusNotFound
	case api.CodeBadMethod:
		return http.StatusMethodNotAllowed
	case api.CodeTooSlow:
		return http.StatusRequestTimeout
	case api.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case api.CodeInvalid, api.CodeTooDeep, api.CodeDuplicateKey, api.CodeKeyReused:
		return http.StatusUnprocessableEntity
	case api.CodeTooMany, api.CodeTooManyNotices, api.CodeBusy:
		return http.StatusTooManyRequests
	case api.CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusConflict // every other no comes from the state of a request or of the gate
	}
}

// fail answers with a problem. The text of a fault goes to the log alone.
func (s *server) fail(c *call, err error) {
	no, refused := errors.AsType[*approval.Refusal](err)
	switch {
	case refused:
	case errors.Is(err, context.Canceled): // the gate is stopping, or nobody is left to read this
		no = approval.Refuse(api.CodeUnavailable, "the gate is stopping; try again shortly")
	default:
		s.logFault(c, err)
		no = approval.Refuse(api.CodeUnavailable, "the gate could not read or save its state; %s", faultAdvice(err))
	}
	status := StatusOf(no.Code)
	problem := api.Problem{Status: status, Title: http.StatusText(status), Code: no.Code, Detail: no.Message}
	if no.Request != nil {
		problem.Request = new(s.Wire(no.Request))
	}
	switch no.Code {
	case api.CodeUnauthorized:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	case api.CodeUnavailable, api.CodeBusy:
		c.w.Header().Set("Retry-After", "1")
	}
	if err := c.send(status, problemMedia, problem); err != nil {
		s.fail(c, err) // only a request can fail to encode, and a fault's problem has none
	}
}

// faultAdvice names the cause of a fault if it is one of the database's own, in words that quote nothing.
func faultAdvice(err error) string {
	if problem, known := store.ProblemOf(err); known {
		return problem.Message
	}
	return "try again, and see its log if this lasts"
}

// logFault names the route's pattern, since the URL is the caller's own text.
func (s *server) logFault(c *call, err error) {
	s.log.ErrorContext(c.r.Context(), "cannot answer an API call", "route", c.r.Pattern, "error", err)
}
