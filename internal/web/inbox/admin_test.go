package inbox_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/internal/web/inbox/browsertest"
	"github.com/assent/assent/test/check"
)

// adminScene has Ana as its only admin.
func adminScene(t *testing.T, changes ...func(*scene)) *scene {
	t.Helper()
	s := newScene(t, gate.Config{Queue: true}, append(changes, withBot(chat.Status{Username: "shop_gate_bot"}))...)
	s.Change("Ana", directory.PersonChange{Role: api.RoleAdmin})
	return s
}

func (s *scene) directory() *approval.Directory { return check.Must(s.Store.Directory(s.t.Context())) }

func (s *scene) person(name string) approval.Person {
	person, _ := s.directory().Person(name)
	return person
}

// version opens a form, and returns its hidden field as part of a form's body.
func (v visitor) version(path string) string {
	v.s.t.Helper()
	body := v.get(path).want(http.StatusOK, `name="version"`).body
	return "&version=" + regexp.MustCompile(`name="version" value="([^"]+)"`).FindStringSubmatch(body)[1]
}

func TestOnlyAnAdminReachesAnAdminsRoute(t *testing.T) {
	var routes []string
	s := adminScene(t, func(s *scene) { s.extend = func(in *inbox.Inbox) { routes = in.Routes() } })
	s.EnrolAs("Aud", 0, api.RoleAuditor)
	s.EnrolAs("Sam", 0, api.RoleApprover, "support")
	others := []visitor{s.signIn("Ben"), s.signIn("Aud"), s.signIn("Sam")}
	entries, tried := len(s.Entries("")), 0

	for _, route := range routes {
		method, path, _ := strings.Cut(strings.ReplaceAll(route, "{service}", "telegram"), " ")
		if !strings.Contains(path, "/admin/") {
			continue
		}
		tried++
		known := "name=Ana&role=auditor&limit=all&agent=x&chat=telegram:111&id=" + s.Agent.ID
		visitor{s: s}.send(method, path+"?"+known, known).want(http.StatusUnauthorized, "/login")
		for _, v := range others {
			refusal := v.send(method, path+"?"+known, known).want(http.StatusForbidden, "only an admin")
			check.Equal(t, v.send(method, path+"?name=Nobody&chat=x&id=x", "").body, refusal.body)
		}
	}
	check.Equal(t, tried, 17)
	check.Equal(t, len(s.Entries("")), entries)
}

func TestAnOldFormUndoesNothing(t *testing.T) {
	s := adminScene(t)
	ana := s.signIn("Ana")

	ben := "name=Ben&role=approver&limit=all&groups=ops&telegram=222" + ana.version("admin/person?name=Ben")
	s.Change("Ben", directory.PersonChange{Projects: []string{"support"}})
	ana.post("admin/person", ben).want(http.StatusConflict, "Now: Approver · Only support")
	ana.post("admin/remove", ben).want(http.StatusConflict, "Nothing was saved")
	ana.post("admin/remove", "name=Ben").want(http.StatusUnprocessableEntity, "not confirmed")
	ana.post("admin/person", "name=ben&role=approver&limit=all").want(http.StatusUnprocessableEntity, "Ben is enrolled already")
	check.DeepEqual(t, s.person("Ben").Projects, []string{"support"})

	s.Must(s.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ben"))
	for _, path := range []string{"admin/person", "admin/pair/telegram", "admin/login"} {
		ana.post(path, ben).want(http.StatusNotFound, "is enrolled")
	}
	check.Equal(t, s.person("Ben").Name, "")

	group := s.Bind(-4001)
	form := "chat=telegram:-4001&limit=all&brief=on" + ana.version("admin/chat?chat=telegram:-4001")
	s.Bind(-4001, "support")
	ana.post("admin/chat", form).want(http.StatusConflict, "Now: Only support")
	ana.post("admin/unbind", form).want(http.StatusConflict, "Nothing was saved")
	ana.post("admin/chat", "service=telegram&id=-4001&limit=all").want(http.StatusUnprocessableEntity, "bound already")
	check.DeepEqual(t, s.directory().Binding(group).Projects, []string{"support"})
	s.Must(s.Keeper.RemoveChat(t.Context(), directory.Operator(), group))
	ana.post("admin/chat", form).want(http.StatusNotFound, "not bound now")
	check.Equal(t, s.directory().Binding(group).Bound, false)
}

func TestAllProjectsIsOnlyEverChosen(t *testing.T) {
	s := adminScene(t)
	ana := s.signIn("Ana")
	entries := len(s.Entries(""))
	for path, form := range map[string]string{
		"admin/person": "name=Sam&role=approver", "admin/chat": "service=telegram&id=-4001", "admin/token": "agent=deploy",
	} {
		for limit, refusal := range map[string]string{
			"":                                   "Choose either",
			"&projects=shop":                     "Choose either",
			"&limit=all&projects=shop":           "Choose either",
			"&limit=some":                        "No project is named",
			"&limit=some&projects=+%0D%0A%C2%A0": "No project is named",
			"&limit=some&projects=shop,+billing": "one project or several",
			"&limit=some&projects=a%00b":         "control character",
		} {
			ana.post(path, form+limit).want(http.StatusUnprocessableEntity, refusal)
		}
	}
	check.Equal(t, len(s.Entries("")), entries)
}

func TestAFormIsReadAsPeopleTypeIt(t *testing.T) {
	s := adminScene(t)
	ana := s.signIn("Ana")
	typed := url.Values{
		"name": {" Sam "}, "role": {"auditor"}, "limit": {"some"}, "projects": {"\r\n web shop \r\nbilling\r\n\r\nbilling"},
		"groups": {"ops, leads;  night"}, "telegram": {"@sam"},
	}
	ana.post("admin/person", typed.Encode()).want(http.StatusUnprocessableEntity, "numeric id")
	typed.Set("telegram", " telegram:333 ")
	ana.post("admin/person", typed.Encode()).want(http.StatusOK, "Sam is enrolled")
	sam := s.person("Sam").Wire()
	check.DeepEqual(t, [][]string{sam.Projects, sam.Groups, sam.Accounts}, [][]string{{"billing", "web shop"}, {"leads", "night", "ops"}, {"telegram:333"}})

	// Saving keeps names that a box cannot hold as they are, and binds no chat that was unbound.
	odd := []string{" a, b", "<i>\u202e"}
	s.Change("Sam", directory.PersonChange{Projects: odd})
	s.Must(s.Keeper.RemoveChat(t.Context(), directory.Operator(), telegram.Place(333, 0)))
	ana.get("admin/person?name=Sam").want(http.StatusOK, "&lt;i&gt;⟨U&#43;202E⟩")
	typed.Set("projects", " a, b\n<i>⟨U+202E⟩")
	typed.Set("groups", "")
	typed.Set("telegram", "333")
	ana.post("admin/person", typed.Encode()+ana.version("admin/person?name=Sam")).want(http.StatusOK, "Sam is saved")
	check.DeepEqual(t, s.person("Sam").Projects, odd)
	check.Equal(t, len(s.person("Sam").Groups), 0)
	check.Equal(t, s.directory().Binding(telegram.Place(333, 0)).Bound, false)
}

func TestWhatCoversNothingSaysSo(t *testing.T) {
	s := adminScene(t)
	s.Bind(gatetest.BenID, "finance")
	s.Token(approval.Token{Agent: "laptop", Owner: "Ben", Projects: []string{"finance"}})
	ana := s.signIn("Ana")
	ana.post("admin/person", "name=Ben&role=approver&limit=some&projects=support&telegram=222"+ana.version("admin/person?name=Ben")).
		want(http.StatusOK, "Their private chat gets no cards").want(http.StatusOK, "laptop no longer works")
	for path, text := range map[string]string{
		"status":                       "No project",
		"admin/chats":                  "No project, since it covers no more than Ben does. Its own limit is finance",
		"admin/chat?chat=telegram:222": "No project",
		"admin/tokens":                 "Refused, since Ben has none of its projects: finance",
	} {
		if body := ana.get(path).want(http.StatusOK, text).body; strings.Contains(body, "⟨LF⟩") {
			t.Errorf("%s shows the mark of an empty limit:\n%s", path, body)
		}
	}
}

const (
	submit      = "#page form button"
	formProblem = "[data-problem]"
)

func pick(page *browsertest.Page, name, value string) {
	page.Click(`[name="` + name + `"][value="` + value + `"]`)
}

func follow(page *browsertest.Page, address, text string) {
	page.Click(`#page a[href^="#/` + address + `"]`)
	page.WaitText("#page", text)
}

func valueOf(page *browsertest.Page, name string) string {
	return browsertest.Eval[string](page, `document.querySelector('[name="`+name+`"]').value`)
}

func TestAnAdminManagesPeopleChatsAndTokens(t *testing.T) {
	s := adminScene(t)
	page := s.page(s.Ana)
	before := len(s.Entries(""))
	managePeople(t, s, page)
	manageChats(t, s, page)
	manageTokens(t, s, page)
	for _, entry := range s.Entries("")[before:] {
		if entry.Actor != "administrator" && entry.Person != "Ben" && (entry.Person != "Ana" || entry.Surface != approval.SurfaceDesktop) {
			t.Errorf("not recorded as Ana's, in the inbox: %+v", entry)
		}
	}
	follow(page, "audit", "Token revoked by Ana via desktop")
	look(t, page, "admin-audit")

	follow(page, "admin/people", "Enrol someone")
	s.Change("Ana", directory.PersonChange{Role: api.RoleApprover})
	page.WaitText("#page", "only an admin")
	check.Equal(t, page.Count(`[href^="#/admin"], [href="#/audit"]`), 0)
}

func managePeople(t *testing.T, s *scene, page *browsertest.Page) {
	t.Helper()
	visit(page, "admin", "Enrol someone")
	page.Click("#add")
	page.Type(`[name="name"]`, "Sam")
	pick(page, "limit", "some")
	page.Click(submit)
	page.WaitText(formProblem, "No project is named")
	check.Equal(t, valueOf(page, "name"), "Sam")
	page.Type(`[name="projects"]`, "support\rreturns")
	look(t, page, "admin-enrol")
	page.Click(submit)
	page.WaitText("#outcome", "Approver · Only returns, support")
	look(t, page, "admin-enrolled")

	follow(page, "admin/person?name=Sam", "Let Sam in")
	page.Click(`[data-post="admin/pair/telegram"]`)
	page.WaitText("#handout", "Give this to Sam alone")
	look(t, page, "admin-invitation")
	page.Click(`[data-post="admin/login"]`)
	page.WaitText("#handout", "#/login/")
	look(t, page, "admin-link")
	code, _ := strings.CutPrefix(page.Text("#handout pre"), inbox.LoginLink(s.url(), ""))
	check.Equal(t, check.Must(s.Keeper.LoginName(t.Context(), code)), "Sam")

	s.Change("Sam", directory.PersonChange{Projects: []string{"support"}})
	page.Type(`[name="groups"]`, "night")
	page.Click(submit)
	page.WaitText(formProblem, "Now: Approver · Only support")
	check.Equal(t, valueOf(page, "groups"), "night")
	look(t, page, "admin-changed-meanwhile")
	page.Click("[data-reload]")
	page.Wait(`document.querySelector('[name="projects"]')?.value === "support\n"`)
	pick(page, "limit", "all")
	page.Click(submit)
	page.WaitText("#outcome", "All projects")

	follow(page, "admin/people", "Enrol someone")
	look(t, page, "admin-people")
	follow(page, "admin/person?name=Ana", "Let Ana in")
	follow(page, "admin/remove", "Remove Ana?")
	page.Click(submit)
	page.WaitText(formProblem, "Ana is the last admin")
	look(t, page, "admin-last")
	follow(page, "admin/people", "Enrol someone")
	follow(page, "admin/person?name=Sam", "Let Sam in")
	follow(page, "admin/remove", "Remove Sam?")
	check.Equal(t, s.person("Sam").Name, "Sam")
	page.Click(submit)
	page.WaitText("#page", "Sam is removed")
	check.Equal(t, s.person("Sam").Name, "")
}

func manageChats(t *testing.T, s *scene, page *browsertest.Page) {
	t.Helper()
	follow(page, "admin/chats", "Bind a chat")
	s.Change("Ben", directory.PersonChange{Projects: []string{"support"}})
	_, err := s.Keeper.Bind(t.Context(), directory.Caller{Account: telegram.Account(gatetest.BenID), Chat: telegram.Place(-4002, 0)}, "Support desk")
	s.Must(err)
	wantAll(page, "#page", "Bound by Ben", "Only support, since it covers no more than Ben does")

	page.Click("#add")
	page.Type(`[name="id"]`, "-4001")
	page.Type(`[name="projects"]`, "shop")
	page.Click(`[name="brief"]`)
	look(t, page, "admin-bind")
	page.Click(submit)
	page.WaitText("#outcome", "Only shop · Brief")
	follow(page, "admin/chats", "Chat -4001")
	look(t, page, "admin-chats")

	follow(page, "admin/chat?chat=telegram%3a-4001", "Unbind")
	page.Click(`[name="brief"]`)
	page.Click(submit)
	page.WaitFor("#outcome")
	group := telegram.Place(-4001, 0)
	check.DeepEqual(t, s.directory().Binding(group), approval.Chat{Place: group, Bound: true, Projects: []string{"shop"}})

	follow(page, "admin/chats", "Chat -4001")
	follow(page, "admin/chat?chat=telegram%3a-4002", "It now covers no more than Ben")
	look(t, page, "admin-chat")
	follow(page, "admin/unbind", "Unbind Support desk?")
	look(t, page, "admin-unbind")
	page.Click(submit)
	page.WaitText("#page", "Support desk is no longer bound")
	check.Equal(t, s.directory().Binding(telegram.Place(-4002, 0)).Bound, false)
}

func manageTokens(t *testing.T, s *scene, page *browsertest.Page) {
	t.Helper()
	follow(page, "admin/tokens", "(this browser)")
	page.Click("#add")
	page.Type(`[name="agent"]`, "pipeline")
	page.Type(`[name="projects"]`, "shop")
	pick(page, "kind", "host")
	look(t, page, "admin-new-token")
	page.Click(submit)
	page.WaitText("#outcome", "never shown again")
	look(t, page, "admin-secret")
	credential := page.Text("[data-secret] pre")
	token := check.Must(s.Keeper.Authenticate(t.Context(), credential))
	check.DeepEqual(t, token.Identity(), api.Identity{Agent: "pipeline", Host: true, Projects: []string{"shop"}})

	follow(page, "admin/tokens", "Made by Ana")
	look(t, page, "admin-tokens")
	browsertest.Eval[any](page, "history.back()")
	page.WaitText("#page", "A token for an agent")
	kept := browsertest.Eval[string](page, "document.body.innerHTML + JSON.stringify([localStorage, sessionStorage, history.state, location.href])")
	if strings.Contains(kept+s.Logged()+string(marshal(s.Entries(""))), credential) {
		t.Error("the token was kept")
	}

	follow(page, "admin/tokens", "Made by Ana")
	follow(page, "admin/revoke?id="+token.ID, "Revoke this token of pipeline?")
	look(t, page, "admin-revoke")
	page.Click(submit)
	page.WaitText("#page", "is revoked")
	_, err := s.Keeper.Authenticate(t.Context(), credential)
	check.Equal(t, approval.CodeOf(err), api.CodeUnauthorized)
}

func TestASecretIsNeverCached(t *testing.T) {
	ana := adminScene(t).signIn("Ana")
	for path, form := range map[string]string{"admin/token": "person=Ben", "admin/login": "name=Ben", "admin/pair/telegram": "name=Ben"} {
		check.Equal(t, ana.post(path, form).want(http.StatusOK, "data-secret").header.Get("Cache-Control"), "no-store")
	}
}

func TestARefusedFormSaysWhatToDoInTheInbox(t *testing.T) {
	s := adminScene(t)
	ana := s.signIn("Ana")
	s.Must(s.Gate.MoveChat(t.Context(), store.Guard{}, s.Bind(-4001), telegram.Place(-4002, 0)))
	for _, c := range []struct{ path, form, advice string }{
		{"admin/person", "name=Eve&role=admin&limit=some&projects=shop", "Choose “All projects”"},
		{"admin/person", "name=Eve&role=approver&limit=all&telegram=222", "People page"},
		{"admin/chat", "service=telegram&id=-4001&limit=all", "bind telegram:-4002 instead"},
	} {
		ana.post(c.path, c.form).want(http.StatusUnprocessableEntity, c.advice)
	}
}
