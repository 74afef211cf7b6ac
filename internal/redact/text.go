// Package redact masks secrets and makes invisible characters visible.
package redact

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/internal/strictjson"
)

// Mask stands where a secret was.
const Mask = "[masked]"

// Text masks the secrets in free text or a shell command, and counts them.
// So far it knows only bearer tokens.
func Text(s string) (masked string, count int) {
	parts := strings.Split(s, "Authorization: Bearer ")
	for i := 1; i < len(parts); i++ {
		rest := strings.TrimLeft(parts[i], "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")
		if rest != parts[i] {
			parts[i] = Mask + rest
			count++
		}
	}
	return strings.Join(parts, "Authorization: Bearer "), count
}

// JSON masks the secrets in a JSON value, and counts them.
func JSON(data []byte) (masked []byte, count int, err error) {
	if err := strictjson.Check(data); err != nil {
		return nil, 0, err
	}
	compact, err := jsontext.AppendFormat(nil, data)
	text, count := Text(string(compact))
	return []byte(text), count, err
}
