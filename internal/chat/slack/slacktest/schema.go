package slacktest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// rule checks a decoded JSON value. Its errors name the value by path, a JSON pointer.
type rule func(value any, path string) error

// fields are the rules for an object's fields, by name. A name that ends in "?" is optional.
type fields map[string]rule

func invalid(path, format string, args ...any) error {
	return fmt.Errorf("%s [json-pointer:%s]", fmt.Sprintf(format, args...), path)
}

func aBool(value any, path string) error {
	if _, ok := value.(bool); !ok {
		return invalid(path, "must be a boolean")
	}
	return nil
}

func anInteger(least, most float64) rule {
	return func(value any, path string) error {
		n, ok := value.(float64)
		if !ok || n != float64(int64(n)) || n < least || n > most {
			return invalid(path, "must be an integer from %.0f to %.0f", least, most)
		}
		return nil
	}
}

func aString(least, most int) rule {
	return func(value any, path string) error {
		text, ok := value.(string)
		if !ok {
			return invalid(path, "must be a string")
		}
		if n := length(text); n < least || n > most {
			return invalid(path, "must have %d to %d characters, not %d", least, most, n)
		}
		return nil
	}
}

func oneOf(choices ...string) rule {
	return func(value any, path string) error {
		text, _ := value.(string)
		if !slices.Contains(choices, text) {
			return invalid(path, "must be one of %q", choices)
		}
		return nil
	}
}

func aList(least, most int, item rule) rule {
	return func(value any, path string) error {
		items, ok := value.([]any)
		if !ok || len(items) < least || len(items) > most {
			return invalid(path, "must be an array of %d to %d items", least, most)
		}
		for i := range items {
			if err := item(items[i], fmt.Sprintf("%s/%d", path, i)); err != nil {
				return err
			}
		}
		return nil
	}
}

// distinct adds to the rule for a list that no two of its items have the same value for key.
func distinct(key string, list rule) rule {
	return func(value any, path string) error {
		if err := list(value, path); err != nil {
			return err
		}
		seen := map[string]bool{}
		for i, item := range objects(value) {
			id := stringAt(item, key)
			if id != "" && seen[id] {
				return invalid(fmt.Sprintf("%s/%d", path, i), "%s %q is used twice", key, id)
			}
			seen[id] = true
		}
		return nil
	}
}

// anObject accepts an object with these fields and no others.
func anObject(rules fields) rule {
	return func(value any, path string) error {
		o, ok := value.(object)
		if !ok {
			return invalid(path, "must be an object")
		}
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if rules[key] == nil && rules[key+"?"] == nil {
				return invalid(path, "invalid additional property: %s", key)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(rules)) {
			key, optional := strings.CutSuffix(name, "?")
			field, present := o[key]
			if !present && optional {
				continue
			}
			if !present {
				return invalid(path, "missing required field: %s", key)
			}
			if err := rules[name](field, path+"/"+key); err != nil {
				return err
			}
		}
		return nil
	}
}

// types are the fields of each kind of object, by the value of its "type".
type types map[string]fields

// byType accepts an object of one of these types.
func byType(kinds types) rule {
	return func(value any, path string) error {
		o, _ := value.(object)
		rules, known := kinds[stringAt(o, "type")]
		if !known {
			return invalid(path+"/type", "must be one of %q", slices.Sorted(maps.Keys(kinds)))
		}
		untyped := maps.Clone(o)
		delete(untyped, "type")
		return anObject(rules)(untyped, path)
	}
}
