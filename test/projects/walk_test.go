package projects

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/inbox/inboxtest"
	"github.com/assent/assent/test/check"
)

// send makes a step's call with one input, and returns all of the answer.
type send func(name, input string) string

func TestALimitedPersonMeetsNothingOfAnotherProject(t *testing.T) {
	for role, database := range map[api.Role]func(testing.TB) string{api.RoleApprover: storetest.SQLite, api.RoleAuditor: storetest.Postgres} {
		t.Run(string(role), func(t *testing.T) {
			c := newCompany(t, database(t), role)
			c.makeAnaAdmin()
			requireSteps(t, apiSteps, c.apiRoutes())
			requireSteps(t, inboxSteps, c.inbox.Routes())
			requireSteps(t, chatSteps, bot.CommandNames())
			c.requireRPCMethods(t)
			cysChat, anasChat := c.Account(chattest.Cy).Place(), c.Account(chattest.Ana).Place()
			c.requireShown(t, apiSteps, c.viaAPI(c.Ana))
			c.requireShown(t, inboxSteps, c.viaInbox("Ana"))
			c.requireShown(t, chatSteps, c.viaChat(chattest.Ana, anasChat))
			before, inGroup := c.othersState(), c.markersSentTo(c.Group())

			c.walk(t, apiSteps, c.viaAPI(c.cy), true)
			c.walk(t, inboxSteps, c.viaInbox("Cy"), true)
			c.walk(t, chatSteps, c.viaChat(chattest.Cy, cysChat), true)
			c.walk(t, chatSteps, c.viaChat(chattest.Cy, c.Group()), true)
			c.walk(t, buttonSteps, c.viaButton, false)
			for _, reply := range cardSteps {
				c.Think()
				answer, _ := c.Reply(chattest.Cy, c.card, reply, "")
				c.requireClean(t, reply, answer.Text)
			}
			c.settle()
			c.requireClean(t, "Cy's private chat", c.sentTo(cysChat))
			check.Equal(t, c.markersSentTo(c.Group()), inGroup)

			c.walk(t, apiSteps, c.viaAPI(c.agent), false)
			check.Equal(t, c.othersState(), before)
		})
	}
}

// requireSteps fails for whatever a surface has and its table lacks, and the other way round.
func requireSteps(t *testing.T, steps []step, listed []string) {
	t.Helper()
	for _, name := range listed {
		if !slices.ContainsFunc(steps, func(s step) bool { return s.name == name }) {
			t.Errorf("%q is not walked as a limited person; add a step for it in table_test.go", name)
		}
	}
	for _, s := range steps {
		if !slices.Contains(listed, s.name) {
			t.Errorf("the table has %q, which is not served", s.name)
		}
	}
}

// requireShown proves that the walk could fail: the same calls give the marker to someone with no limit.
func (c *company) requireShown(t *testing.T, steps []step, via send) {
	t.Helper()
	for _, s := range steps {
		if !s.shows {
			continue
		}
		for _, input := range s.everyInput() {
			if answer := via(s.name, input); !hasWord(answer, marker) {
				t.Errorf("%s %s does not show the marker even to an admin:\n%s", s.name, input, answer)
			}
		}
	}
}

func (s step) everyInput() []string {
	if len(s.inputs) == 0 {
		return []string{""}
	}
	return s.inputs
}

func hasWord(text, word string) bool { return strings.Contains(strings.ToLower(text), word) }

// walk takes every step. With seesOwn, those that show something must show Cy's own project.
func (c *company) walk(t *testing.T, steps []step, via send, seesOwn bool) {
	t.Helper()
	for _, s := range steps {
		for _, input := range s.everyInput() {
			if s.about != "" {
				c.requireAsUnknown(t, s, input, via)
				continue
			}
			answer := via(s.name, input)
			c.requireClean(t, s.name+" "+input, answer)
			if s.shows && seesOwn && !hasWord(answer, own) && !strings.HasPrefix(answer, "403") {
				t.Errorf("%s %s does not show Cy her own project:\n%s", s.name, input, answer)
			}
		}
	}
}

// requireAsUnknown holds the answer about each hidden thing to the one about a thing that does not exist.
func (c *company) requireAsUnknown(t *testing.T, s step, input string, via send) {
	t.Helper()
	about := func(id string) string {
		answer := via(strings.ReplaceAll(s.name, "{id}", id), strings.ReplaceAll(input, "{id}", id))
		return strings.ReplaceAll(answer, id, "{id}")
	}
	want := about(unknown[s.about])
	c.requireClean(t, s.name+" "+input, want)
	for _, id := range c.hidden[s.about] {
		if got := about(id); got != want {
			t.Errorf("%s %s tells that %s exists:\n%s\nFor an unknown id:\n%s", s.name, input, id, got, want)
		}
	}
}

func (c *company) requireClean(t *testing.T, what, answer string) {
	t.Helper()
	if hasWord(answer, marker) {
		t.Errorf("%s shows the marker:\n%s", what, answer)
	}
	for _, ids := range c.hidden {
		for _, id := range ids {
			if strings.Contains(answer, id) {
				t.Errorf("%s shows the id %s:\n%s", what, id, answer)
			}
		}
	}
}

func (c *company) openAPI() []byte {
	response, err := http.Get(c.url + "/openapi.json")
	c.Must(err)
	defer func() { _ = response.Body.Close() }()
	return check.Must(io.ReadAll(response.Body))
}

func (c *company) apiRoutes() (routes []string) {
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	c.Must(json.Unmarshal(c.openAPI(), &document))
	for path, operations := range document.Paths {
		for method := range operations {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	return routes
}

// requireRPCMethods does for the methods of JSON-RPC what requireSteps does for routes.
func (c *company) requireRPCMethods(t *testing.T) {
	t.Helper()
	const declaration = `"method":{"enum":["`
	methods := strings.Split(string(c.openAPI()), declaration)[1:]
	check.Equal(t, len(methods) > 0, true)
	for _, rest := range methods {
		method, _, _ := strings.Cut(rest, `"`)
		if !strings.Contains(fmt.Sprint(apiSteps), `"`+method+`"`) {
			t.Errorf("the JSON-RPC method %q is not walked; add a step for it in table_test.go", method)
		}
	}
}

var placeholders = strings.NewReplacer("{name}", "Fay", "{service}", "telegram", "{$}", "")

// split tells a step's input into a query and a body.
func split(name, input string) (method, path, body string) {
	method, path, _ = strings.Cut(placeholders.Replace(name), " ")
	if strings.HasPrefix(input, "?") {
		return method, path + input, ""
	}
	return method, path, input
}

func (c *company) viaAPI(holder gatetest.Credential) send {
	return func(name, input string) string {
		method, path, body := split(name, input)
		r := check.Must(http.NewRequestWithContext(c.TB.Context(), method, c.url+path, strings.NewReader(body)))
		r.Header.Set("Authorization", "Bearer "+holder.Secret)
		r.Header.Set("Last-Event-ID", "0")
		response, err := http.DefaultTransport.RoundTrip(r)
		c.Must(err)
		defer func() { _ = response.Body.Close() }()
		var answer string
		if path == "/v1/events" {
			answer = c.eventsSoFar(response.Body)
		} else {
			answer = string(check.Must(io.ReadAll(response.Body)))
		}
		return fmt.Sprint(response.StatusCode, " ", answer)
	}
}

// eventsSoFar reads a stream up to a request that it makes now, and that everyone in the walk may see.
func (c *company) eventsSoFar(stream io.Reader) string {
	agent := check.Must(c.Keeper.Authenticate(c.TB.Context(), c.agent.Secret))
	last := check.Must(c.Gate.Submit(c.TB.Context(), agent, gatetest.Shell("true"), ""))
	var read strings.Builder
	for lines := bufio.NewReader(stream); ; {
		line := check.Must(lines.ReadString('\n'))
		if strings.Contains(line, last.ID) {
			return read.String()
		}
		read.WriteString(line)
	}
}

func (c *company) viaInbox(person string) send {
	browser := inboxtest.SignIn(c.TB, c.Keeper, c.url, person)
	return func(name, input string) string {
		method, path, body := split(name, input)
		below, isPrivate := strings.CutPrefix(path, strings.TrimSpace(private))
		switch {
		case !isPrivate:
			return c.viaAPI(gatetest.Credential{})(name, input)
		case below == "live":
			return browser.Live().Until(inboxtest.Ready)
		}
		reply := browser.Do(method, below, check.Must(url.ParseQuery(body)))
		return fmt.Sprint(reply.Status, " ", reply.Body)
	}
}

func (c *company) viaChat(who chattest.Who, in approval.Place) send {
	return func(name, input string) string {
		c.settle() // so that the next message is the answer
		return c.Tell(who, in, strings.TrimSpace("/"+name+" "+input), "").Text
	}
}

func (c *company) viaButton(_, data string) string {
	toast, _ := c.Press(chattest.Cy, c.card, data)
	return toast
}

func (c *company) sentTo(place approval.Place) string {
	return c.Stage.(*chattest.TelegramStage).Sent(place)
}

func (c *company) markersSentTo(place approval.Place) int {
	return strings.Count(strings.ToLower(c.sentTo(place)), marker)
}
