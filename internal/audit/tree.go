package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"math/bits"
	"slices"
)

// Span is a node of the tree: one hash for a run of entries. Its size is a power of two, and Last
// is a multiple of that.
//
// The chain is a tree because retention removes entries from its middle. The hash of a span then
// stands in for its entries, and every head, however old, still covers all that is left. A plain
// chain would have to keep a hash for each entry for ever, or lose what came before each gap.
type Span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Latest is the time of its newest entry. The tree covers it, so a removal cannot lie about its age.
	Latest int64  `json:"latest"`
	Hash   Digest `json:"hash"`
}

// Size counts the span's entries.
func (s Span) Size() int64 { return s.Last - s.First + 1 }

// isNode reports whether a tree can have such a span.
func (s Span) isNode() bool {
	return s.First > 0 && s.Last >= s.First && bits.OnesCount64(uint64(s.Size())) == 1 && s.Last%s.Size() == 0 &&
		len(s.Hash) == sha256.Size
}

// isLeftOf reports whether two spans are the halves of one.
func (s Span) isLeftOf(right Span) bool {
	return s.Last+1 == right.First && s.Size() == right.Size() && right.Last/right.Size()%2 == 0
}

func (s Span) appendTo(encoded []byte) []byte {
	encoded = binary.BigEndian.AppendUint64(encoded, uint64(s.Last))
	encoded = binary.BigEndian.AppendUint64(encoded, uint64(s.Latest))
	return append(encoded, s.Hash...)
}

// spanBytes is the length of what appendTo adds.
const spanBytes = 8 + 8 + sha256.Size

// push adds a span to the end of a list, and joins halves for as long as it can.
func push(spans []Span, next Span) []Span {
	for len(spans) > 0 && spans[len(spans)-1].isLeftOf(next) {
		left := spans[len(spans)-1]
		var room [1 + 2*spanBytes]byte
		encoded := next.appendTo(left.appendTo(append(room[:0], tagPair)))
		next = Span{First: left.First, Last: next.Last, Latest: max(left.Latest, next.Latest), Hash: sum(encoded)}
		spans = spans[:len(spans)-1]
	}
	return append(spans, next)
}

// Join returns the fewest spans that cover the same entries, in order.
func Join(spans []Span) []Span {
	var joined []Span
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.First, b.First) }) {
		joined = push(joined, s)
	}
	return joined
}

// Unknown returns spans for entries that were gone before there was a chain.
func Unknown(first, last int64) []Span {
	var spans []Span
	for first <= last {
		size := int64(1) << min(bits.TrailingZeros64(uint64(first-1)), bits.Len64(uint64(last-first+1))-1)
		spans = append(spans, Span{First: first, Last: first + size - 1, Hash: make(Digest, sha256.Size)})
		first += size
	}
	return spans
}

// GapsDigest says which entries have been removed. It is empty if none has.
func GapsDigest(removed []Span) Digest {
	var all gaps
	for _, s := range removed {
		all.add(s)
	}
	return all.digest()
}

// gaps computes a GapsDigest one span at a time.
type gaps struct{ hash hash.Hash }

func (g *gaps) add(s Span) {
	if g.hash == nil {
		g.hash = sha256.New()
	}
	g.hash.Write(s.appendTo(nil))
}

func (g *gaps) digest() Digest {
	if g.hash == nil {
		return nil
	}
	return g.hash.Sum(nil)
}

// Chain is all that is needed to go on from the newest entry: at most 63 spans, which cover every
// entry so far. The zero value has no entry.
type Chain struct {
	spans []Span
	heads []Digest // of the head that ends with each span
}

// Head is the chain's newest head.
func (c *Chain) Head() Head {
	if len(c.spans) == 0 {
		return Head{}
	}
	last := len(c.spans) - 1
	return Head{ID: c.spans[last].Last, Hash: [sha256.Size]byte(c.heads[last])}
}

// NextID is the id that the next entry must have.
func (c *Chain) NextID() int64 { return c.Head().ID + 1 }

// Add extends the chain with a span that starts at NextID, and returns the hash of the new head.
func (c *Chain) Add(next Span) Digest {
	c.spans = push(c.spans, next)
	last := len(c.spans) - 1
	previous := make(Digest, sha256.Size)
	if last > 0 {
		previous = c.heads[last-1]
	}
	var room [1 + sha256.Size + spanBytes]byte
	encoded := append(append(room[:0], tagHead), previous...)
	head := sum(c.spans[last].appendTo(encoded))
	c.heads = append(c.heads[:last], head)
	return head
}

// Bytes is the chain as it is stored.
func (c *Chain) Bytes() []byte {
	encoded := make([]byte, 0, len(c.spans)*spanBytes)
	for _, s := range c.spans {
		encoded = s.appendTo(encoded)
	}
	return encoded
}

// ErrDamaged is returned by LoadChain for what Chain.Bytes cannot have made.
var ErrDamaged = errors.New("the gate's note of where the audit ends is damaged")

// LoadChain reads what Chain.Bytes made.
func LoadChain(stored []byte) (*Chain, error) {
	if len(stored)%spanBytes != 0 {
		return nil, ErrDamaged
	}
	c := new(Chain)
	for part := range slices.Chunk(stored, spanBytes) {
		s := Span{
			First: c.NextID(), Last: int64(binary.BigEndian.Uint64(part)), Latest: int64(binary.BigEndian.Uint64(part[8:])), Hash: part[16:],
		}
		if !s.isNode() {
			return nil, ErrDamaged
		}
		c.Add(s)
	}
	return c, nil
}
