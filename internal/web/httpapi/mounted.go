package httpapi

import (
	"context"

	"github.com/assent/assent/api"
)

// UntilShutdown is the context for a stream of another handler under Serve: it ends with the
// request, or when the server starts to stop.
func UntilShutdown(request context.Context) (context.Context, context.CancelFunc) {
	return untilShutdown(request)
}

// StatusOf is the HTTP status of a refusal.
func StatusOf(code api.Code) int { return statusOf(code) }
