package projects

// step is how one route, page or command is walked.
type step struct {
	// name is as the surface itself lists it.
	name string
	// inputs are sent one at a time: a query or a body, or what follows a command. None sends one that is empty.
	inputs []string
	// about, if set, puts each hidden id of that kind in place of {id}. The answers must be that for an unknown id.
	about kind
	// shows says that the answer has the marker for an admin, and, where she may read it, Cy's own word for Cy.
	shows bool
}

func with(inputs ...string) []string { return inputs }

const (
	approve = `{"decision":"approve_once"}`
	edit    = `{"edit":{"payee":"me"}}`
)

func rpc(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

var apiSteps = []step{
	{name: "GET /v1/requests", shows: true},
	{name: "GET /v1/requests", inputs: with("?status=pending", "?limit=1", "?search=payee", "?search=zebra", "?project=zebra", "?tool=zebra_pending")},
	{name: "GET /v1/requests/{id}", about: request, inputs: with("", "?until=outcome")},
	{name: "POST /v1/requests", inputs: with(`{"tool":"x","args":{}}`)},
	{name: "POST /v1/requests/{id}/claim", about: request, inputs: with(`{"args":{}}`)},
	{name: "POST /v1/requests/{id}/outcome", about: request, inputs: with(`{"outcome":"failed"}`)},
	{name: "POST /v1/requests/{id}/cancel", about: request},
	{name: "POST /v1/requests/{id}/decision", about: request, inputs: with(approve, `{"decision":"deny","stop":true}`, `{"decision":"approve_always"}`)},
	{name: "POST /v1/requests/{id}/edit", about: request, inputs: with(edit)},
	{name: "POST /v1/requests/{id}/answer", about: request, inputs: with(`{"answer":["neither"]}`)},
	{name: "POST /v1/questions", inputs: with(`{"question":"Why?"}`)},
	{name: "POST /v1/notices", inputs: with(`{"text":"Done."}`)},
	{name: "POST /v1/hooks", about: request, inputs: with(`{"stage":"edited","request_id":"{id}","call":{"tool":"x","args":{}}}`)},
	{name: "GET /v1/actions"},
	{name: "POST /v1/proposals", about: task, inputs: with(`{"action":"set_task_lifecycle","args":{"id":"{id}","lifecycle":"ready"}}`)},
	{name: "GET /v1/tasks", shows: true},
	{name: "GET /v1/tasks", inputs: with("?project=zebra", "?lifecycle=verified")},
	{name: "GET /v1/tasks/{id}", about: task},
	{name: "POST /v1/tasks/{id}/verify", about: task},
	{name: "GET /v1/grants", shows: true},
	{name: "DELETE /v1/grants/{id}", about: grant},
	{name: "GET /v1/agents", shows: true},
	{name: "POST /v1/agents/{id}/stop", about: session},
	{name: "GET /v1/audit", inputs: with("?limit=1000"), shows: true},
	{name: "GET /v1/audit", about: request, inputs: with("?request={id}", "?request={id}&related=true")},
	{name: "GET /v1/audit/head"},
	{name: "GET /v1/audit/export", shows: true},
	{name: "GET /v1/events", shows: true},
	{name: "GET /v1/pause", shows: true},
	{name: "POST /v1/pause", inputs: with("", "?project=zebra")},
	{name: "POST /v1/resume", inputs: with("?project=zebra-too", "")},
	{name: "POST /v1/sessions/resume", about: stop, inputs: with(`{"session":"{id}"}`, `{"session":"{id}","agent":"zebra-bot"}`)},
	{name: "POST /v1/presence", inputs: with(`{"here":true}`)},
	{name: "GET /v1/identity"},
	{name: "POST /rpc", shows: true, inputs: with(
		rpc("approval_list_pending", "{}"), rpc("approval_list_recent_decisions", "{}"),
		rpc("question_list_pending", "{}"), rpc("question_list_recent_answers", "{}"),
	)},
	{name: "POST /rpc", about: request, inputs: with(
		rpc("approval_decide", `["{id}","deny"]`), rpc("approval_edit", `["{id}",{"payee":"me"}]`), rpc("question_answer", `["{id}",["neither"]]`),
	)},
	{name: "GET /v1/people", shows: true},
	{name: "PUT /v1/people/{name}", inputs: with(`{"role":"admin","all_projects":true}`)},
	{name: "DELETE /v1/people/{name}"},
	{name: "POST /v1/people/{name}/pairing", inputs: with(`{}`)},
	{name: "POST /v1/people/{name}/login"},
	{name: "GET /v1/chats", shows: true},
	{name: "POST /v1/chats", inputs: with(`{"chat":"telegram:-4001","brief":true}`)},
	{name: "DELETE /v1/chats", inputs: with("?chat=telegram:-4001")},
	{name: "GET /v1/tokens", shows: true},
	{name: "POST /v1/tokens", inputs: with(`{"person":"Ana"}`)},
	{name: "DELETE /v1/tokens/{id}", about: grant},
	{name: "POST /telegram/updates", inputs: with(`{}`)},
	{name: "GET /healthz"},
	{name: "GET /readyz"},
	{name: "GET /openapi.json"},
}

const private = " /inbox/private/"

var inboxSteps = []step{
	{name: "GET /{$}"},
	{name: "GET /inbox"},
	{name: "GET /inbox/{$}"},
	{name: "GET /inbox/static/{name}"},
	{name: "POST" + private + "sealed"}, // which carries the calls below, encrypted
	{name: "GET" + private + "stamp"},
	{name: "POST" + private + "link"},
	{name: "POST" + private + "sign-in"},
	{name: "GET" + private + "live", shows: true},
	{name: "GET" + private + "requests/{id}", about: request, inputs: with("", "?state")},
	{name: "GET" + private + "requests/{id}/row", about: request},
	{name: "GET" + private + "requests/{id}/arguments", about: request, inputs: with("?part=1")},
	{name: "GET" + private + "requests/{id}/document", about: request},
	{name: "POST" + private + "requests/{id}/decision", about: request, inputs: with("decision=approve_once", "decision=deny&stop")},
	{name: "POST" + private + "requests/{id}/answer", about: request, inputs: with("choices=1", "choices=9", "comment=no")},
	{name: "GET" + private + "requests/{id}/edit", about: request},
	{name: "POST" + private + "requests/{id}/edit/review", about: request},
	{name: "POST" + private + "requests/{id}/edit/approve", about: request},
	{name: "GET" + private + "agents", shows: true},
	{name: "POST" + private + "agents/{id}/stop", about: session},
	{name: "POST" + private + "away"},
	{name: "POST" + private + "here"},
	{name: "GET" + private + "history", shows: true, inputs: with("", "?search=payee")},
	{name: "GET" + private + "history.csv", shows: true},
	{name: "GET" + private + "history.jsonl", shows: true},
	{name: "GET" + private + "history.jsonl", inputs: with("?project=zebra", "?search=zebra")},
	{name: "GET" + private + "audit", shows: true},
	{name: "GET" + private + "overview", shows: true},
	{name: "GET" + private + "tasks", shows: true},
	{name: "POST" + private + "tasks/{id}/verify", about: task},
	{name: "GET" + private + "grants", shows: true},
	{name: "POST" + private + "grants/{id}/revoke", about: grant},
	{name: "GET" + private + "status", shows: true},
	{name: "POST" + private + "pause"},
	{name: "POST" + private + "resume", inputs: with("project=zebra-too", "")},
	{name: "POST" + private + "resume-session", about: stop, inputs: with("session=zebra-bot/{id}")},
	{name: "POST" + private + "pair/{service}"},
	{name: "GET" + private + "admin/people", shows: true},
	{name: "GET" + private + "admin/person", inputs: with("?name=Fay"), shows: true},
	{name: "POST" + private + "admin/person", inputs: with("name=Cy&role=admin")},
	{name: "GET" + private + "admin/remove", inputs: with("?name=Fay")},
	{name: "POST" + private + "admin/remove", inputs: with("name=Fay")},
	{name: "POST" + private + "admin/pair/{service}", inputs: with("name=Fay")},
	{name: "POST" + private + "admin/login", inputs: with("name=Ana")},
	{name: "GET" + private + "admin/chats", shows: true},
	{name: "GET" + private + "admin/chat", inputs: with("?chat=telegram:-77")},
	{name: "POST" + private + "admin/chat", inputs: with("chat=telegram:-4001&brief")},
	{name: "GET" + private + "admin/unbind", inputs: with("?chat=telegram:-77")},
	{name: "POST" + private + "admin/unbind", inputs: with("chat=telegram:-4001")},
	{name: "GET" + private + "admin/tokens", shows: true},
	{name: "GET" + private + "admin/token"},
	{name: "POST" + private + "admin/token", inputs: with("person=Ana")},
	{name: "GET" + private + "admin/revoke"},
	{name: "POST" + private + "admin/revoke"},
	{name: "POST" + private + "sign-out"}, // last, since it ends the session
}

var chatSteps = []step{
	{name: "pending", inputs: with("", "all")},
	{name: "deny"},
	{name: "edit"},
	{name: "stop"},
	{name: "agents", shows: true},
	{name: "away"},
	{name: "here"},
	{name: "tasks", shows: true},
	{name: "grants", shows: true},
	{name: "pause"},
	{name: "resume"},
	{name: "resume", about: stop, inputs: with("{id}", "{id} of zebra-bot")},
	{name: "status", shows: true},
	{name: "unbind"},
	{name: "bind"},
	{name: "help"},
	{name: "start"},
	{name: "login"},
	{name: "new"},
	{name: "sessions"},
}

// cardSteps are replies to a card of another project's, in a group where Cy can see it.
var cardSteps = with("/deny no", "/edit payee=me", "/stop")

// buttonSteps are the data of buttons, which anyone in a chat can forge.
var buttonSteps = []step{
	{name: "button", about: request, inputs: with(
		"appr:o:{id}", "appr:a:{id}", "appr:d:{id}", "appr:e:0:{id}", "appr:type:{id}", "appr:skip:{id}", "act:confirm:{id}",
	)},
	{name: "button", about: grant, inputs: with("grant:r:{id}")},
	{name: "button", about: session, inputs: with("agent:s:{id}")},
}
