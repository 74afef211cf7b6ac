package httpapi_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

// pages walks a list two items at a time.
func pages[T any](g *rig, query string) (items []T) {
	g.t.Helper()
	for cursor := ""; ; {
		var page api.List[T]
		g.do(g.Ana, "GET "+query+"limit=2&cursor="+cursor, "").into(http.StatusOK, &page)
		if items, cursor = append(items, page.Items...), page.Next; cursor == "" {
			return items
		}
		check.Equal(g.t, len(page.Items), 2)
	}
}

func TestListsPage(t *testing.T) {
	g := queued(t)
	var ids []string
	for i := range 5 {
		r := g.Submit(g.Agent, api.Submission{Tool: fmt.Sprint("tool", i), Args: []byte("{}")})
		ids = slices.Insert(ids, 0, g.Decide(g.Ana, r.ID, api.ApproveAlways).ID)
		g.Advance(time.Duration(i/3) * time.Second) // four grants share a time
	}
	pending := idOf(g.ask("{}"))
	var listed []string
	for _, r := range pages[api.Request](g, "/v1/requests?status=approved&") {
		listed = append(listed, r.ID)
	}
	check.Equal(t, fmt.Sprint(listed), fmt.Sprint(ids))
	check.Equal(t, pages[api.Request](g, "/v1/requests?status=pending&")[0].ID, pending)
	check.Equal(t, len(pages[api.AuditEntry](g, "/v1/audit?")), len(g.Entries("")))
	check.Equal(t, len(pages[api.AuditEntry](g, "/v1/audit?request="+ids[0]+"&")), 3)
	check.Contains(t, g.do(g.Ana, "GET /v1/audit?request=unknown&limit=99999", "").body, `{"items":[],"next":""}`)

	grants := pages[api.Grant](g, "/v1/grants?")
	check.Equal(t, len(slices.Compact(slices.Clone(grants))), 5)
	check.Equal(t, grants[0].RequestID, ids[0])
	var page api.List[api.Grant]
	g.do(g.Ana, "GET /v1/grants?limit=2", "").into(http.StatusOK, &page)
	check.Equal(t, g.do(g.Ben, "DELETE /v1/grants/"+grants[1].ID, "").status, http.StatusOK)
	g.do(g.Ben, "DELETE /v1/grants/"+grants[1].ID, "").problem(http.StatusNotFound, api.CodeNotFound)
	g.do(g.Ana, "GET /v1/grants?cursor="+page.Next, "").into(http.StatusOK, &page)
	check.Equal(t, slices.Equal(page.Items, grants[2:]), true)
}

func TestPauseAndSurfaces(t *testing.T) {
	g := queued(t)
	path := g.ask("{}")
	for _, line := range []string{"POST /v1/pause", "DELETE /v1/grants/x"} {
		g.do(g.Ana, line, "", "Assent-Surface", "telegram").problem(http.StatusUnprocessableEntity, api.CodeInvalid)
	}
	g.do(g.Ana, "POST "+path+"/decision", approve, "Assent-Surface", "grant").problem(http.StatusUnprocessableEntity, api.CodeInvalid)
	g.do(g.Ana, "POST /v1/pause", "", "Assent-Surface", "cli")
	check.Contains(t, g.do(g.Agent, "GET /v1/pause", "").body, `"paused":true,"by":"Ana"`)
	check.Equal(t, slices.ContainsFunc(g.Entries(""), func(e api.AuditEntry) bool { return e.Event == "paused" && e.Surface == "cli" }), true)
	g.do(g.Ben, "POST "+path+"/decision", approve).problem(http.StatusConflict, api.CodePaused)
	check.Equal(t, strings.TrimSpace(g.do(g.Ben, "POST /v1/resume", "").body), `{"paused":false}`)
	check.Equal(t, g.do(g.Ben, "POST "+path+"/decision", approve, "Assent-Surface", "desktop").request(http.StatusOK).DecidedBySurface, "desktop")
}
