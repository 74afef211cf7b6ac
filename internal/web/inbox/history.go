package inbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the reader's zone, on a machine with no table of zones

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
)

const historyPageSize = 50

type historyPage struct {
	Form  url.Values
	Query string // the filter, without its place in the pages
	Rows  []summary
	Top   int64 // the Before that gives these rows again, whatever is asked meanwhile
	Next  int64
	// Reached is how far back a search got, if it stopped before it had filled the page.
	Reached        time.Time
	Statuses       []api.Status
	Agents, People []string
	Limited        bool // the viewer is
}

// zone is the reader's time zone, in which a day begins and ends.
func zone(form url.Values) *time.Location {
	if location, err := time.LoadLocation(form.Get("zone")); err == nil {
		return location
	}
	return time.UTC
}

func readFilter(form url.Values) (store.RequestFilter, error) {
	field := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	f := store.RequestFilter{
		Words: strings.Join(strings.Fields(form.Get("search")), " "), Status: api.Status(field("status")),
		AgentName: field("agent"), Tool: field("tool"), Project: field("project"), Decider: field("person"),
		Page: store.Page{Limit: historyPageSize},
	}
	for _, text := range []string{f.Words, string(f.Status), f.AgentName, f.Tool, f.Project, f.Decider} {
		if err := approval.CheckLabel("a filter", text, approval.MaxLabel); err != nil {
			return f, err
		}
	}
	f.Before, _ = strconv.ParseInt(cmp.Or(field("top"), field("before")), 10, 64) // the newest page, if it is no number
	for name, day := range map[string]*time.Time{"from": &f.From, "to": &f.To} {
		if field(name) == "" {
			continue
		}
		midnight, err := time.ParseInLocation(time.DateOnly, field(name), zone(form))
		if err != nil {
			return f, approval.Refuse(api.CodeInvalid, "Write the %q date as year-month-day, such as 2026-03-31.", name)
		}
		*day = midnight
	}
	if !f.To.IsZero() {
		f.To = f.To.AddDate(0, 0, 1) // the last day counts whole
	}
	return f, nil
}

func (in *Inbox) history(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	filter, err := readFilter(r.Form)
	if err != nil {
		return err
	}
	requests, next, err := in.view(session).Requests(r.Context(), filter)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	query.Del("before")
	query.Del("top")
	query.Del("zone")
	page := historyPage{Form: r.Form, Query: query.Encode(), Next: next, Statuses: []api.Status{
		api.StatusPending, api.StatusApproved, api.StatusAnswered, api.StatusDenied, api.StatusExpired, api.StatusCancelled, api.StatusUndeliverable,
	}}
	if len(requests) > 0 {
		page.Top = requests[0].Seq + 1
	}
	if next != 0 && len(requests) < historyPageSize && page.Query != "" {
		page.Reached, err = timeOf(r.Context(), in.view(session), next)
		if err != nil {
			return err
		}
	}
	me, dir, err := in.viewer(r.Context(), session)
	if err != nil {
		return err
	}
	for _, request := range requests {
		page.Rows = append(page.Rows, summarise(request.Wire(dir), session))
	}
	for _, person := range dir.People {
		page.People = append(page.People, person.Name)
	}
	page.Limited = me.Limited()
	page.Agents = suggestedAgents(me, dir, requests)
	return in.render(w, "history", page)
}

// suggestedAgents gives someone who is limited only the agents of the requests on show. An agent
// whose token has no limit may still work only in other projects.
func suggestedAgents(viewer approval.Person, dir *approval.Directory, shown []*approval.Request) []string {
	var agents []string
	if viewer.Limited() {
		for _, request := range shown {
			agents = append(agents, request.Agent)
		}
	} else {
		for _, token := range dir.Tokens {
			if token.Agent != "" {
				agents = append(agents, token.Agent)
			}
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}

// timeOf is when the request with a seq was made.
func timeOf(ctx context.Context, view query.View, seq int64) (time.Time, error) {
	request, err := view.RequestAt(ctx, seq)
	if errors.Is(err, store.ErrNotFound) {
		return time.Time{}, approval.Refuse(api.CodeNotFound, "Old requests were pruned during the search. Search again.")
	}
	if err != nil {
		return time.Time{}, err
	}
	return request.CreatedAt, nil
}

// Link is this filter's address, from a place in its pages; 0 is the newest.
func (p historyPage) Link(before int64) string {
	if before == 0 {
		return "#/history?" + p.Query
	}
	return "#/history?" + p.Query + "&before=" + strconv.FormatInt(before, 10)
}

type exporter func(query.View, context.Context, store.RequestFilter, io.Writer) error

func (in *Inbox) export(name, media string, write exporter) Handler {
	return func(w http.ResponseWriter, r *http.Request, session approval.Token) error {
		filter, err := readFilter(r.Form)
		if err != nil {
			return err
		}
		attach(w, name, media)
		if err := write(in.view(session), r.Context(), filter, w); err != nil {
			in.logFault(r, err)
			panic(http.ErrAbortHandler) // a broken connection, so that half a file cannot pass for a whole one
		}
		return nil
	}
}
