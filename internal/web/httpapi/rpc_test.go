package httpapi_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

type rpcReply struct {
	ID     json.RawMessage
	Result json.RawMessage
	Error  struct {
		Code    int
		Message string
		Data    struct{ Code api.Code }
	}
}

func rpcText(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

func (g *rig) rpc(as gatetest.Credential, method, params string) (r rpcReply) {
	g.t.Helper()
	g.do(as, "POST /rpc", rpcText(method, params)).into(http.StatusOK, &r)
	return r
}

func TestRPCListsAndDecides(t *testing.T) {
	g := queued(t)
	check.Equal(t, string(g.rpc(g.Ana, "approval_list_pending", `[]`).Result), "[]")
	first, second := idOf(g.ask(`{"command":"ls","password":"hunter2hunter2","n":12345678901234567890}`)), idOf(g.ask(`{}`))
	pending := string(g.rpc(g.Ana, "approval_list_pending", `null`).Result)
	for _, part := range []string{`[{"request_id":"` + first, second, `"tool_name":"pay"`, `"action_summary":"ls `, `12345678901234567890`, `"expires_at"`} {
		check.Contains(t, pending, part)
	}
	check.Equal(t, strings.Contains(pending, "hunter2"), false)

	check.Contains(t, string(g.rpc(g.Ben, "approval_decide", `["`+second+`","deny",null,"tray","not now"]`).Result), `"status":"denied"`)
	check.Equal(t, g.Request(second).Comment, "not now")
	g.Advance(time.Second)
	g.rpc(g.Ana, "approval_decide", `{"request_id":"`+first+`","decision":"approve_always_for_tool"}`)
	check.Equal(t, g.Request(first).Decision, api.ApproveAlways)

	var recent []map[string]any
	g.Must(json.Unmarshal(g.rpc(g.Ana, "approval_list_recent_decisions", `{}`).Result, &recent))
	check.Equal(t, len(recent), 2)
	check.Equal(t, fmt.Sprintln(recent[0]["request_id"], recent[0]["decided_by_surface"], recent[1]["decided_by_actor"], recent[1]["decided_by_surface"]),
		first+" desktop Ben tray\n")
	g.Must(json.Unmarshal(g.rpc(g.Ana, "approval_list_recent_decisions", `[1]`).Result, &recent))
	check.Equal(t, fmt.Sprint(len(recent), recent[0]["request_id"]), "1"+first)

	for _, id := range []string{first, "nothing", `\u0000`} {
		failed := g.rpc(g.Ana, "approval_decide", `["`+id+`","deny"]`).Error
		check.Equal(t, failed.Code == -32000 && strings.HasPrefix(failed.Message, "no pending approval found"), true)
	}
}

func TestRPCLabelsCarryNoAuthority(t *testing.T) {
	g := queued(t)
	call := gatetest.Shell("ls")
	call.Initiator = "Ana"
	id := g.Submit(g.Host, call).ID
	check.Equal(t, g.rpc(g.Ben, "approval_decide", `["`+id+`","approve_once","Ana"]`).Error.Data.Code, api.CodeNotYours)
	g.do(g.Agent, "POST /rpc", rpcText("approval_decide", `["`+id+`","approve_once","Ana"]`)).problem(http.StatusForbidden, api.CodeForbidden)
	g.do(g.Agent, "POST /rpc", rpcText("approval_list_pending", `[]`)).problem(http.StatusForbidden, api.CodeForbidden)
	for _, labels := range []string{`"","rule"`, `"","Grant"`, `"","default"`, `"","repeat"`, `"","rulе"`, `"","rule "`, `"a\nb"`} {
		check.Equal(t, g.rpc(g.Ana, "approval_decide", `["`+id+`","approve_once",`+labels+`]`).Error.Code, -32602)
	}
	check.Equal(t, g.Request(id).Status, api.StatusPending)

	check.Contains(t, string(g.rpc(g.Ana, "approval_decide", `["`+id+`","approve_once","Ben"]`).Result), `"decided_by":"Ana","decided_by_actor":"Ben"`)
	var record []string
	for _, e := range g.Entries(id) {
		record = append(record, e.Event+" "+e.Person+" "+e.Actor)
	}
	for _, entry := range []string{"decision_refused Ben Ana", "decision_refused  agent:bot", "approved Ana Ben"} {
		check.Contains(t, strings.Join(record, "\n"), entry)
	}
	r, now := g.Request(id), g.Clock.Now()
	for _, shown := range []string{card.Render(approval.Card{}, r, g.Store.LastDirectory(), now).Text, card.Describe(g.Wire(r), now, 0)} {
		check.Contains(t, shown, "via desktop (enrolled as Ana)")
	}
}

func TestRPCErrorsAndIDs(t *testing.T) {
	g := queued(t)
	list := `{"jsonrpc":"2.0","method":"approval_list_pending"`
	for body, want := range map[string]string{
		``: "null -32700", `{`: "null -32700", list + `,"id":1,"id":2}`: "null -32700", strings.Repeat("[", 99): "null -32700",
		`[]`: "null -32600", `1`: "null -32600", `null`: "null -32600", list + `,"id":{}}`: "null -32600", `{"jsonrpc":"2.0"}`: "null -32600",
		"[" + strings.Repeat("1,", 100) + "1]": "null -32600",

		`{"id":7,"method":"x"}`: "7 -32600", list + `,"Params":[],"id":7}`: "7 -32600", list + `,"params":3,"id":7}`: "7 -32600",
		list + `,"id":null}`: "null 0", list + `, "id" : 9007199254740993 }`: "9007199254740993 0", list + `,"id":"\u0061<"}`: `"\u0061<" 0`,
		rpcText("rpc.x", `[]`): "1 -32601",

		rpcText("approval_list_pending", `[1]`):                    "1 -32602",
		rpcText("approval_decide", `{}`):                           "1 -32602",
		rpcText("approval_decide", `[1,"deny"]`):                   "1 -32602",
		rpcText("approval_decide", `["x","yes"]`):                  "1 -32602",
		rpcText("approval_decide", `{"Request_id":"x"}`):           "1 -32602",
		rpcText("approval_list_recent_decisions", `{"limit":0}`):   "1 -32602",
		rpcText("approval_list_recent_decisions", `{"limit":"5"}`): "1 -32602",
	} {
		var r rpcReply
		g.do(g.Ana, "POST /rpc", body).into(http.StatusOK, &r)
		if got := fmt.Sprint(string(r.ID), " ", r.Error.Code); got != want {
			t.Errorf("%.80s: got %s (%s), want %s", body, got, r.Error.Message, want)
		}
	}
	tooLarge := io.MultiReader(strings.NewReader(strings.Repeat(" ", api.MaxBody+1))) // of no stated length, so it is all sent
	g.send(g.Ana, "POST /rpc", tooLarge).problem(http.StatusRequestEntityTooLarge, api.CodeTooLarge)
}

func TestRPCBatchesAndNotifications(t *testing.T) {
	g := queued(t)
	first, second := idOf(g.ask(`{"n":1}`)), idOf(g.ask(`{"n":2}`))
	deny := func(id string) string {
		return `{"jsonrpc":"2.0","method":"approval_decide","params":["` + id + `","deny"]}`
	}
	var replies []rpcReply
	g.do(g.Ana, "POST /rpc", "["+deny(first)+",1,"+deny("unknown")+","+rpcText("approval_list_pending", "{}")+"]").into(http.StatusOK, &replies)
	check.Equal(t, len(replies), 2)
	check.Equal(t, replies[0].Error.Code, -32600)
	check.Equal(t, fmt.Sprint(strings.Contains(string(replies[1].Result), first), strings.Contains(string(replies[1].Result), second)), "false true")

	response := g.open(g.Ana, "POST /rpc", strings.NewReader("["+deny(second)+`,{"jsonrpc":"2.0","method":"approval_list_pending"}]`))
	g.Must(response.Body.Close())
	check.Equal(t, response.StatusCode, http.StatusNoContent)
	check.Equal(t, g.Request(second).Status, api.StatusDenied)
}

func TestRPCNeverPassesPartOfAListForAllOfIt(t *testing.T) {
	g := queued(t)
	g.ask(`{"n":1}`)
	g.ask(`{"n":2}`)
	failAfter := func(reads int) {
		g.SetFault(func(statement string, done bool) error {
			if !done && strings.HasSuffix(statement, "FROM requests WHERE id = ?") {
				if reads--; reads < 0 {
					return errors.New("disk on fire")
				}
			}
			return nil
		})
	}
	failAfter(0)
	failed := g.rpc(g.Ana, "approval_list_pending", `[]`).Error
	check.Equal(t, fmt.Sprint(failed.Code, strings.Contains(failed.Message, "fire")), "-32603 false")
	check.Contains(t, g.Logged(), "disk on fire")
	failAfter(1)
	check.Equal(t, json.Valid([]byte(g.do(g.Ana, "POST /rpc", rpcText("approval_list_pending", `[]`)).body)), false)
}

func TestPollingIsNoSurfaceButAnOpenStreamIs(t *testing.T) {
	g := newRig(t, gate.Config{})
	g.rpc(g.Ana, "approval_list_pending", `[]`)
	check.Equal(t, g.Request(idOf(g.ask(`{}`))).Status, api.StatusUndeliverable)
	g.stream(g.Ana, "").frame()
	check.Equal(t, g.Request(idOf(g.ask(`{}`))).Status, api.StatusPending)
}
