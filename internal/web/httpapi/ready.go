package httpapi

import (
	"context"
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

type stoppingKey struct{}

// Outlasting returns a context for Serve that goes on after running has ended, until stop. In
// between, every route still works, and /readyz says that the gate is stopping.
func Outlasting(running context.Context) (serving context.Context, stop context.CancelFunc) {
	return context.WithCancel(context.WithValue(context.WithoutCancel(running), stoppingKey{}, running))
}

func (s *server) readyRoute() route {
	return route{
		method: http.MethodGet, path: "/readyz", name: "getReadiness", summary: "Say whether this node should be sent calls",
		access: public, reply: reflect.TypeFor[health](), refuses: []api.Code{api.CodeUnavailable},
		success: map[int]string{http.StatusOK: "The database can be read and written, and this node holds a lease."},
		handle: func(c *call) error {
			if running, ok := c.r.Context().Value(stoppingKey{}).(context.Context); ok && running.Err() != nil {
				return approval.Refuse(api.CodeUnavailable, "the gate is stopping")
			}
			if err := s.Node.Ready(c.r.Context()); err != nil {
				return err
			}
			return c.reply(http.StatusOK, health{Status: "ok"})
		},
	}
}
