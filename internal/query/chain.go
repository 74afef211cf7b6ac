package query

import (
	"context"
	"io"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
)

// AuditHead returns the head of the audit's chain to a person with no limit.
func (v View) AuditHead(ctx context.Context) (audit.Head, error) {
	if err := v.requireWholeAudit(ctx); err != nil {
		return audit.Head{}, err
	}
	return v.store.Read(ctx).AuditHead()
}

// ExportAudit writes one moment of the whole audit for a person with no limit, so that it can be
// verified elsewhere. It writes nothing before a refusal.
func (v View) ExportAudit(ctx context.Context, w io.Writer) error {
	if err := v.requireWholeAudit(ctx); err != nil {
		return err
	}
	return audit.Export(w, v.store.AuditRecord(ctx))
}

func (v View) requireWholeAudit(ctx context.Context) error {
	who, err := v.personViewer(ctx)
	if err != nil {
		return err
	}
	if who.person.Limited() {
		return approval.Refuse(api.CodeForbidden,
			"the audit's chain covers every project, and you are limited to some; ask an admin, or an auditor with no limit")
	}
	return nil
}
