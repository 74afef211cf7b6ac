package httpapi

import (
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

const (
	jsonLinesMedia = "application/jsonl"
	// maxExports bounds the database connections and snapshots that slow readers can hold.
	maxExports = 2
)

func (s *server) chainRoutes() []route {
	exports := make(chan struct{}, maxExports)
	return []route{{
		method: http.MethodGet, path: "/v1/audit/head", name: "getAuditHead", summary: "Read the head of the audit's hash chain",
		access: personOnly, reply: reflect.TypeFor[api.AuditHead](),
		success: map[int]string{http.StatusOK: "The head, to a person who is not limited to projects."},
		handle:  s.getAuditHead,
	}, {
		method: http.MethodGet, path: "/v1/audit/export", name: "exportAudit", summary: "Export the whole audit, to verify it elsewhere",
		access: personOnly, reply: reflect.TypeFor[string](), media: jsonLinesMedia,
		success: map[int]string{http.StatusOK: "JSON lines, to a person who is not limited to projects. A whole export ends with its head."},
		handle:  func(c *call) error { return s.exportAudit(c, exports) },
	}}
}

func (s *server) getAuditHead(c *call) error {
	head, err := s.view(c).AuditHead(c.r.Context())
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, api.AuditHead{Head: head.String()})
}

// exportAudit holds a place in running while it writes.
func (s *server) exportAudit(c *call, running chan struct{}) error {
	select {
	case running <- struct{}{}:
		defer func() { <-running }()
	default:
		return approval.Refuse(api.CodeUnavailable, "the gate is busy with other exports of the audit; try again shortly")
	}
	body := &linesBody{w: c.w}
	err := s.view(c).ExportAudit(c.r.Context(), body)
	if err == nil || !body.begun {
		return err
	}
	// It is too late for a status. The reader knows by the missing last line.
	if c.r.Context().Err() == nil {
		s.logFault(c, err)
	}
	return nil
}

// linesBody starts a reply of JSON lines with its first write, so that a failure before that can still be a problem.
type linesBody struct {
	w     http.ResponseWriter
	begun bool
}

func (b *linesBody) Write(lines []byte) (int, error) {
	if !b.begun {
		b.w.Header().Set("Content-Type", jsonLinesMedia)
		b.begun = true
	}
	return b.w.Write(lines)
}
