package mcpproxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Many JSON decoders match keys loosely, so a server could read {"name":"read","NAME":"write"}
// otherwise than the proxy and the person did. These checks refuse whatever allows two readings.

// fold gives one spelling to keys that differ only in case, or only after a NUL, where C stops.
func fold(key string) string {
	key, _, _ = strings.Cut(key, "\x00")
	return strings.Map(func(c rune) rune {
		c = unicode.ToLower(unicode.ToUpper(c)) // joins the Turkish i's, which SimpleFold keeps apart
		least := c
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, key)
}

// looseKey is fold without the separators and padding that some decoders skip.
func looseKey(key string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || unicode.IsSpace(c) {
			return -1
		}
		return c
	}, fold(key))
}

// checkSpelling refuses a key of a valid object that is nearly one of names.
func checkSpelling(object []byte, names ...string) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if key := token.String(); !slices.Contains(names, key) {
			bare := looseKey(key)
			if i := slices.IndexFunc(names, func(name string) bool { return looseKey(name) == bare }); i >= 0 {
				return fmt.Errorf("a key could be taken for %q; spell it exactly so, and give it once", names[i])
			}
		}
		if err := decoder.SkipValue(); err != nil {
			return err
		}
	}
	return nil
}

// checkDistinctKeys refuses valid JSON in which any object has two keys that fold to one.
func checkDistinctKeys(data []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	var objects []map[string]bool
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch within, count := decoder.StackIndex(decoder.StackDepth()); {
		case token.Kind() == '{':
			objects = append(objects, map[string]bool{})
		case token.Kind() == '}':
			objects = objects[:len(objects)-1]
		case within == '{' && count%2 == 1:
			seen, key := objects[len(objects)-1], fold(token.String())
			if seen[key] {
				return fmt.Errorf("the key that ends at byte %d differs from another only in case; give one of them", decoder.InputOffset())
			}
			seen[key] = true
		}
	}
}
