package query

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

const exportPage = 250

// each reads a page at a time, and holds no connection while write runs.
func (v View) each(ctx context.Context, f store.RequestFilter, write func(api.Request) error) error {
	dir, err := v.Directory(ctx)
	if err != nil {
		return err
	}
	for f.Limit = exportPage; ctx.Err() == nil; {
		page, next, err := v.Requests(ctx, f)
		if err != nil {
			return err
		}
		for _, r := range page {
			if err := write(r.Wire(dir)); err != nil {
				return err
			}
		}
		f.Before = next
		if next == 0 {
			return nil
		}
	}
	return ctx.Err()
}

// ExportJSONL writes every request that the filter selects, newest first, one to a line, as the API shows it.
func (v View) ExportJSONL(ctx context.Context, f store.RequestFilter, w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 32<<10)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false)
	if err := v.each(ctx, f, func(r api.Request) error { return lines.Encode(r) }); err != nil {
		return err
	}
	return buffered.Flush()
}

// ExportCSV writes the same as ExportJSONL for a spreadsheet: a row of names, then a row for each request.
func (v View) ExportCSV(ctx context.Context, f store.RequestFilter, w io.Writer) error {
	rows := csv.NewWriter(w)
	err := rows.Write([]string{
		"created_at", "id", "kind", "status", "outcome", "reason", "agent", "tool", "project", "session", "cwd", "initiator", "chat",
		"rules", "decision", "decided_at", "decided_by", "decided_by_actor", "decided_by_surface", "comment", "summary", "args", "result",
		"approved_by", "unsure_rules", "answer", "edited_by", "original_args", "shortened",
	})
	if err != nil {
		return err
	}
	err = v.each(ctx, f, func(r api.Request) error {
		row := []string{
			stamp(r.CreatedAt), r.ID, string(r.Kind), string(r.Status), string(r.Outcome), string(r.Reason), r.Agent, r.Tool,
			r.Project, r.Session, r.Cwd, r.Initiator, r.Chat, strings.Join(r.Rules, " "), string(r.Decision), stamp(r.DecidedAt),
			r.DecidedBy, r.DecidedByActor, r.DecidedBySurface, r.Comment, r.Summary, string(r.Args), r.Result,
			strings.Join(approvers(r), " "), strings.Join(r.UnsureRules, " "), strings.Join(r.Answer, "\n"), r.EditedBy, string(r.OriginalArgs),
			describeCuts(r.Shortened),
		}
		for i, text := range row {
			row[i] = cell(text)
		}
		return rows.Write(row)
	})
	if err != nil {
		return err
	}
	rows.Flush()
	return rows.Error()
}

// approvers names everyone whose approval let a request run, the deciding one last.
func approvers(r api.Request) []string {
	if r.Status != api.StatusApproved || r.DecidedBy == "" {
		return nil
	}
	return append(approval.CoApprovers(r), r.DecidedBy)
}

// describeCuts is empty for a request whose arguments are whole.
func describeCuts(cuts []api.Shortened) string {
	var parts []string
	for _, cut := range cuts {
		parts = append(parts, fmt.Sprintf("%s: %d bytes, SHA-256 %s", cut.Arg, cut.Bytes, cut.SHA256))
	}
	return strings.Join(parts, "; ")
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// cell makes text that no spreadsheet runs. It is kept to one line, and gets an apostrophe unless
// it starts as nothing but text can. A spreadsheet set to split at semicolons ignores this file's
// quoting, so a formula's sign after one gets an apostrophe too.
func cell(text string) string {
	parts := strings.Split(redact.Line(text), ";")
	if first, _ := utf8.DecodeRuneInString(parts[0]); parts[0] != "" && !unicode.In(first, unicode.Letter, unicode.Digit) &&
		!strings.ContainsRune("{[/", first) {
		parts[0] = "'" + parts[0]
	}
	for i, part := range parts[1:] {
		first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(part, func(c rune) bool { return c == '"' || unicode.IsSpace(c) }))
		if strings.ContainsRune("=+-@＝＋－＠", first) {
			parts[i+1] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
