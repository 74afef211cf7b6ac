package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// MaxEdit is the size, in bytes, of the largest edit.
const MaxEdit = 256 << 10

// Edit is the body of POST /v1/requests/{id}/edit, which changes a call and approves nothing.
type Edit struct {
	Edit     json.RawMessage `json:"edit" doc:"Top-level arguments to replace, as an object."`
	Revision int             `json:"revision,omitempty" doc:"The request's revision, as you were shown it."`
}

// ApplyEdit lays an edit over a call's arguments, and keeps their order. With no edit it returns
// them as they are. It fails if the edit names an argument that the call does not have.
func ApplyEdit(args, edit json.RawMessage) (json.RawMessage, error) {
	if len(edit) == 0 {
		return args, nil
	}
	var replacements map[string]json.RawMessage
	if err := json.Unmarshal(edit, &replacements); err != nil {
		return nil, fmt.Errorf("read the edit: %w", err)
	}
	fields, err := Fields(args)
	if err != nil {
		return nil, fmt.Errorf("read the arguments: %w", err)
	}
	for i, field := range fields {
		if value, replaced := replacements[field.Name]; replaced {
			fields[i].Value = value
		}
	}
	for _, field := range fields {
		delete(replacements, field.Name)
	}
	if len(replacements) > 0 {
		return nil, errors.New("the edit names an argument that the call does not have")
	}
	return Object(fields), nil
}

// Field is one top-level argument.
type Field struct {
	Name  string
	Value json.RawMessage
}

// Fields lists the members of a JSON object in order, with each value as it is spelt.
func Fields(object json.RawMessage) ([]Field, error) {
	dec := json.NewDecoder(bytes.NewReader(object))
	open, err := dec.Token()
	if err != nil {
		return nil, err
	}
	if open != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	var fields []Field
	for dec.More() {
		name, err := dec.Token()
		if err != nil {
			return nil, err
		}
		field := Field{Name: fmt.Sprint(name)}
		if err := dec.Decode(&field.Value); err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// Object writes fields as a JSON object.
func Object(fields []Field) json.RawMessage {
	object := []byte{'{'}
	for i, field := range fields {
		if i > 0 {
			object = append(object, ',')
		}
		name, _ := json.Marshal(field.Name) // a string always encodes
		object = fmt.Appendf(object, "%s:%s", name, field.Value)
	}
	return append(object, '}')
}

// EditNote tells the model that a person changed its call, and how. It is empty if nobody did.
func (r Request) EditNote() string {
	if len(r.Edit) == 0 {
		return ""
	}
	return fmt.Sprintf("%s edited this call, so these arguments take the place of yours: %s. "+
		"That is what they want; do not try your own version again.", r.EditedBy, r.Edit)
}
