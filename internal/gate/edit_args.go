package gate

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/strictjson"
)

// argsAfter returns the masked arguments of the call that a person means, or says why there is no such call.
func argsAfter(r *approval.Request, change api.Edit) ([]byte, error) {
	shownAsItStands := change.Revision == r.Edit.Revision
	if len(change.Edit) == 0 && shownAsItStands {
		return r.Args, nil
	}
	if len(change.Edit) == 0 {
		return nil, errEditedSince(r)
	}
	fields, err := readEdit(r, change.Edit)
	if err != nil {
		return nil, err
	}
	if shownAsItStands {
		return editedArgs(r, fields)
	}
	// Only the agent's own arguments are kept, and not what any other revision showed, nor earlier facts.
	if change.Revision == 0 && len(r.Facts) == 0 && repeatsEdit(r, fields) {
		return r.Args, nil
	}
	return nil, errEditedSince(r)
}

// repeatsEdit reports whether an edit of the agent's own call gives the call as it stands.
func repeatsEdit(r *approval.Request, edit []api.Field) bool {
	meant, err := api.ApplyEdit(r.AskedArgs(), api.Object(edit))
	return err == nil && sameJSON(meant, r.Args)
}

func readEdit(r *approval.Request, edit []byte) ([]api.Field, error) {
	if len(edit) > api.MaxEdit {
		return nil, errBadEdit(r, fmt.Sprintf("The edit is larger than %d KiB. Deny the call, and say what to change.", api.MaxEdit>>10))
	}
	if err := strictjson.Check(edit); err != nil {
		return nil, errBadEdit(r, "The edit is not valid JSON: "+err.Error())
	}
	fields, err := api.Fields(edit)
	if err != nil {
		return nil, errBadEdit(r, `The edit must be a JSON object of the arguments to replace, as in {"amount": 90}.`)
	}
	return fields, nil
}

// editedArgs lays an edit over a request's masked arguments. The edit is stored and shown as it is,
// so it may neither replace a secret nor hold one.
func editedArgs(r *approval.Request, edit []api.Field) ([]byte, error) {
	current, err := api.Fields(r.Args)
	if err != nil {
		return nil, fmt.Errorf("read a request's arguments: %w", err)
	}
	for _, field := range edit {
		if err := checkField(r, current, field); err != nil {
			return nil, err
		}
	}
	args, err := api.ApplyEdit(r.Args, api.Object(edit))
	if err != nil {
		return nil, fmt.Errorf("lay an edit over a request: %w", err)
	}
	masked, err := redact.Call(r.Tool, args, r.Hook.Disk.Files)
	if err != nil {
		return nil, errBadEdit(r, "The edited call cannot be read: "+err.Error())
	}
	if secrets := changedFields(args, masked.Args); len(secrets) > 0 {
		return nil, errBadEdit(r, fmt.Sprintf("With that edit, %s would hold a secret, and the gate stores none. "+
			"Deny the call, and tell the agent where to find it.", fieldName(secrets[0].Name)))
	}
	return masked.Args, nil // which are the same, and compact
}

// checkField refuses a new value for one argument.
func checkField(r *approval.Request, current []api.Field, field api.Field) error {
	old, exists := fieldNamed(current, field.Name)
	name := fieldName(field.Name)
	switch {
	case !exists:
		return errBadEdit(r, fmt.Sprintf("This call has no argument %s. %s", name, listFields(current)))
	case sameJSON(old.Value, field.Value):
		return nil
	case r.Masked > 0 && redact.HasMask(old.Name+string(old.Value)):
		return errBadEdit(r, fmt.Sprintf("The argument %s holds a masked secret, so it cannot be edited. Deny the call, and say what to change.", name))
	case r.Masked > 0 && holdsMask(field.Value):
		return errBadEdit(r, fmt.Sprintf("The new value of %s has a mask in it, which would not stand for the secret. Leave the mask out.", name))
	}
	was, now := typeOf(old.Value), typeOf(field.Value)
	if was != now && was != "null" && now != "null" {
		return errBadEdit(r, fmt.Sprintf("The argument %s is %s, and its new value is %s. Give it %[2]s.", name, was, now))
	}
	return nil
}

// holdsMask reports whether valid JSON has a mask in it, however that is spelt.
func holdsMask(value []byte) bool {
	canonical, _ := strictjson.Canonical(value) // the whole edit has been checked
	return redact.HasMask(string(canonical))
}

func typeOf(value []byte) string {
	switch jsontext.Value(value).Kind() {
	case '"':
		return "a text"
	case '0':
		return "a number"
	case 't', 'f':
		return "true or false"
	case '[':
		return "a list"
	case '{':
		return "an object"
	}
	return "null"
}

func fieldNamed(fields []api.Field, name string) (api.Field, bool) {
	at := slices.IndexFunc(fields, func(field api.Field) bool { return field.Name == name })
	if at < 0 {
		return api.Field{}, false
	}
	return fields[at], true
}

// fieldName sets an argument's name, which an agent chose, off in a sentence.
func fieldName(name string) string {
	return fmt.Sprintf("%q", approval.Shorten(name, approval.MaxName))
}

func listFields(fields []api.Field) string {
	if len(fields) == 0 {
		return "It has none to edit."
	}
	var names []string
	for _, field := range fields {
		names = append(names, fieldName(field.Name))
	}
	return "Edit " + approval.OneOf(names) + "."
}

// changedFields lists the arguments whose values differ between two valid objects, as the second has them.
func changedFields(before, after []byte) []api.Field {
	oldFields, _ := api.Fields(before)
	newFields, _ := api.Fields(after)
	old := map[string][]byte{}
	for _, field := range oldFields {
		old[field.Name] = field.Value
	}
	return slices.DeleteFunc(newFields, func(field api.Field) bool { return sameJSON(old[field.Name], field.Value) })
}

// sameJSON reports whether two values differ in no more than their spelling.
func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	canonicalA, errA := strictjson.Canonical(a)
	canonicalB, errB := strictjson.Canonical(b)
	return errA == nil && errB == nil && bytes.Equal(canonicalA, canonicalB)
}

// describeEdit gives the audit each changed argument, before and after. It is never cut, since a
// later edit leaves no other record of this one.
func describeEdit(before, after []byte) string {
	old, _ := api.Fields(before) // they were checked when they were stored
	var lines []string
	for _, field := range changedFields(before, after) {
		was, _ := fieldNamed(old, field.Name)
		lines = append(lines, fmt.Sprintf("%s: %s → %s", field.Name, was.Value, field.Value))
	}
	return strings.Join(lines, "\n")
}
