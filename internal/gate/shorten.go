package gate

import (
	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
)

// shortResult is how many characters are kept of the result of a shortened call. That of an edit often
// quotes the file.
const shortResult = 1000

// shortForm is a call's arguments as they are stored if no person is asked about it.
type shortForm struct {
	args []byte
	cuts []api.Shortened
}

// shortFormOf is made outside the writers' lock, before it is known whether anyone will be asked.
func (g *Gate) shortFormOf(r *approval.Request) (shortForm, error) {
	if g.config.WholeFiles || r.Kind != api.KindParked {
		return shortForm{args: r.Args}, nil
	}
	args, cuts, err := toolcall.ShortenBodies(r.Tool, r.Args)
	return shortForm{args, cuts}, err
}

// applyIfUnasked shortens a new request that has its answer already. Nothing that decides reads the
// stored arguments of such a request: its claim brings the real ones, and is matched by their fingerprint.
func (s shortForm) applyIfUnasked(r *approval.Request) {
	if !r.Pending() {
		r.Args, r.Shortened = s.args, s.cuts
	}
}

// storedResult is as much of a masked result as is kept for a request.
func storedResult(r *approval.Request, result string) string {
	if len(r.Shortened) > 0 {
		return approval.Shorten(result, shortResult)
	}
	return approval.Shorten(result, approval.MaxResult)
}
