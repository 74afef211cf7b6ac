// Package secret makes the gate's random ids and credentials.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// TokenPrefix lets people and scanners recognise a token.
const TokenPrefix = "assent_"

// NewID returns 80 random bits as 16 lower-case letters and digits.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// NewToken returns a credential of 260 random bits.
func NewToken() string { return TokenPrefix + rand.Text() + rand.Text() }

// Hash is the form in which a credential is stored. Credentials are random and long, so a slow
// hash would add nothing.
func Hash(credential string) string {
	sum := sha256.Sum256([]byte(credential))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
