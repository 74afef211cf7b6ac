package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/assent/assent/internal/util/lazy"
)

// Head stands for the whole audit up to one entry.
type Head struct {
	ID   int64
	Hash [sha256.Size]byte
}

// headPrefix has no colon, since Slack would make an emoji of ":100:".
const headPrefix = "assent-head-"

var afterPrefix = lazy.Regexp(`^(\d{1,18})-([0-9a-f]{64})`)

func (h Head) String() string { return fmt.Sprintf("%s%d-%x", headPrefix, h.ID, h.Hash) }

// ErrNoHead is returned by FindHeads for a text in which no head even starts.
var ErrNoHead = errors.New("there is no head in it; a head starts with " + headPrefix + ", as `assent audit head` prints it")

// FindHeads returns every head in a text, such as a chat's message or a file with one for each day.
// It ignores case, spaces, line breaks and invisible characters, even within a head.
func FindHeads(text string) ([]Head, error) {
	packed := strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) {
			return -1
		}
		return unicode.ToLower(c)
	}, text)
	var heads []Head
	for i, rest := range strings.Split(packed, headPrefix)[1:] {
		parts := afterPrefix().FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("head number %d in it is cut short or mistyped; copy all of it: %sNUMBER- and 64 letters and digits", i+1, headPrefix)
		}
		var head Head
		head.ID, _ = strconv.ParseInt(parts[1], 10, 64) // the pattern has checked both
		_, _ = hex.Decode(head.Hash[:], []byte(parts[2]))
		heads = append(heads, head)
	}
	if len(heads) == 0 {
		return nil, ErrNoHead
	}
	return heads, nil
}

// MarshalText is String.
func (h Head) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads exactly what String writes.
func (h *Head) UnmarshalText(text []byte) error {
	heads, err := FindHeads(string(text))
	if err != nil {
		return err
	}
	*h = heads[0]
	if h.String() != string(text) {
		return errors.New("it is not one head alone")
	}
	return nil
}
