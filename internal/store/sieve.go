package store

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/assent/assent/api"
)

// Words and voters are matched here and not in SQL: the databases disagree on letter case beyond
// ASCII, and the stored arguments are JSON, in which a word may be escaped.

const (
	// sieveBytes is how much one page of a search may pass over.
	sieveBytes = 32 << 20
	// rowBytes is what a request counts for beside its text, so that short ones have a limit too.
	rowBytes = 256
	// candidatesBatch is about how many requests one statement of a search reads.
	candidatesBatch = 128
)

// fold spells text one way, whatever its letter case and the composition of its accents.
func fold(text string) string {
	isASCII := !strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf })
	if isASCII {
		return strings.ToLower(text)
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(text)))
}

// candidate is as much of a request as a sieve looks at. Its arguments are the masked ones.
type candidate struct {
	Seq                   int64
	Status                api.Status
	Tool, Person, GrantID string
	Votes                 []api.Vote
	Args                  []byte
	Cwd, Summary          string
}

var candidates = newTable("requests",
	number("seq", func(c *candidate) *int64 { return &c.Seq }),
	text("status", func(c *candidate) *api.Status { return &c.Status }),
	text("tool", func(c *candidate) *string { return &c.Tool }),
	text("decided_by", func(c *candidate) *string { return &c.Person }),
	text("grant_id", func(c *candidate) *string { return &c.GrantID }),
	list("votes", func(c *candidate) *[]api.Vote { return &c.Votes }),
	rawJSON("args", func(c *candidate) *[]byte { return &c.Args }),
	text("cwd", func(c *candidate) *string { return &c.Cwd }),
	freeText("summary", func(c *candidate) *string { return &c.Summary }),
)

// deciders names, folded, whoever decided the request, with the rest of a quorum that approved it.
func (c *candidate) deciders() []string {
	names := []string{fold(c.Person)}
	if c.Status == api.StatusApproved && c.GrantID == "" {
		for _, vote := range c.Votes {
			names = append(names, fold(vote.Person))
		}
	}
	return names
}

// sieve is the part of a RequestFilter that SQL cannot check, folded.
type sieve struct {
	decider string
	words   []string
}

func sieveOf(f RequestFilter) sieve {
	return sieve{decider: fold(f.Decider), words: strings.Fields(fold(f.Words))}
}

func (s sieve) passesAll() bool { return s.decider == "" && len(s.words) == 0 }

func (s sieve) passes(c *candidate) bool {
	if s.decider != "" && !slices.Contains(c.deciders(), s.decider) {
		return false
	}
	if len(s.words) == 0 {
		return true
	}
	searched := fold(c.Tool + "\n" + c.Cwd + "\n" + c.Summary + "\n" + argumentText(c.Args))
	return !slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(searched, word) })
}

// argumentText is the names and values in some arguments, unescaped and one to a line. A colon
// follows a name, as on a card.
func argumentText(args []byte) string {
	var lines strings.Builder
	decoder := jsontext.NewDecoder(bytes.NewBuffer(args),
		jsontext.AllowDuplicateNames(true), // masking can make two names the same
		jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil { // the end, since only valid JSON is stored
			return lines.String()
		}
		if strings.ContainsRune("{}[]", rune(token.Kind())) {
			continue
		}
		lines.WriteString(token.String())
		within, read := decoder.StackIndex(decoder.StackDepth())
		if within == '{' && read%2 == 1 {
			lines.WriteByte(':')
		}
		lines.WriteByte('\n')
	}
}

// sift passes on a page of what the conditions and the sieve select, and one request more if there
// is one. If it stopped short of the history's start, it returns the last seq that it looked at.
func (r Reader) sift(where conditions, page Page, s sieve, use func(*request) error) (stoppedAt int64, err error) {
	var matches []int64
	var last int64
	passedOver := 0
	err = walk(r, candidates, where, Page{Before: page.Before, Limit: candidatesBatch}, func(c *candidate) error {
		if len(matches) > page.size() || passedOver >= sieveBytes {
			stoppedAt = last
			return errEnough
		}
		last = c.Seq
		if s.passes(c) {
			matches = append(matches, c.Seq)
		} else {
			passedOver += rowBytes + len(c.Args) + len(c.Summary)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, seq := range matches {
		clauses, args := where.with("seq = ?", seq).page("seq", Page{})
		found, err := requests.one(r, clauses, args...)
		if errors.Is(err, ErrNotFound) {
			continue // it has changed, or been pruned
		}
		if err != nil {
			return 0, err
		}
		err = use(&found)
		if errors.Is(err, errEnough) {
			break
		}
		if err != nil {
			return 0, err
		}
	}
	return stoppedAt, nil
}
