package inbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/util/lazy"
)

// The most that a form holds, so that no request can freeze the page.
const (
	maxFormFields = 100
	maxFieldBytes = 64 << 10
)

// editForm is a call's arguments, for a person to change.
type editForm struct {
	Fields   []formField
	LeftOut  int  // how many more arguments there are
	HasSpelt bool // some box spells out a character
}

// formField is one argument in a form. Its Key holds its place, since its name is the agent's text.
type formField struct {
	card.Field
	Key    string
	Shown  string // what its box starts with; already visible
	Locked string // why it cannot be edited, if it cannot
}

func formOf(r api.Request) editForm {
	fields := card.Fields(r)
	form := editForm{LeftOut: max(len(fields)-maxFormFields, 0)}
	for i, field := range fields[:len(fields)-form.LeftOut] {
		f := formField{Field: field, Key: "field-" + strconv.Itoa(i)}
		switch {
		case len(field.Text) > maxFieldBytes:
			f.Locked = fmt.Sprintf("It is longer than %d KiB, so it cannot be edited here.", maxFieldBytes>>10)
		case field.Masked:
			f.Shown, f.Locked = boxText(field), "It holds a masked secret, which the gate does not have, so it cannot be edited."
		default:
			f.Shown = boxText(field)
			form.HasSpelt = form.HasSpelt || spelling().MatchString(f.Shown)
		}
		form.Fields = append(form.Fields, f)
	}
	return form
}

// boxText is a value as a text box shows it. A box would hide invisible characters and drop
// carriage returns, so those are spelt out, and unspell puts them back.
func boxText(field card.Field) string {
	text := field.Text
	if !field.IsString {
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(text), "", "  ") // stored arguments are valid
		if indented.Len() <= maxFieldBytes {
			text = indented.String()
		}
	}
	return strings.ReplaceAll(visible(text), spelledTab, "\t")
}

var spelling = lazy.Regexp(`⟨(CR|TAB|U\+(?:10|[0-9A-F])?[0-9A-F]{4})⟩`)

// unspell turns each character that is spelt out into the character itself.
func unspell(text string) string {
	return spelling().ReplaceAllStringFunc(text, func(spelt string) string {
		name := strings.Trim(spelt, "⟨⟩")
		switch name {
		case "CR":
			return "\r"
		case "TAB":
			return "\t"
		}
		code, _ := strconv.ParseInt(strings.TrimPrefix(name, "U+"), 16, 32) // the pattern lets only a code point through
		return string(rune(code))
	})
}

// change is one argument that a person has given a new value.
type change struct {
	field formField
	typed string
	value api.Field
}

// changes reads what was typed in the form. A box that is absent, or as it was, changes nothing.
func (form editForm) changes(typed url.Values) ([]change, error) {
	var changes []change
	for _, field := range form.Fields {
		text := typed.Get(field.Key)
		if !typed.Has(field.Key) || text == field.Shown {
			continue
		}
		if field.Locked != "" {
			return nil, approval.Refuse(api.CodeInvalid, "%.64q was not changed. %s", field.Name, field.Locked)
		}
		value, err := field.Typed(unspell(text))
		if err != nil {
			return nil, approval.Refuse(api.CodeInvalid, "%s", strings.TrimSpace(err.Error()+". "+curlyHint(field.Shown, text)))
		}
		changes = append(changes, change{field: field, typed: text, value: value})
	}
	if len(changes) == 0 {
		return nil, approval.Refuse(api.CodeInvalid, "Nothing has been changed. Change a value, or discard the edit.")
	}
	return changes, nil
}

// curlyHint warns of punctuation that a phone's keyboard puts in place of what was typed.
func curlyHint(before, after string) string {
	const curly = "“”‘’—"
	if strings.ContainsAny(before, curly) || !strings.ContainsAny(after, curly) {
		return ""
	}
	return `You typed a curly quote or a long dash, which a program does not read as ", ' or --.`
}

func (in *Inbox) editForm(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	request, err := in.requestToEdit(r, session)
	if err != nil {
		return err
	}
	return in.render(w, "edit-form", formOf(request))
}

// requestToEdit returns a request only at the revision that the page shows.
func (in *Inbox) requestToEdit(r *http.Request, session approval.Token) (api.Request, error) {
	stored, err := in.view(session).Request(r.Context(), r.PathValue("id"))
	if err != nil {
		return api.Request{}, err
	}
	request := in.core.Wire(stored)
	switch {
	case !request.Editable:
		return request, approval.Refuse(api.CodeNotOffered, "This request cannot be edited. Deny it, and say what to change.")
	case request.Revision != shownRevision(r):
		return request, approval.Refuse(api.CodeEdited, "%s has edited this call since you were shown it. Read it again.", request.EditedBy)
	}
	return request, nil
}

// shownRevision is the revision that was on the screen. If none is named it is the first, which no edited call has.
func shownRevision(r *http.Request) int {
	revision, _ := strconv.Atoi(r.Form.Get("revision"))
	return revision
}

func (in *Inbox) typedChanges(r *http.Request, session approval.Token) ([]change, error) {
	request, err := in.requestToEdit(r, session)
	if err != nil {
		return nil, err
	}
	return formOf(request).changes(r.PostForm)
}

// editReceipt tells a page what came of its edit.
type editReceipt struct {
	Revision int    `json:"revision"`
	News     string `json:"news"` // whom the edited call still waits for, if anyone
}

// approveEdit edits a call and approves it, in one step.
func (in *Inbox) approveEdit(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	changes, err := in.typedChanges(r, session)
	if err != nil {
		return err
	}
	var fields []api.Field
	for _, c := range changes {
		fields = append(fields, c.value)
	}
	edited, err := in.core.Gate.Decide(r.Context(), gate.Ballot{
		RequestID: r.PathValue("id"), Who: who(session), Decision: api.ApproveOnce, Comment: r.PostForm.Get("comment"),
		Change: api.Edit{Edit: api.Object(fields), Revision: shownRevision(r)},
	})
	if err != nil {
		return err
	}
	wire := in.core.Wire(edited)
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(editReceipt{Revision: wire.Revision, News: visible(newsOfEdit(wire, session))})
}

func newsOfEdit(r api.Request, session approval.Token) string {
	switch {
	case r.Status != api.StatusPending:
		return ""
	case summarise(r, session).Mine:
		return "Your edit is saved, but not yet confirmed. Read what the gate has looked up for it, then confirm it."
	}
	return "Your edit is saved, but not yet approved: the edited call needs " + cmp.Or(r.Needed, approval.OneOf(r.Approvers)) + "."
}
