package httpapi_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/test/check"
)

// withAdmin is a rig in which Ana is an admin, and the gate has a Telegram bot and an inbox on loopback.
func withAdmin(t *testing.T) *rig {
	g := queued(t)
	g.Change("Ana", directory.PersonChange{Role: api.RoleAdmin})
	serveEntrances(g, "", "127.0.0.1")
	return g
}

func serveEntrances(g *rig, publicURL, inboxHost string) http.Handler {
	telegram := bot.Standing{Kind: services.All()[0], Started: true}
	telegram.Username = "shop_bot"
	handler := httpapi.New(g.Core, "test", g.Log, httpapi.WithEntrances(httpapi.Entrances{
		Bots:      func(context.Context) ([]bot.Standing, error) { return []bot.Standing{telegram}, nil },
		PublicURL: publicURL, ServesInbox: func(host string) bool { return strings.HasPrefix(host, inboxHost+":") },
	}))
	g.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { handler.ServeHTTP(w, r) })
	return handler
}

// adminOperations lists every documented operation under the admins' paths, as "METHOD /path".
func adminOperations(g *rig) []string {
	var lines []string
	for path, methods := range g.spec.Paths {
		if !slices.Contains([]string{"people", "chats", "tokens"}, strings.Split(path+"/", "/")[2]) {
			continue
		}
		for method := range methods {
			lines = append(lines, strings.ToUpper(method)+" "+path)
		}
	}
	check.Equal(g.t, len(lines), 11)
	return lines
}

func TestOnlyAnAdminGetsAsFarAsALookUp(t *testing.T) {
	g := withAdmin(t)
	turn := gatetest.Credential{Secret: "assent_turn"}
	g.Must(g.Store.Write(t.Context(), func(tx *store.Tx) error {
		return tx.AddToken(approval.Token{
			ID: "turn", Hash: secret.Hash(turn.Secret), Agent: approval.TurnAgent, Owner: "Ana", Node: g.Node.ID(),
			Chat: gatetest.Accounts(gatetest.AnaID)[0].Place(), CreatedAt: tx.Now,
		})
	}))
	refused := map[int][]gatetest.Credential{http.StatusForbidden: {
		g.Agent, g.Host, turn, g.Token(approval.Token{Agent: "hers", Owner: "Ana", Host: true}),
		g.Ben, g.EnrolAs("Ida", 0, api.RoleAuditor), g.EnrolAs("Sam", 0, api.RoleApprover, "support"),
	}}
	secrets := check.Must(g.Keeper.SignIn(t.Context(), check.Must(g.Keeper.StartLogin(t.Context(), directory.Operator(), "Ana"))))
	session, _, err := g.Keeper.Session(t.Context(), secrets)
	g.Must(err)
	for _, part := range []string{"", secrets.Cookie, secrets.Key, secret.Hash(secrets.Cookie) + secrets.Key, session.Hash, session.ID, g.Ana.Hash} {
		refused[http.StatusUnauthorized] = append(refused[http.StatusUnauthorized], gatetest.Credential{Secret: part})
	}

	before := len(g.Entries(""))
	known, unknown := strings.NewReplacer("{name}", "Ben", "{id}", g.Agent.ID), strings.NewReplacer("{name}", "no%20one", "{id}", "x")
	for _, line := range adminOperations(g) {
		for status, holders := range refused {
			for _, holder := range holders {
				sound := g.do(holder, known.Replace(line), "{}")
				check.Equal(t, sound.status, status)
				broken := g.do(holder, unknown.Replace(line)+"?nonsense=1", "{", "Assent-Surface", "nowhere")
				check.Equal(t, broken.body, sound.body)
			}
		}
	}
	check.Equal(t, len(g.Entries("")), before)
}

func TestEachChangeIsRecordedUnderTheAdminsNameAndNoSecretComesTwice(t *testing.T) {
	g := withAdmin(t)
	var replies strings.Builder
	do := func(line, body, event string, into any) {
		t.Helper()
		before := len(g.Entries(""))
		r := g.do(g.Ana, line, body, "Assent-Surface", "cli")
		r.into(http.StatusOK, into)
		check.Equal(t, r.header.Get("Cache-Control"), "no-store")
		replies.WriteString(r.body)
		events := []string{""}
		for _, entry := range g.Entries("")[before:] {
			check.DeepEqual(t, []string{entry.Person, entry.Surface}, []string{"Ana", "cli"}, line)
			events = append(events, entry.Event)
		}
		check.Equal(t, events[len(events)-1], event)
	}
	var (
		update  api.PersonUpdate
		pairing api.Pairing
		login   api.Login
		bound   api.BoundChat
		made    api.NewToken
		unread  json.RawMessage
	)
	do("PUT /v1/people/sam", `{"projects":["support"],"groups":["leads"]}`, "person_added", &update)
	check.Equal(t, update.Before, nil)
	do("POST /v1/people/ida/pairing", `{"role":"auditor"}`, "pairing_started", &pairing)
	check.Equal(t, pairing.Invitations[0].Link, "https://t.me/shop_bot?start="+pairing.Code)
	do("POST /v1/people/SAM/login", "", "login_started", &login)
	check.Equal(t, login.Person, "sam")
	do("POST /v1/chats", `{"chat":"slack:t0home/usam"}`, "chat_bound", &bound)
	check.DeepEqual(t, bound.Chat, api.Chat{Place: "slack:T0HOME/USAM", Projects: []string{}, Private: true})
	do("POST /v1/tokens", `{"agent":"helper","owner":"sam"}`, "token_created", &made)
	check.DeepEqual(t, []string{made.CreatedBy, made.Projects[0]}, []string{"Ana", "support"})
	check.Equal(t, check.Must(g.Keeper.Authenticate(t.Context(), made.Secret)).ID, made.ID)

	stored := check.Must(g.Store.Directory(t.Context())).Tokens
	for _, list := range []string{"people", "chats", "tokens"} {
		do("GET /v1/"+list, "", "", &unread)
	}
	do("DELETE /v1/tokens/"+made.ID, "", "token_revoked", &unread)
	do("DELETE /v1/chats?chat=slack:T0HOME/USAM", "", "chat_unbound", &unread)
	do("DELETE /v1/people/sam", "", "person_removed", &unread)

	kept := replies.String() + g.Logged() + string(check.Must(json.Marshal(g.Entries(""))))
	check.Equal(t, strings.Count(kept, made.Secret), 1)
	check.Equal(t, strings.Count(kept, login.Path[strings.LastIndex(login.Path, "/"):]), 1)
	check.Equal(t, strings.Count(kept, pairing.Code), 3) // the code, its link and its command
	for _, token := range stored {
		check.Equal(t, strings.Count(kept, token.Hash), 0)
	}
}

func TestAnAdminsBadInputChangesNothing(t *testing.T) {
	g := withAdmin(t)
	before := len(g.Entries(""))
	for _, c := range []struct{ line, body, cause string }{
		{"PUT /v1/people/eve", `{"accounts":["telegram:-4001"]}`, "a group's"},
		{"PUT /v1/people/eve", `{"accounts":["telegram:1087968824"]}`, "shared by all"},
		{"PUT /v1/people/eve", `{"accounts":["slack:COPS"]}`, "not one Slack user's own id"},
		{"PUT /v1/people/eve", `{"accounts":["telegram:@eve"]}`, "an account must be"},
		{"PUT /v1/people/eve", `{"accounts":["telegram:5:7"]}`, "an account must be"},
		{"PUT /v1/people/eve", `{"accounts":["telegram:222"]}`, "enrolled as Ben"},
		{"PUT /v1/people/eve", `{"accounts":["telegram:5","telegram:6"]}`, "named twice"},
		{"PUT /v1/people/ben", `{"accounts":["telegram:5"],"unpair":["telegram"]}`, "named twice"},
		{"PUT /v1/people/ben", `{"unpair":["telegarm"]}`, "names of chat services"},
		{"PUT /v1/people/eve", `{"projects":[]}`, "all or none"},
		{"PUT /v1/people/eve", `{"projects":"shop"}`, "a list of strings"},
		{"PUT /v1/people/eve", `{"project":["shop"]}`, "unknown field"},
		{"PUT /v1/people/eve", `{"projects":["\n"]}`, "empty"},
		{"PUT /v1/people/eve", `{"projects":["p"` + strings.Repeat(`,"p"`, directory.MaxNames) + `]}`, "more than 1000"},
		{"PUT /v1/people/eve", `{"role":"root"}`, "admin, approver or auditor"},
		{"PUT /v1/people/eve", `{"role":"admin","projects":["shop"]}`, "a limit would not hold"},
		{"PUT /v1/people/anyone", `{}`, "a meaning of its own"},
		{"POST /v1/people/eve/pairing", `{"projects":[]}`, "all or none"},
		{"POST /v1/people/eve/pairing", `{"role":"root"}`, "admin, approver or auditor"},
		{"POST /v1/chats", `{"chat":"-4001"}`, "chat must be"},
		{"POST /v1/chats", `{"chat":"telegram:-4001","private":true}`, "unknown field"},
		{"POST /v1/chats", `{"chat":"telegram:-4001","projects":[]}`, "all or none"},
		{"DELETE /v1/chats", ``, "chat must be"},
		{"POST /v1/tokens", `{"agent":"a","projects":[]}`, "all or none"},
		{"POST /v1/tokens", `{"agent":"a","person":"Ben"}`, "an agent or for a person"},
	} {
		check.Contains(t, g.do(g.Ana, c.line, c.body).problem(http.StatusUnprocessableEntity, api.CodeInvalid).Detail, c.cause)
	}
	for line, body := range map[string]string{
		"PUT /v1/people/bne": `{"must_exist":true}`, "PUT /v1/people/bn": `{"groups":[]}`, "DELETE /v1/people/bne": "",
		"POST /v1/people/bne/login": "", "DELETE /v1/chats?chat=telegram:-1": "", "DELETE /v1/tokens/x": "", "POST /v1/tokens": `{"person":"bne"}`,
	} {
		g.do(g.Ana, line, body).problem(http.StatusNotFound, api.CodeNotFound)
	}
	g.do(g.Ana, "DELETE /v1/people/ana", "").problem(http.StatusForbidden, api.CodeForbidden)
	g.do(g.Ana, "PUT /v1/people/ana", `{"role":"approver"}`).problem(http.StatusForbidden, api.CodeForbidden)
	g.do(g.Ana, "POST /v1/people/ana/pairing", `{"role":"auditor"}`).problem(http.StatusForbidden, api.CodeForbidden)
	check.Equal(t, len(g.Entries("")), before)
}

// demotingBody demotes Ana when the gate begins to read it, which is after she has been admitted.
type demotingBody struct {
	*strings.Reader
	g *rig
}

func (b demotingBody) Read(into []byte) (int, error) {
	b.g.Change("Ana", directory.PersonChange{Role: api.RoleApprover})
	return b.Reader.Read(into)
}

func TestAnAdminIsCheckedAgainWithTheChange(t *testing.T) {
	g := withAdmin(t)
	handler := serveEntrances(g, "https://gate.example", "")
	bodies := map[string]string{"POST /v1/chats": `{"chat":"telegram:-1"}`, "POST /v1/tokens": `{"person":"Ben"}`}
	for _, line := range adminOperations(g) {
		method, path, _ := strings.Cut(strings.NewReplacer("{name}", "Ben", "{id}", g.Agent.ID).Replace(line), " ")
		if method == http.MethodGet {
			continue
		}
		if line == "DELETE /v1/chats" {
			path += "?chat=telegram:222"
		}
		g.Change("Ana", directory.PersonChange{Role: api.RoleAdmin})
		request := httptest.NewRequest(method, path, demotingBody{strings.NewReader(cmp.Or(bodies[line], "{}")), g})
		request.Header.Set("Authorization", "Bearer "+g.Ana.Secret)
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, request)
		check.Contains(t, line+answer.Body.String(), "only an admin may do that")
	}
}

func TestALinkOrCodeIsMadeOnlyIfItCanBeUsed(t *testing.T) {
	g := queued(t)
	g.Change("Ana", directory.PersonChange{Role: api.RoleAdmin})
	before := len(g.Entries(""))
	check.Contains(t, g.do(g.Ana, "POST /v1/people/eve/pairing", `{"role":"auditor"}`).problem(http.StatusConflict, api.CodeNotOffered).Detail,
		"no chat service")
	serveEntrances(g, "", "gate.internal")
	check.Contains(t, g.do(g.Ana, "POST /v1/people/ben/login", "").problem(http.StatusConflict, api.CodeNotOffered).Detail, "public_url")
	check.Equal(t, len(g.Entries("")), before)

	for publicURL, base := range map[string]string{"": g.URL, "https://gate.example/assent": "https://gate.example/assent"} {
		serveEntrances(g, publicURL, "127.0.0.1")
		login := check.Must(g.Client(g.Ana).StartLogin(t.Context(), "ben"))
		code, found := strings.CutPrefix(login.Link, base+"/inbox/#/login/")
		check.Equal(t, found, true)
		check.Equal(t, check.Must(g.Keeper.LoginName(t.Context(), code)), "Ben")
	}
}

func TestTheClientRepeatsNoChangeAndTakesNoStrangersWordForOne(t *testing.T) {
	g := withAdmin(t)
	ctx, admin := t.Context(), g.Client(g.Ana, client.WithPatience(time.Minute))
	second := func(_ any, err error) error { return err }
	changes := []func() error{
		func() error { return second(admin.SetPerson(ctx, "eve", api.PersonChange{})) },
		func() error { return second(admin.RemovePerson(ctx, "ben")) },
		func() error { return second(admin.StartPairing(ctx, "eve", api.PairingTerms{})) },
		func() error { return second(admin.StartLogin(ctx, "ben")) },
		func() error { return second(admin.AddChat(ctx, api.ChatBinding{Place: "telegram:-1"})) },
		func() error { return second(admin.RemoveChat(ctx, "telegram:222")) },
		func() error { return second(admin.CreateToken(ctx, api.TokenSpec{Agent: "a"})) },
		func() error { return second(admin.RevokeToken(ctx, g.Agent.ID)) },
	}
	for status, advice := range map[int]string{http.StatusBadGateway: "may have taken effect", http.StatusOK: "not what a gate would send"} {
		var calls atomic.Int64
		g.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			calls.Add(1)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = w.Write([]byte("{}"))
		})
		for _, change := range changes {
			err := change()
			check.ErrorIs(t, err, client.ErrUnreachable)
			check.Contains(t, err.Error(), advice)
		}
		check.Equal(t, calls.Load(), int64(len(changes)))
	}
}
