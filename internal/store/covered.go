package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/util/lazy"
)

// The columns of a request that the chain covers, in the order of their names. The rest are the gate's
// own workings. The digests are of the text as it is stored, so no migration may rewrite one of these.
// A column can be added only if it is empty in every row so far.
var (
	shownColumns = []string{
		"agent", "args", "created_at", "cwd", "deciding_rules", "detached", "edit", "editable", "expires_at", "facts",
		"fingerprint", "guest_account", "hook_disk", "hook_sandbox", "id", "initiator", "kind", "leaves_sandbox", "masked", "notes", "origin",
		"place", "private_to", "project", "question", "requirements", "scope_kind", "scope_name", "session", "shortened", "summary",
		"token_id", "tool",
	}
	decidedColumns = []string{
		"answer", "comment", "decided_at", "decided_by", "decided_by_actor", "decided_by_surface", "decision", "escalations",
		"grant_id", "more_grants", "status", "votes",
	}
	endedColumns = []string{"claimed_at", "detail", "outcome", "reason", "result"}
)

// covered is the part of a request's row that the chain covers.
type covered struct {
	audit.Request
	state audit.State // not set until it is needed
}

func newCovered() *covered {
	empty := func(columns []string) audit.Fields {
		fields := make(audit.Fields, len(columns))
		for i, name := range columns {
			fields[i].Name = name
		}
		return fields
	}
	return &covered{Request: audit.Request{Shown: empty(shownColumns), Decided: empty(decidedColumns), Ended: empty(endedColumns)}}
}

// position is where a covered column is: in which of the three lists, and where in that.
type position struct{ list, index int }

var positions = func() map[string]position {
	found := map[string]position{}
	for list, columns := range [...][]string{shownColumns, decidedColumns, endedColumns} {
		for index, column := range columns {
			found[column] = position{list, index}
		}
	}
	return found
}()

// cell finds a column's value. It is nil for a column that is not covered.
func (c *covered) cell(column string) *audit.Text {
	at, isCovered := positions[column]
	if !isCovered {
		return nil
	}
	lists := [...]audit.Fields{c.Shown, c.Decided, c.Ended}
	return &lists[at.list][at.index].Value
}

// set takes over the values that are about to be stored in some columns. It replaces each covered
// one with the form that it took, so that no JSON is made twice.
func (c *covered) set(fields []field[request], args []any) error {
	for i, f := range fields {
		cell := c.cell(f.column)
		if cell == nil {
			continue
		}
		stored, err := driver.DefaultParameterConverter.ConvertValue(args[i])
		if err != nil {
			return fmt.Errorf("encode a request's %s: %w", f.column, err)
		}
		args[i] = stored
		*cell, c.state = textOf(stored), audit.State{}
	}
	return nil
}

// targetsAmongAll are for a row of requests.selectFrom.
func (c *covered) targetsAmongAll() []any {
	targets := make([]any, 0, len(requests.fields))
	for _, f := range requests.fields {
		if f.target != nil {
			targets = append(targets, (*storedText)(c.cell(f.column)))
		}
	}
	return targets
}

// storedText reads any column as text. A nil one discards it.
type storedText audit.Text

func (t *storedText) Scan(stored any) error {
	if t != nil {
		*t = storedText(textOf(stored))
	}
	return nil
}

// textOf gives the same text for a value from either database.
func textOf(stored any) audit.Text {
	switch v := stored.(type) {
	case string:
		return audit.Text(v)
	case []byte:
		return audit.Text(v)
	case int64:
		return audit.Text(strconv.FormatInt(v, 10))
	case bool:
		if v {
			return "1"
		}
		return "0"
	case nil: // how SQLite's driver passes empty bytes
		return ""
	}
	return audit.Text(fmt.Sprint(stored))
}

// disclosed is the request as the chain and an export have it. For a private one that is only keyed
// digests, since a plain digest would give a short answer away to whoever guessed it.
func (c *covered) disclosed(key []byte) *audit.Request {
	edit, escalations := c.cell("edit"), c.cell("escalations")
	*edit, *escalations = withoutFingerprint(*edit), onlyThoseDone(*escalations)
	if *c.cell("private_to") == "" {
		return &c.Request
	}
	id, status := audit.Field{Name: "id", Value: *c.cell("id")}, audit.Field{Name: "status", Value: *c.cell("status")}
	withheld := func(fields audit.Fields) audit.Field {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte("audit " + id.Value))
		mac.Write(fields.Digest())
		return audit.Field{Name: audit.Withheld, Value: audit.Text(hex.EncodeToString(mac.Sum(nil)))}
	}
	return &audit.Request{
		Seq: c.Seq, LastEntry: c.LastEntry,
		Shown: audit.Fields{id, withheld(c.Shown)}, Decided: audit.Fields{status, withheld(c.Decided)}, Ended: audit.Fields{withheld(c.Ended)},
	}
}

var fingerprintOfEdit = lazy.Regexp(`,"fingerprint":"[^"]*"}$`)

// withoutFingerprint leaves out the one part of a stored edit that nobody is shown. The claim adds
// it, when the call is settled already.
func withoutFingerprint(edit audit.Text) audit.Text {
	if edit == "" {
		return ""
	}
	return audit.Text(fingerprintOfEdit().ReplaceAllLiteralString(string(edit), "}"))
}

// onlyThoseDone keeps, of the stored escalations, those that have let more people decide. It is empty
// if none has. The others are plans, which change with no entry, so only their rules' names stay, lest
// one be put in front of a done one. What cannot be read stays whole.
func onlyThoseDone(escalations audit.Text) audit.Text {
	if escalations == "" || escalations == "[]" {
		return ""
	}
	var all []json.RawMessage
	if err := json.Unmarshal([]byte(escalations), &all); err != nil {
		return escalations
	}
	kept, anyDone := make([]string, len(all)), false
	for i, stored := range all {
		var e approval.Escalation
		if err := json.Unmarshal(stored, &e); err != nil {
			return escalations
		}
		if e.Stage == approval.EscalationDone {
			kept[i], anyDone = string(stored), true
			continue
		}
		name, _ := json.Marshal(e.Rule) // a string always encodes
		kept[i] = string(name)
	}
	if !anyDone {
		return ""
	}
	return audit.Text("[" + strings.Join(kept, ",") + "]")
}

// lastEntryOfRequest is an expression for use on the table requests.
const lastEntryOfRequest = `coalesce((SELECT max(audit.id) FROM audit WHERE audit.request_seq = requests.seq), 0)`

var selectCovered = `SELECT seq, ` + lastEntryOfRequest + `, ` +
	strings.Join(slices.Concat(shownColumns, decidedColumns, endedColumns), ", ") + ` FROM requests `

// targets are for a row of selectCovered.
func (c *covered) targets() []any {
	targets := append(make([]any, 0, 2+len(c.Shown)+len(c.Decided)+len(c.Ended)), &c.Seq, &c.LastEntry)
	for _, fields := range [...]audit.Fields{c.Shown, c.Decided, c.Ended} {
		for i := range fields {
			targets = append(targets, (*storedText)(&fields[i].Value))
		}
	}
	return targets
}

// current is the state of the row. It is digested only once between changes.
func (c *covered) current(key []byte) audit.State {
	if !c.state.IsSet() {
		c.state = c.disclosed(key).State()
	}
	return c.state
}
