package action

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/strictjson"
)

// maxQuoted, in characters, bounds each name or piece of a schema in a refusal.
const maxQuoted = 400

// schema is the shape of an action's arguments.
type schema struct {
	text     json.RawMessage
	parts    parts
	numbers  numbers
	resolved *jsonschema.Resolved
}

// loadSchema reads and compiles a schema's file. With no file, the schema accepts any object.
func loadSchema(file string) (*schema, error) {
	if file == "" {
		return compile([]byte("{}"))
	}
	text, err := config.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("schema_file: %w", err)
	}
	s, err := compile(text)
	if err != nil {
		return nil, fmt.Errorf("schema_file %s cannot be used: %w", file, err)
	}
	return s, nil
}

func compile(text []byte) (*schema, error) {
	if err := strictjson.Check(text); err != nil {
		return nil, err
	}
	root, err := decodeObject(text)
	isObject := err == nil && root != nil
	if !isObject || root["type"] != nil && root["type"] != "object" {
		return nil, errors.New(`it must describe an object, as in {"type": "object", "properties": {…}}`)
	}
	root["type"] = "object"
	s := &schema{parts: parts{}}
	if err := s.parts.gather("", root); err != nil {
		return nil, err
	}
	if err := errors.Join(s.parts.checkReferences(), s.numbers.gather(s.parts)); err != nil {
		return nil, err
	}
	s.text, err = json.Marshal(root)
	if err != nil {
		return nil, fmt.Errorf("encode the schema: %w", err)
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(s.text, &parsed); err != nil {
		return nil, fmt.Errorf("a keyword has the wrong kind of value: %w", err)
	}
	s.resolved, err = parsed.Resolve(nil)
	if err != nil {
		return nil, err
	}
	// Only validation tells of a draft that the library does not know.
	if err := s.resolved.Validate(nil); err != nil && errors.Unwrap(err) == nil {
		return nil, fmt.Errorf(`%w; set "$schema" to https://json-schema.org/draft/2020-12/schema, or remove it`, err)
	}
	return s, nil
}

func decodeObject(text []byte) (object map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&object)
	return object, err
}

// check says what is wrong with arguments by names and by the schema's words, and repeats no value.
func (s *schema) check(args []byte) error {
	object, err := decodeObject(args)
	if err != nil {
		return errors.New("they must be a JSON object")
	}
	if _, err := replaceNumbers(object, "", s.numbers.standIn); err != nil {
		return err
	}
	if err := s.resolved.Validate(object); err != nil {
		return errors.New(s.explain(err))
	}
	return nil
}

// explain rewords the validator's error, which quotes values. That is a chain of "validating
// POINTER", one for each subschema on the way down, and then "KEYWORD: …".
func (s *schema) explain(err error) string {
	var at, path string
	for inner := errors.Unwrap(err); inner != nil; err, inner = inner, errors.Unwrap(inner) {
		outer := at
		at = strings.TrimPrefix(strings.TrimSuffix(err.Error(), ": "+inner.Error()), "validating ")
		at = strings.TrimPrefix(at, "root")
		if strings.HasPrefix(at, outer+"/") {
			path += step(at[len(outer)+1:])
		}
	}
	subject := "the arguments"
	if path != "" {
		subject = strings.TrimPrefix(path, ".")
	}
	keyword, rest, _ := strings.Cut(err.Error(), ": ")
	if names, extra := strings.CutPrefix(err.Error(), "unexpected additional properties "); extra {
		return fmt.Sprintf("%s must not have %s", subject, quote(names))
	}
	switch wanted, known := s.parts[at][keyword]; {
	case keyword == "required" || strings.HasPrefix(keyword, "dependentRequired["):
		return fmt.Sprintf("%s must have %s", subject, quote(strings.TrimLeft(strings.TrimPrefix(rest, "missing properties"), ": ")))
	case known:
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(wanted) // it was decoded from JSON
		return fmt.Sprintf("%s must satisfy %q: %s", subject, keyword, quote(strings.TrimSpace(text.String())))
	}
	return subject + " must follow the action's schema, which does not allow what was given"
}

// step is how one move into a subschema reads in the path of an argument.
func step(pointer string) string {
	switch keyword, name, _ := strings.Cut(pointer, "/"); keyword {
	case "properties":
		return "." + strings.NewReplacer("~1", "/", "~0", "~").Replace(name)
	case "items", "prefixItems":
		return "[" + name + "]"
	case "additionalProperties", "patternProperties", "unevaluatedProperties":
		return ".*"
	}
	return ""
}

func quote(text string) string {
	masked, _ := redact.Text(text)
	return approval.Shorten(masked, maxQuoted)
}
