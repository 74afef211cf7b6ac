package httpapi_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

// nested is a submission whose body has so many levels.
func nested(levels int) string {
	return `{"tool":"t","args":` + strings.Repeat(`{"a":`, levels-1) + "1" + strings.Repeat("}", levels)
}

// padded is a submission whose body has so many bytes.
func padded(size int) string { return `{"tool":"t"}` + strings.Repeat(" ", size-len(`{"tool":"t"}`)) }

func TestBadBodiesAreRefusedAndStoreNothing(t *testing.T) {
	g := queued(t)
	before := len(g.Entries(""))
	for _, bad := range []struct {
		body   string
		status int
		code   api.Code
		says   string
	}{
		{``, 400, api.CodeMalformed, "no value"},
		{`tool=hunter2`, 400, api.CodeMalformed, "byte 1"},
		{`{"tool":"t","args":{"a":"hunter2`, 400, api.CodeMalformed, "ends before"},
		{`{"tool":"t"} {"tool":"hunter2"}`, 400, api.CodeMalformed, "exactly one"},
		{"\ufeff" + `{"tool":"t"}`, 400, api.CodeMalformed, "byte order mark"},
		{`{"tool":"t","args":{"a":"hunter2` + "\xff" + `"}}`, 400, api.CodeMalformed, "UTF-8"},
		{`{"tool":"t","args":{"a":"\ud800"}}`, 400, api.CodeMalformed, "surrogate"},
		{`{"tool":"ls","tool":"hunter2"}`, 422, api.CodeDuplicateKey, "once"},
		{`{"tool":"t","args":{"a":[{"hunter2":1,"hunter\u0032":2}]}}`, 422, api.CodeDuplicateKey, "once"},
		{nested(65), 422, api.CodeTooDeep, "64"},
		{strings.Repeat("[", 1<<20), 422, api.CodeTooDeep, "64"},
		{`null`, 422, api.CodeInvalid, "object"},
		{`["hunter2"]`, 422, api.CodeInvalid, "object"},
		{`{}`, 422, api.CodeInvalid, "tool is missing"},
		{`{"tool":"t","Tool":"hunter2"}`, 422, api.CodeInvalid, `"Tool"`},
		{`{"tool":"t","expires":"hunter2"}`, 422, api.CodeInvalid, `"expires"`},
		{`{"` + strings.Repeat("k", 9000) + `":1}`, 422, api.CodeInvalid, `k…"`},
		{`{"tool":["hunter2"]}`, 422, api.CodeInvalid, "tool must be a string"},
		{`{"tool":"t","ask":"hunter2"}`, 422, api.CodeInvalid, "ask must be true or false"},
		{`{"tool":"t","args":"hunter2"}`, 422, api.CodeInvalid, "args must be a JSON object"},
		{`{"tool":"t","expires_in":"hunter2"}`, 422, api.CodeInvalid, "expires_in must be a positive duration"},
		{`{"tool":"t","expires_in":90}`, 422, api.CodeInvalid, "expires_in must be a positive duration"},
		{`{"tool":"t","expires_in":"-1s"}`, 422, api.CodeInvalid, "expires_in must be a positive duration"},
	} {
		r := g.do(g.Agent, "POST /v1/requests", bad.body)
		check.Contains(t, r.problem(bad.status, bad.code).Detail, bad.says)
		if strings.Contains(r.body+g.Logged(), "hunter2") {
			t.Errorf("a value was repeated: %s", r.body)
		}
	}
	unsized := io.MultiReader(strings.NewReader(padded(api.MaxBody + 1)))
	g.send(g.Agent, "POST /v1/requests", unsized).problem(http.StatusRequestEntityTooLarge, api.CodeTooLarge)
	check.Equal(t, len(g.Entries("")), before)

	for _, atTheLimit := range []string{nested(64), padded(api.MaxBody)} {
		g.do(g.Agent, "POST /v1/requests", atTheLimit).request(http.StatusCreated)
	}
}

func TestEveryBodyIsStrict(t *testing.T) {
	g := queued(t)
	path := g.ask("{}")
	for _, route := range []string{"/claim", "/outcome", "/cancel"} {
		g.do(g.Agent, "POST "+path+route, `{"Args":{}}`).problem(http.StatusUnprocessableEntity, api.CodeInvalid)
	}
	g.do(g.Ana, "POST "+path+"/decision", `{"decision":"deny","decision":"approve_once"}`).problem(http.StatusUnprocessableEntity, api.CodeDuplicateKey)
	for _, body := range []string{`{"decision":"deny","Decision":"approve_once"}`, `{"decision":"approve"}`, `{}`} {
		g.do(g.Ana, "POST "+path+"/decision", body).problem(http.StatusUnprocessableEntity, api.CodeInvalid)
	}
	check.Equal(t, g.Request(idOf(path)).Status, api.StatusPending)
}

func TestBadQueriesNameTheParameter(t *testing.T) {
	g := queued(t)
	for query, says := range map[string]string{
		"requests/x?wait=30": "wait", "requests/x?wait=-1s": "wait", "requests/x?until=done": "until",
		"requests?status=open": "status", "requests?state=pending": `"state"`, "requests?limit=1&limit=2": "limit", "requests?a=%zz": "query",
		"requests?limit=0": "limit", "audit?cursor=abc": "cursor", "grants?limit=x": "limit", "grants?cursor=7": "cursor", "events?passive=maybe": "passive",
	} {
		check.Contains(t, g.do(g.Ana, "GET /v1/"+query, "").problem(http.StatusUnprocessableEntity, api.CodeInvalid).Detail, says)
	}
	g.do(g.Ana, "GET /v1/events", "", "Last-Event-ID", "-1").problem(http.StatusUnprocessableEntity, api.CodeInvalid)
}
