package httpapi_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

func TestRPCKeepsQuestionsApartAndAnswersThem(t *testing.T) {
	g := queued(t)
	call := idOf(g.ask(`{}`))
	question := g.do(g.Agent, "POST /v1/questions", `{"question":"Which?","choices":["a","b"],"multiple":true}`).request(http.StatusCreated).ID
	listsOnly := func(method, params, id string) string {
		t.Helper()
		list := string(g.rpc(g.Ana, method, params).Result)
		check.Contains(t, list, id)
		check.Equal(t, strings.Count(list, `"request_id"`), 1)
		return list
	}
	listsOnly("approval_list_pending", `[]`, call)
	check.Contains(t, listsOnly("question_list_pending", `[]`, question), `"kind":"question"`, `"question":"Which?","choices":["a","b"],"multiple":true`)

	check.Equal(t, g.rpc(g.Ana, "approval_decide", `["`+question+`","approve_once"]`).Error.Data.Code, api.CodeNotOffered)
	check.Equal(t, g.rpc(g.Ana, "question_answer", `["`+call+`",["yes"]]`).Error.Data.Code, api.CodeNotOffered)
	for answer, want := range map[string]string{`"a"`: "list of texts", `[1]`: "list of texts", `["c"]`: "no typed answer", `[]`: "empty", `["a"],"","rule"`: "surface"} {
		failed := g.rpc(g.Ana, "question_answer", `["`+question+`",`+answer+`]`).Error
		check.Equal(t, failed.Code, -32602)
		check.Contains(t, failed.Message, want)
	}
	g.do(g.Agent, "POST /rpc", rpcText("question_answer", `["`+question+`",["a"]]`)).problem(http.StatusForbidden, api.CodeForbidden)

	g.Decide(g.Ana, call, api.Deny)
	g.Advance(time.Second)
	answered := g.rpc(g.Ana, "question_answer", `{"request_id":"`+question+`","answer":["B","a"],"surface":"tray"}`)
	check.Contains(t, string(answered.Result), `"status":"answered"`, `"answer":["a","b"]`, `"decided_by":"Ana"`, `"decided_by_surface":"tray"`)
	check.Equal(t, g.rpc(g.Ben, "question_answer", `["`+question+`",["a"]]`).Error.Data.Code, api.CodeEnded)
	listsOnly("approval_list_recent_decisions", `[1]`, call) // the later answer takes none of its room
	listsOnly("question_list_recent_answers", `[]`, question)
}

func TestRPCEditsAndNamesTheRevision(t *testing.T) {
	g := queued(t)
	id := g.Submit(g.Agent, api.Submission{Tool: "refund", Args: []byte(`{"amount":900,"note":"a"}`), Editable: true}).ID
	check.Contains(t, string(g.rpc(g.Ana, "approval_list_pending", `[]`).Result), `"editable":true`)
	for params, want := range map[string]string{`{"amount":"ninety"}`: "is a number", `7`: "JSON object", `{"amount":1},"1"`: "revision must be"} {
		failed := g.rpc(g.Ben, "approval_edit", `["`+id+`",`+params+`]`).Error
		check.Equal(t, failed.Code, -32602)
		check.Contains(t, failed.Message, want)
	}

	edited := g.rpc(g.Ben, "approval_edit", `["`+id+`",{"amount":12345678901234567890.10}]`)
	check.Contains(t, string(edited.Result), `"status":"pending"`, `"args_redacted":{"amount":12345678901234567890.10,`,
		`"original_args_redacted":{"amount":900,`, `"edited_by":"Ben","revision":1`)
	check.Equal(t, g.rpc(g.Ana, "approval_decide", `["`+id+`","approve_once"]`).Error.Data.Code, api.CodeEdited)
	check.Equal(t, g.rpc(g.Ana, "approval_edit", `{"request_id":"`+id+`","edit":{"amount":1}}`).Error.Data.Code, api.CodeEdited)

	g.rpc(g.Ben, "approval_edit", `{"request_id":"`+id+`","edit":{"amount":90},"revision":1}`)
	check.Equal(t, g.rpc(g.Ana, "approval_decide", `["`+id+`","approve_once",null,null,null,null,1]`).Error.Data.Code, api.CodeEdited)
	g.rpc(g.Ana, "approval_decide", `["`+id+`","approve_once",null,null,null,{"note":"a<b"},2]`)
	check.Equal(t, g.Request(id).Status, api.StatusApproved)
	check.Equal(t, g.Request(id).Edit.Fields, `{"amount":90,"note":"a<b"}`)
}
