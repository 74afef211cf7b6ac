package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

func TestAQuestionOverHTTP(t *testing.T) {
	g := queued(t)
	g.do(g.Agent, "POST /v1/questions", `{"choices":["a"]}`).problem(http.StatusUnprocessableEntity, api.CodeInvalid)
	g.do(g.Ana, "POST /v1/questions", `{"question":"Which?"}`).problem(http.StatusForbidden, api.CodeForbidden)
	body := `{"question":"Which?","choices":["a","b"],"multiple":true}`
	asked := g.do(g.Agent, "POST /v1/questions", body, "Idempotency-Key", "k").request(http.StatusCreated)
	check.Equal(t, asked.Kind, api.KindQuestion)
	check.Equal(t, g.do(g.Agent, "POST /v1/questions", body, "Idempotency-Key", "k").request(http.StatusCreated).ID, asked.ID)

	path := "/v1/requests/" + asked.ID
	g.do(g.Agent, "POST "+path+"/answer", `{"answer":["a"]}`).problem(http.StatusForbidden, api.CodeForbidden)
	g.do(g.Ana, "POST "+path+"/decision", `{"decision":"approve_once"}`).problem(http.StatusConflict, api.CodeNotOffered)
	g.do(g.Ana, "POST "+path+"/answer", `{"answer":["c"]}`).problem(http.StatusUnprocessableEntity, api.CodeInvalid)
	g.do(g.Ana, "POST "+path+"/answer", `{"answer":["b","a"]}`).request(http.StatusOK)
	g.do(g.Ben, "POST "+path+"/answer", `{"answer":["a"]}`).problem(http.StatusConflict, api.CodeEnded)
	g.do(g.Agent, "POST "+path+"/claim", `{}`).problem(http.StatusConflict, api.CodeNotApproved)

	var answered api.List[api.Request]
	g.do(g.Agent, "GET /v1/requests?status=answered", "").into(http.StatusOK, &answered)
	check.DeepEqual(t, answered.Items[0].Answer, []string{"a", "b"})
	check.Equal(t, answered.Items[0].Message, "Ana answered: “a”, “b”.")
}

func TestAnEditOverHTTP(t *testing.T) {
	g := queued(t)
	const args = `{"amount":900,"order":12345678901234567890}`
	path := "/v1/requests/" + g.do(g.Agent, "POST /v1/requests", `{"tool":"refund","editable":true,"args":`+args+`}`).request(http.StatusCreated).ID
	g.do(g.Agent, "POST "+path+"/edit", `{"edit":{"amount":9000}}`).problem(http.StatusForbidden, api.CodeForbidden)
	g.do(g.Ana, "POST "+path+"/edit", `{"edit":{"amount":900}}`).problem(http.StatusUnprocessableEntity, api.CodeInvalid)
	check.Equal(t, g.do(g.Ana, "POST "+path+"/edit", `{"edit":{"amount":9}}`).request(http.StatusOK).Status, api.StatusPending)

	stale := g.do(g.Ben, "POST "+path+"/decision", `{"decision":"approve_once","edit":null}`).problem(http.StatusConflict, api.CodeEdited)
	check.Equal(t, stale.Request.Revision, 1)
	g.do(g.Ben, "POST "+path+"/decision", `{"decision":"approve_once","revision":1,"edit":{"amount":90.50}}`).request(http.StatusOK)

	claimed := g.do(g.Agent, "POST "+path+"/claim", `{"args":`+args+`}`).request(http.StatusOK)
	check.Equal(t, string(check.Must(api.ApplyEdit([]byte(args), claimed.Edit))), `{"amount":90.50,"order":12345678901234567890}`)
}
