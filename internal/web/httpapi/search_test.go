package httpapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func TestASearchFindsOnlyWhatTheTokenMaySee(t *testing.T) {
	g := queued(t)
	namesake := g.Token(approval.Token{Agent: strings.ToUpper(g.Agent.Agent)})
	for _, agent := range []gatetest.Credential{g.Agent, namesake} {
		for _, project := range []string{"shop", "blog"} {
			in := gatetest.Shell("git push --force https://ana:q8Zr2LmX9vB4nK7w@example.com/" + project)
			in.Project = project
			g.Submit(agent, in)
		}
	}
	found := func(as gatetest.Credential, query string) int {
		var page api.List[api.Request]
		g.do(as, "GET /v1/requests?"+query, "").into(http.StatusOK, &page)
		return len(page.Items)
	}
	check.Equal(t, found(g.Ana, "search=Force+push"), 4)
	check.Equal(t, found(g.Ana, "search=force&project=SHOP&tool=Shell"), 2)
	check.Equal(t, found(g.Agent, "search=force"), 2)
	check.Equal(t, found(g.Ana, "search=q8Zr2L"), 0)
	check.Equal(t, len(pages[api.Request](g, "/v1/requests?search=force&")), 4)
	g.do(g.Ana, "GET /v1/requests?search="+strings.Repeat("x", 257), "").problem(http.StatusUnprocessableEntity, api.CodeInvalid)
}

func TestRelatedEntriesComeInOrderAcrossPages(t *testing.T) {
	g := queued(t)
	id := idOf(g.ask("{}"))
	for _, paused := range []bool{true, false, true, false} {
		_, err := g.Keeper.SetPaused(t.Context(), g.Ana.Who(), paused)
		g.Must(err)
	}
	g.Decide(g.Ana, id, api.Deny)
	var events []string
	for _, e := range pages[api.AuditEntry](g, "/v1/audit?related=true&request="+id+"&") {
		events = append(events, e.Event)
	}
	check.Equal(t, fmt.Sprint(events), "[denied resumed paused resumed paused requested]")
	check.Equal(t, len(pages[api.AuditEntry](g, "/v1/audit?request="+id+"&")), 2)
}
