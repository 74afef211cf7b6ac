package inbox

import (
	"net/http"
	"strconv"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

const auditPageSize = 100

type auditPage struct {
	Me    approval.Person
	Rows  []auditRow
	Next  int64
	Older bool
}

type auditRow struct {
	step
	Entry api.AuditEntry
}

func (in *Inbox) audit(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	me, dir, err := in.viewer(r.Context(), session)
	if err != nil {
		return err
	}
	if !me.IsAdmin() && !me.OnlyReads() {
		return approval.Refuse(api.CodeForbidden, "This page is for auditors and admins. Each request in the History has its own timeline.")
	}
	var filter store.AuditFilter
	filter.Limit = auditPageSize
	filter.Before, _ = strconv.ParseInt(r.Form.Get("before"), 10, 64) // the newest page, if it is no number
	entries, next, err := in.view(session).Audit(r.Context(), filter)
	if err != nil {
		return err
	}
	page := auditPage{Me: me, Next: next, Older: filter.Before != 0}
	for _, entry := range entries {
		page.Rows = append(page.Rows, auditRow{step: stepOf(entry, dir, me), Entry: entry})
	}
	return in.render(w, "audit", page)
}
