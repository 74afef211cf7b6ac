package httpapi

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
)

const (
	maxWait      = 5 * time.Minute
	defaultLimit = 100
)

// param is an input outside the body.
type param struct {
	name, in, doc string
	kind          string   // a JSON Schema type; a string if empty
	required      bool     // as every one in the path is
	choices       []string // all that it may be, if they are few
}

const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
)

var (
	idParam      = param{name: "id", in: inPath}
	waitParam    = param{name: "wait", in: inQuery, doc: "How long to wait for an answer, such as 30s. Anything above 5m counts as 5m."}
	untilParam   = param{name: "until", in: inQuery, choices: []string{"outcome"}, doc: "Wait until the request has ended altogether."}
	requestParam = param{name: "request", in: inQuery, doc: "Only the entries of the request with this id."}
	cursorParam  = param{name: "cursor", in: inQuery, doc: "The next of the page before."}
	limitParam   = param{name: "limit", in: inQuery, kind: huma.TypeInteger,
		doc: "The most items on a page: " + strconv.Itoa(defaultLimit) + " by default, and never above " + strconv.Itoa(store.MaxPageSize) + "."}
	statusParam = param{name: "status", in: inQuery, doc: "Only requests with this status.", choices: []string{
		string(api.StatusPending), string(api.StatusApproved), string(api.StatusAnswered), string(api.StatusDenied),
		string(api.StatusExpired), string(api.StatusCancelled), string(api.StatusUndeliverable),
	}}
	searchParam = param{name: "search", in: inQuery, doc: "Only requests with all of these words, in any letter case, in the tool's name, " +
		"the masked arguments, the directory or the summary. A page may be short or empty while next is set."}
	toolParam      = param{name: "tool", in: inQuery, doc: "Only requests for this tool, in any letter case."}
	inProjectParam = param{name: "project", in: inQuery, doc: "Only requests in this project, in any letter case."}
	idPrefixParam  = param{name: "id_prefix", in: inQuery, doc: "Only requests whose id starts with this."}
	queueParam     = param{name: "queue", in: inQuery, kind: huma.TypeBoolean,
		doc: "For a person: the oldest 100 requests that wait for their decision, oldest first. It takes no other parameter but cursor."}
	pausedProjectParam = param{name: "project", in: inQuery, doc: "Only this project, spelt exactly."}
	relatedParam       = param{name: "related", in: inQuery, kind: huma.TypeBoolean,
		doc: "With request: also pauses and resumes while it was open, the revocation of its grant, and the resuming of its session."}
	passiveParam = param{name: "passive", in: inQuery, kind: huma.TypeBoolean,
		doc: "Nobody is reading this stream, so it does not count as a place to ask."}
	lastEventParam = param{name: "Last-Event-ID", in: inHeader, kind: huma.TypeInteger,
		doc: "Start after this event; 0 for all of them. Without it, the stream starts now."}
	keyParam     = param{name: "Idempotency-Key", in: inHeader, doc: "A random string that makes a repeat of this call safe."}
	surfaceParam = param{name: "Assent-Surface", in: inHeader, doc: "Where the person acted, for the record; api by default.",
		choices: []string{approval.SurfaceAPI, approval.SurfaceCLI, "desktop"}}
)

// readQuery refuses a name that the route does not take, since a misspelt filter would select everything.
func (c *call) readQuery(params []param) (err error) {
	c.query, err = url.ParseQuery(c.r.URL.RawQuery)
	if err != nil {
		return approval.Refuse(api.CodeInvalid, "the query does not parse; write it as name=value&name=value, percent-encoded")
	}
	for name, values := range c.query {
		if !slices.ContainsFunc(params, func(p param) bool { return p.in == inQuery && p.name == name }) {
			return approval.Refuse(api.CodeInvalid, "unknown query parameter %q; GET /openapi.json lists those of this route", quotable(name))
		}
		if len(values) > 1 {
			return approval.Refuse(api.CodeInvalid, "the query names %s more than once; give it once", name)
		}
	}
	return nil
}

// quotable keeps a name from the caller short enough to repeat in an error.
func quotable(name string) string { return approval.Shorten(name, approval.MaxName) }

func (c *call) value(p param) string {
	switch p.in {
	case inPath:
		return c.r.PathValue(p.name)
	case inHeader:
		return c.r.Header.Get(p.name)
	default:
		return c.query.Get(p.name)
	}
}

func (c *call) choice(p param) (string, error) {
	value := c.value(p)
	if value != "" && !slices.Contains(p.choices, value) {
		return "", approval.Refuse(api.CodeInvalid, "%s must be %s, or left out", p.name, approval.OneOf(p.choices))
	}
	return value, nil
}

func (c *call) who() (directory.Caller, error) {
	surface, err := c.choice(surfaceParam)
	return directory.Caller{TokenID: c.token.ID, Surface: cmp.Or(surface, approval.SurfaceAPI)}, err
}

func (c *call) wait() (time.Duration, error) {
	wait, err := time.ParseDuration(cmp.Or(c.value(waitParam), "0"))
	valid := err == nil && wait >= 0
	if !valid {
		return 0, approval.Refuse(api.CodeInvalid, "wait must be a duration with a unit, such as 30s or 2m")
	}
	return min(wait, maxWait), nil
}

// numberFrom reads a whole number, and reports whether it is one and is no less than least.
func numberFrom(least int64, text string) (int64, bool) {
	number, err := strconv.ParseInt(text, 10, 64)
	return number, err == nil && number >= least
}

func (c *call) limit() (int, error) {
	limit, ok := numberFrom(1, cmp.Or(c.value(limitParam), strconv.Itoa(defaultLimit)))
	if !ok {
		return 0, approval.Refuse(api.CodeInvalid, "limit must be a whole number from 1 to %d", store.MaxPageSize)
	}
	return int(min(limit, store.MaxPageSize)), nil
}

func (c *call) page() (page store.Page, err error) {
	if cursor := c.value(cursorParam); cursor != "" {
		before, ok := numberFrom(1, cursor)
		if !ok {
			return page, errBadCursor()
		}
		page.Before = before
	}
	page.Limit, err = c.limit()
	return page, err
}

func errBadCursor() error {
	return approval.Refuse(api.CodeInvalid, "cursor is not one from this list; send the next of the page before, unchanged")
}

// view is what the caller may read.
func (s *server) view(c *call) query.View { return s.Views.For(c.token) }
