// Package audit is the hash chain over the audit's entries: how it is computed, exported and
// verified. It needs no database. docs/audit-format.md gives the encoding, for those who write
// their own verifier, and nothing in that may change.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/assent/assent/api"
)

// Line is one part of the record, in the order in which a Verifier takes them. One field is set.
type Line struct {
	Format  string   `json:"format,omitzero"` // in a file's first line
	Request *Request `json:"request,omitzero"`
	Entry   *Entry   `json:"entry,omitzero"`
	Removed *Span    `json:"removed,omitzero"`
	Head    *Head    `json:"head,omitzero"` // in the last line
}

// Source passes each line of a record to use, and stops at the first error.
type Source func(use func(Line) error) error

// Digest is a SHA-256 hash, or empty for none.
type Digest []byte

// Equal reports whether two digests are the same.
func (d Digest) Equal(other Digest) bool { return bytes.Equal(d, other) }

func sum(data []byte) Digest {
	hash := sha256.Sum256(data)
	return hash[:]
}

// The first byte of whatever is hashed says what it is, so that one thing cannot pass for another.
const (
	tagFields = 0
	tagPair   = 1
	tagHead   = 2
)

// Field is a column's name, and its value as text.
type Field struct {
	Name  string
	Value Text
}

// Fields are in the order of their names.
type Fields []Field

// Get returns a field's value, or "".
func (fields Fields) Get(name string) Text {
	i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		return ""
	}
	return fields[i].Value
}

// Digest leaves out the empty fields, so that a later version can add one.
func (fields Fields) Digest() Digest {
	var room [1024]byte
	encoded := append(room[:0], tagFields)
	for _, f := range fields {
		if f.Value == "" {
			continue
		}
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(len(f.Name)))
		encoded = append(encoded, f.Name...)
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(len(f.Value)))
		encoded = append(encoded, f.Value...)
	}
	return sum(encoded)
}

// Entry is an audit entry with every column that is stored.
type Entry struct {
	ID         int64 `json:"id"`
	At         int64 `json:"at"` // in microseconds since 1970
	Event      Text  `json:"event"`
	RequestID  Text  `json:"request_id,omitzero"`
	RequestSeq int64 `json:"request_seq"`
	Agent      Text  `json:"agent,omitzero"`
	Tool       Text  `json:"tool,omitzero"`
	Project    Text  `json:"project,omitzero"`
	Decision   Text  `json:"decision,omitzero"`
	Reason     Text  `json:"reason,omitzero"`
	Person     Text  `json:"person,omitzero"`
	Actor      Text  `json:"actor,omitzero"`
	Surface    Text  `json:"surface,omitzero"`
	Chat       Text  `json:"chat,omitzero"`
	Detail     Text  `json:"detail,omitzero"`

	// Found is the Sum of the request's State as the gate found it. It ties the entry to the request's
	// last one, so that a row that was edited in between does not become the truth.
	Found Digest `json:"found,omitempty"`
	// State is that of the request as the entry left it.
	State
	// Gaps is the digest of all that has been removed, in an entry that records a removal.
	Gaps Digest `json:"gaps,omitempty"`
	// Hash is that of the head which ends with this entry. It covers every other field.
	Hash Digest `json:"hash"`
}

// Span is the entry alone, as a leaf of the tree.
func (e *Entry) Span() Span {
	number := func(n int64) Text { return Text(strconv.FormatInt(n, 10)) }
	digest := func(d Digest) Text { return Text(hex.EncodeToString(d)) }
	var settled Text
	if e.Settled {
		settled = "1"
	}
	fields := Fields{
		{"actor", e.Actor}, {"agent", e.Agent}, {"at", number(e.At)}, {"chat", e.Chat}, {"decided", digest(e.Decided)},
		{"decision", e.Decision}, {"detail", e.Detail}, {"ended", digest(e.Ended)}, {"event", e.Event}, {"found", digest(e.Found)},
		{"gaps", digest(e.Gaps)}, {"id", number(e.ID)}, {"person", e.Person}, {"project", e.Project}, {"reason", e.Reason},
		{"request_id", e.RequestID}, {"request_seq", number(e.RequestSeq)}, {"settled", settled}, {"shown", digest(e.Shown)},
		{"surface", e.Surface}, {"tool", e.Tool},
	}
	return Span{First: e.ID, Last: e.ID, Latest: e.At, Hash: fields.Digest()}
}

// State stands for a request at one moment.
type State struct {
	Shown   Digest `json:"shown,omitempty"`
	Decided Digest `json:"decided,omitempty"`
	Ended   Digest `json:"ended,omitempty"`
	// Settled says that the request is no longer pending. From then on only Ended may change.
	Settled bool `json:"settled,omitzero"`
}

// IsSet reports whether there is a request to speak of.
func (s State) IsSet() bool { return len(s.Shown) > 0 }

// Sum is one digest for all three parts, or none if they are not set.
func (s State) Sum() Digest {
	if !s.IsSet() {
		return nil
	}
	return sum(slices.Concat(s.Shown, s.Decided, s.Ended))
}

// Withheld names the field that stands for all the others of a private request.
const Withheld = "withheld"

// Request is a request's row as it stands. It comes before the first of its entries.
type Request struct {
	Seq       int64  `json:"seq"`
	LastEntry int64  `json:"last_entry"` // the id of its newest entry, or 0
	Shown     Fields `json:"shown"`      // the call, as people were shown it
	Decided   Fields `json:"decided"`    // how it was decided, and by whom
	Ended     Fields `json:"ended"`      // what became of it afterwards
}

// State digests each part.
func (r *Request) State() State {
	return State{
		Shown: r.Shown.Digest(), Decided: r.Decided.Digest(), Ended: r.Ended.Digest(),
		Settled: r.Decided.Get("status") != Text(api.StatusPending),
	}
}
