// Package httpapi serves the gate over HTTP: REST routes, an event stream, and their OpenAPI.
package httpapi

import (
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/core"
)

// access says whose token a route takes.
type access int

const (
	anyToken access = iota
	agentOnly
	personOnly
	// adminOnly takes the token of a person who is an admin now. An agent that an admin owns is no admin.
	adminOnly
	// decider is personOnly, but left to the gate, which records whom it refuses.
	decider
	public
	// updateSecret takes no token, but the secret of Telegram's updates, which its handler checks.
	updateSecret
)

// route is the one description of an operation. Both the mux and the OpenAPI are made from it.
type route struct {
	method, path, name, summary string

	access access
	// rechecked marks a route whose token the gate checks again in its transaction.
	rechecked bool
	purpose   admission.Purpose
	params    []param
	body      reflect.Type // nil if it takes none
	reply     reflect.Type
	media     string         // of the reply, if not JSON
	success   map[int]string // what each status means
	refuses   []api.Code     // besides those that follow from the fields above
	handle    func(*call) error
}

type server struct {
	*core.Core
	log       *slog.Logger
	mux       *http.ServeMux
	updates   *updates // nil while the gate polls
	entrances Entrances
	// Agents and people have a room each, so that nothing an agent does keeps a person out.
	agents, people *admission.Room
	openAPI        func() ([]byte, error)
}

// New returns the handler of the whole API.
func New(c *core.Core, version string, log *slog.Logger, options ...Option) http.Handler {
	s := &server{Core: c, log: log, mux: http.NewServeMux(), entrances: noEntrances()}
	s.agents, s.people = admission.ForAgents(c.Gate.PendingPerAgent()), admission.ForPeople()
	for _, option := range options {
		option(s)
	}
	routes := slices.Concat(s.routes(), s.stagedRoutes(), s.questionRoutes(), s.agentRoutes(), s.adminRoutes())
	routes = append(routes, s.rpcRoute(), s.readyRoute())
	routes = append(routes, s.updatesRoute())
	routes = append(routes, s.chainRoutes()...)
	s.openAPI = sync.OnceValues(func() ([]byte, error) { return describe(routes, version).MarshalJSON() })
	for _, rt := range routes {
		s.mux.Handle(rt.method+" "+rt.path, s.handler(rt))
	}
	s.mux.HandleFunc("GET "+proofPath, s.prove)
	s.mux.Handle(unmatched, s.handler(route{path: unmatched, access: public, handle: s.noRoute}))
	return s.mux
}

func (s *server) handler(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		c := &call{w: w, r: r}
		defer c.leave()
		err := s.serve(c, rt)
		if approval.CodeOf(err) == api.CodeBusy {
			s.failBusy(c, err)
		} else if err != nil {
			s.fail(c, err)
		}
	}
}

// serve reads no body until it knows that the caller may use the route, and that there is room.
func (s *server) serve(c *call, rt route) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if rt.access == public || rt.access == updateSecret {
		return rt.handle(c)
	}
	c.token, err = s.authenticate(c.r, rt.rechecked)
	if err != nil {
		return err
	}
	if err := s.admit(c, rt.access); err != nil {
		return err
	}
	if err := s.enter(c, rt.purpose); err != nil {
		return err
	}
	if err := c.readQuery(rt.params); err != nil {
		return err
	}
	// Read even where none is wanted: net/http notices that a client has gone only after the body's end.
	if err := c.readBody(); err != nil {
		return err
	}
	if err := s.takeTurn(c); err != nil {
		return err
	}
	if rt.body == nil && len(c.body) > 0 {
		if err := c.decode(&struct{}{}); err != nil {
			return err
		}
	}
	return rt.handle(c)
}

func (s *server) authenticate(r *http.Request, rechecked bool) (approval.Token, error) {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	credential = strings.TrimSpace(credential)
	if credential == "" || !strings.EqualFold(scheme, "Bearer") {
		return approval.Token{}, approval.Refuse(api.CodeUnauthorized,
			"no token was sent; add the header `Authorization: Bearer TOKEN`, with one from `assent tokens create`")
	}
	if rechecked {
		return s.Keeper.LookUpUnchecked(r.Context(), credential)
	}
	return s.Keeper.Authenticate(r.Context(), credential)
}

func (s *server) admit(c *call, needed access) (err error) {
	switch needed {
	case agentOnly:
		return c.token.RequireAgent()
	case personOnly:
		return c.token.RequirePerson()
	case adminOnly:
		c.directory, err = s.view(c).AdminDirectory(c.r.Context())
		return err
	default:
		return nil
	}
}

// unmatched is the pattern that takes whatever no route does.
const unmatched = "/"

func (s *server) noRoute(c *call) error {
	var allowed []string
	probe := *c.r
	for _, probe.Method = range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&probe); pattern != unmatched {
			allowed = append(allowed, probe.Method)
		}
	}
	if len(allowed) == 0 {
		return approval.Refuse(api.CodeNotFound, "there is no such route; GET /openapi.json lists them")
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return approval.Refuse(api.CodeBadMethod, "this route does not take that method; use %s", approval.OneOf(allowed))
}
