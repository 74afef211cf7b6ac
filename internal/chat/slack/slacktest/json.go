package slacktest

import (
	"encoding/json"
	"unicode/utf16"
)

// object is a decoded JSON object. Its getters give the zero value for a missing or mistyped field.
type object = map[string]any

func stringAt(o object, key string) string {
	value, _ := o[key].(string)
	return value
}

func intAt(o object, key string) int {
	value, _ := o[key].(float64)
	return int(value)
}

func objectAt(o object, key string) object {
	value, _ := o[key].(object)
	return value
}

func objectsAt(o object, key string) []object { return objects(o[key]) }

// objects returns the objects in a decoded JSON array.
func objects(array any) []object {
	items, _ := array.([]any)
	var found []object
	for _, item := range items {
		if o, ok := item.(object); ok {
			found = append(found, o)
		}
	}
	return found
}

// encode returns the JSON of a value that the emulator built or decoded, which cannot fail.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic("slacktest: encode JSON: " + err.Error())
	}
	return data
}

// length counts UTF-16 units, the strictest reading of Slack's "characters".
func length(text string) int { return len(utf16.Encode([]rune(text))) }
