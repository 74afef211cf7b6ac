package action

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// parts holds each subschema under its JSON Pointer. A schema that is true or false is nil.
type parts map[string]map[string]any

// subschemas lists the schemas directly within one, by their pointers from it.
func subschemas(schema map[string]any) map[string]any {
	found := map[string]any{}
	for keyword, value := range schema {
		switch keyword {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			named, _ := value.(map[string]any)
			for name, inner := range named {
				found["/"+keyword+"/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name)] = inner
			}
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "unevaluatedItems",
			"contains", "additionalProperties", "unevaluatedProperties", "propertyNames":
			listed, isList := value.([]any)
			for i, inner := range listed {
				found["/"+keyword+"/"+strconv.Itoa(i)] = inner
			}
			if !isList {
				found["/"+keyword] = value
			}
		}
	}
	return found
}

// gather adds a schema and all within it, and checks what the validator would let pass in silence.
func (p parts) gather(pointer string, value any) error {
	schema, _ := value.(map[string]any)
	p[pointer] = schema
	delete(schema, "$id") // references are by pointer alone, and errors then name pointers too
	if schema["$dynamicRef"] != nil {
		return fmt.Errorf(`#%s has a $dynamicRef; use "$ref": "#/$defs/NAME"`, pointer)
	}
	types, isList := schema["type"].([]any)
	if !isList && schema["type"] != nil {
		types = []any{schema["type"]}
	}
	for _, kind := range types {
		if name, _ := kind.(string); !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name) {
			return fmt.Errorf("#%s has the type %v; use object, array, string, number, integer, boolean or null", pointer, kind)
		}
	}
	for below, inner := range subschemas(schema) {
		if err := p.gather(pointer+below, inner); err != nil {
			return err
		}
	}
	return nil
}

// checkReferences refuses a $ref that leaves the file, and a circle on which validation would never end.
func (p parts) checkReferences() error {
	finished := map[string]bool{} // false while a part is being visited
	var visit func(pointer string) error
	visit = func(pointer string) error {
		done, seen := finished[pointer]
		if done {
			return nil
		}
		if seen {
			return fmt.Errorf("#%s is defined by itself; break that circle of $ref", pointer)
		}
		finished[pointer] = false
		next, err := p.sameValue(pointer)
		if err != nil {
			return err
		}
		for _, other := range next {
			if err := visit(other); err != nil {
				return err
			}
		}
		finished[pointer] = true
		return nil
	}
	for _, pointer := range slices.Sorted(maps.Keys(p)) {
		if err := visit(pointer); err != nil {
			return err
		}
	}
	return nil
}

// sameValue lists the parts that a part applies to the very value that it checks.
func (p parts) sameValue(pointer string) (next []string, err error) {
	for below := range subschemas(p[pointer]) {
		switch keyword, _, _ := strings.Cut(below[1:], "/"); keyword {
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies":
			next = append(next, pointer+below)
		}
	}
	ref, refers := p[pointer]["$ref"].(string)
	if !refers {
		return next, nil
	}
	fragment, local := strings.CutPrefix(ref, "#")
	target, err := url.PathUnescape(fragment)
	_, exists := p[target]
	inFile := err == nil && local && exists
	if !inFile {
		return nil, fmt.Errorf(`#%s refers to %q, which is no part of this file; put that schema under "$defs", and write "$ref": "#/$defs/NAME"`, pointer, ref)
	}
	return append(next, target), nil
}
