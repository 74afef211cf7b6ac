// Package inbox is the gate's surface in a browser.
//
// The page at /inbox/ holds no data. Its script fetches HTML from /inbox/private/, which is no
// public API and may change with any release. Every address in the page is relative, so that a
// proxy can serve the gate under a path.
package inbox

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
)

const (
	root    = "/inbox"
	private = root + "/private"
	maxBody = 512 << 10 // an edit of a long file, encoded as a form
)

//go:embed static templates
var files embed.FS

// Config is what an inbox needs to know of its gate.
type Config struct {
	Listen    string // host:port
	PublicURL string // may be empty
	Version   string
	// Bots says how the gate stands with every chat service.
	Bots func(context.Context) ([]bot.Standing, error)
}

// Inbox serves the web inbox of one gate.
type Inbox struct {
	config    Config
	core      *core.Core
	log       *slog.Logger
	guard     *guard
	mux       *http.ServeMux
	patterns  []string // of the routes in mux
	templates *template.Template
	panel     *Panel
	// pageSecret derives the key of each page that the inbox serves.
	pageSecret string
}

// New returns the inbox of a gate.
func New(config Config, c *core.Core, log *slog.Logger) (*Inbox, error) {
	in := &Inbox{config: config, core: c, log: log, mux: http.NewServeMux()}
	var err error
	in.guard, err = newGuard(config)
	if err != nil {
		return nil, err
	}
	in.templates, err = template.New("").Funcs(wording()).ParseFS(files, "templates/*.html")
	if err != nil {
		return nil, err
	}
	in.pageSecret, err = in.core.Keeper.PageSecret(context.Background())
	if err != nil {
		return nil, err
	}
	in.routes()
	return in, nil
}

func (in *Inbox) routes() {
	in.serve("GET /{$}", toInbox)
	in.serve("GET "+root, toInbox)
	in.serve("GET "+root+"/{$}", in.answer(in.shell))
	in.serve("GET "+root+"/static/{name}", serveStatic)
	in.serve("POST "+private+"/sealed", in.serveSealed)
	in.serve("GET "+private+"/stamp", in.stamp)
	in.serve("POST "+private+"/link", in.answer(in.describeLink))
	in.serve("POST "+private+"/sign-in", in.answer(in.signIn))
	in.Handle("POST /sign-out", in.signOut)

	in.Handle("GET /live", in.live)
	in.Handle("GET /requests/{id}", in.request)
	in.Handle("GET /requests/{id}/row", in.row)
	in.Handle("GET /requests/{id}/arguments", in.arguments)
	in.Handle("GET /requests/{id}/document", in.document)
	in.Handle("POST /requests/{id}/decision", in.decide)
	in.Handle("POST /requests/{id}/answer", in.answerQuestion)
	in.Handle("GET /requests/{id}/edit", in.editForm)
	in.Handle("POST /requests/{id}/edit/review", in.reviewEdit)
	in.Handle("POST /requests/{id}/edit/approve", in.approveEdit)

	in.Handle("GET /agents", in.agents)
	in.Handle("POST /agents/{id}/stop", in.stopAgent)
	in.Handle("POST /away", in.setHere(false))
	in.Handle("POST /here", in.setHere(true))

	in.Handle("GET /history", in.history)
	in.Handle("GET /history.csv", in.export("assent-history.csv", "text/csv; charset=utf-8", query.View.ExportCSV))
	in.Handle("GET /history.jsonl", in.export("assent-history.jsonl", "application/jsonl", query.View.ExportJSONL))
	in.Handle("GET /audit", in.audit)
	in.Handle("GET /overview", in.overview)
	in.Handle("GET /tasks", in.tasks)
	in.Handle("POST /tasks/{id}/verify", in.verifyTask)
	in.Handle("GET /grants", in.grants)
	in.Handle("POST /grants/{id}/revoke", in.revokeGrant)
	in.Handle("GET /status", in.status)
	in.Handle("POST /pause", in.pause)
	in.Handle("POST /resume", in.resume)
	in.Handle("POST /resume-session", in.resumeSession)
	in.Handle("POST /pair/{service}", in.pair)

	in.adminRoutes()
}

// serve adds a route to the one table that both answers calls and lists them.
func (in *Inbox) serve(pattern string, handle http.HandlerFunc) {
	in.mux.Handle(pattern, handle)
	in.patterns = append(in.patterns, pattern)
}

// Routes lists every route that the inbox serves, as in "GET /inbox/private/requests/{id}".
func (in *Inbox) Routes() []string { return slices.Clone(in.patterns) }

// Before serves the inbox's own paths, and leaves every other to next.
func (in *Inbox) Before(next http.Handler) http.Handler {
	own := in.guard.protect(boundLargeBodies(in.mux))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; path == "/" || path == root || strings.HasPrefix(path, root+"/") {
			own.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// Handler answers a signed-in person, whose token is session. The page shows the message of an
// *approval.Refusal; any other error goes to the log alone.
type Handler func(w http.ResponseWriter, r *http.Request, session approval.Token) error

// Handle adds a route behind the checks of host, origin and session. The pattern "POST /demo/tap"
// is served at /inbox/private/demo/tap, and a script reaches it with post("demo/tap", fields) from
// static/gate.js. A GET must change nothing.
func (in *Inbox) Handle(pattern string, handle Handler) {
	method, path, _ := strings.Cut(pattern, " ")
	in.serve(method+" "+private+path, in.answer(func(w http.ResponseWriter, r *http.Request) error {
		session, err := in.session(r)
		if err != nil {
			return err
		}
		defer httpapi.Vouch(r.Context())()
		if err := readForm(r); err != nil {
			return err
		}
		if err := in.spendStamp(r); err != nil {
			return err
		}
		return handle(w, r, session)
	}))
}

// Panel is shown beside the inbox once someone has signed in. Anyone can read its three texts, so
// its data must come from routes added with Handle.
type Panel struct {
	HTML template.HTML // the content of <aside id="panel">, with no inline script or style
	// Script is a module that runs once signed in. It may import { get, post } from "./gate.js".
	Script string
	Style  string // may use the variables of static/base.css
}

// SetPanel adds a panel. Call it at most once, before serving.
func (in *Inbox) SetPanel(panel Panel) {
	in.panel = &panel
	for name, content := range map[string]string{"panel.js": panel.Script, "panel.css": panel.Style} {
		in.serve("GET "+root+"/static/"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType(name))
			_, _ = io.WriteString(w, content)
		})
	}
}

func toInbox(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "inbox/") // http.Redirect would make it absolute, and lose a proxy's path
	w.WriteHeader(http.StatusFound)
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	w.Header().Set("Content-Type", mediaType(name))
	http.ServeFileFS(w, r, files, "static/"+name)
}

// mediaType does not ask the system, whose table can be wrong for a script.
func mediaType(name string) string {
	switch {
	case strings.HasSuffix(name, ".js"):
		return "text/javascript; charset=utf-8"
	case strings.HasSuffix(name, ".css"):
		return "text/css; charset=utf-8"
	}
	return "image/svg+xml"
}

func readForm(r *http.Request) error {
	if r.ParseForm() != nil {
		return approval.Refuse(api.CodeInvalid, "That is too long, or not a form. Shorten it, or reload the page.")
	}
	return nil
}

// answer turns an error into a sentence for the page.
func (in *Inbox) answer(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		err := handle(w, r)
		if no, refused := errors.AsType[*approval.Refusal](err); refused {
			http.Error(w, visible(no.Message), httpapi.StatusOf(no.Code))
		} else if err != nil {
			in.logFault(r, err)
			http.Error(w, faultMessage(err), http.StatusServiceUnavailable)
		}
	}
}

// faultMessage names the cause of a fault of the store, if it is a known one.
func faultMessage(err error) string {
	if problem, known := store.ProblemOf(err); known {
		return "The gate could not read or save its state: " + problem.Message + "."
	}
	return "The gate could not read or save its state. Try again, and see its log if this lasts."
}

func (in *Inbox) logFault(r *http.Request, err error) {
	if !errors.Is(err, context.Canceled) {
		in.log.ErrorContext(r.Context(), "cannot answer the inbox", "route", r.Pattern, "error", err)
	}
}

func (in *Inbox) html(name string, data any) (string, error) {
	var out strings.Builder
	err := in.templates.ExecuteTemplate(&out, name, data)
	return out.String(), err
}

// render sends all of a template or none of it, so that no request is ever shown in part.
func (in *Inbox) render(w http.ResponseWriter, name string, data any) error {
	html, err := in.html(name, data)
	if err == nil {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, html)
	}
	return err
}
