package inbox

import (
	"net/http"
	"strconv"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
)

type overviewPage struct {
	query.Overview
	Sum     query.Day
	Tallest int
	Groups  []frequentGroup
}

type frequentGroup struct {
	summary          // of its latest request
	Count, Different int
	Advice           string // not yet visible
}

func (in *Inbox) overview(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	overview, err := in.view(session).Overview(r.Context(), in.core.Clock.Now().In(zone(r.Form)))
	if err != nil {
		return err
	}
	page := overviewPage{Overview: overview}
	for _, day := range overview.Days {
		page.Sum.Add(day.Tally)
		page.Tallest = max(page.Tallest, asked(day))
	}
	dir, err := in.view(session).Directory(r.Context())
	if err != nil {
		return err
	}
	for _, group := range overview.Frequent {
		page.Groups = append(page.Groups, frequentGroup{
			summary: summarise(group.Latest.Wire(dir), session), Count: group.Count, Different: group.Different,
			Advice: advice(group, in.core.Gate.JudgeNow(group.Latest), dir),
		})
	}
	return in.render(w, "overview", page)
}

// asked leaves out what rules and grants decided, which would dwarf the rest in a chart.
func asked(day query.Day) int { return day.Total() - day.Automatic }

const tasksPageSize = 200

type tasksPage struct {
	Me    approval.Person
	Lanes []lane // empty if there is no task
	Next  int64
	Older bool
}

type lane struct {
	Name  string
	Total int        // on the whole board
	Tasks []api.Task // on this page
}

func (in *Inbox) tasks(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	var filter store.TaskFilter
	filter.Limit = tasksPageSize
	filter.Before, _ = strconv.ParseInt(r.Form.Get("before"), 10, 64) // the newest page, if it is no number
	tasks, next, err := in.view(session).Tasks(r.Context(), filter)
	if err != nil {
		return err
	}
	totals, err := in.view(session).CountTasks(r.Context())
	if err != nil {
		return err
	}
	me, _, err := in.viewer(r.Context(), session)
	if err != nil {
		return err
	}
	by := map[api.Lifecycle][]api.Task{}
	for _, task := range tasks {
		by[task.Lifecycle] = append(by[task.Lifecycle], task)
	}
	page := tasksPage{Me: me, Next: next, Older: filter.Before != 0}
	if len(tasks) > 0 {
		for _, lifecycle := range []api.Lifecycle{
			api.LifecycleBacklog, api.LifecycleReady, api.LifecycleInProgress, api.LifecycleBlocked, api.LifecycleVerified, api.LifecycleCancelled,
		} {
			page.Lanes = append(page.Lanes, lane{Name: words(string(lifecycle)), Total: totals[lifecycle], Tasks: by[lifecycle]})
		}
	}
	return in.render(w, "tasks", page)
}

func (in *Inbox) verifyTask(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	_, err := in.core.Board.Verify(r.Context(), who(session), r.PathValue("id"))
	return err
}
