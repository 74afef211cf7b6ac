package projects

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

const (
	// marker is in every text of the other project's, and is its name. So its tasks' keys have it too.
	marker = "zebra"
	// own is the same for the limited person's project.
	own = "otter"
)

// kind is a kind of thing that has an id.
type kind string

const (
	request kind = "request"
	grant   kind = "grant"
	task    kind = "task"
	session kind = "session" // a live one, by its id
	stop    kind = "stop"    // a stopped session, by its name
)

// unknown has an id of each kind that names nothing.
var unknown = map[kind]string{request: "aaaaaaaaaaaaaaaa", grant: "bbbbbbbbbbbbbbbb", task: "NOSUCH-1", session: "cccccccccccc", stop: "no-such-session"}

// company is a gate with every surface, in which Cy is limited to one project.
type company struct {
	*chattest.Scene
	url       string
	inbox     *inbox.Inbox
	cy, agent gatetest.Credential // her own token, and that of an agent that she owns
	hidden    map[kind][]string   // ids of what is not hers
	card      chattest.Shown      // of a hidden request, in the group that covers every project
}

func newCompany(t *testing.T, location string, role api.Role) *company {
	const day = 24 * time.Hour
	w := gatetest.New(t, location, gate.Config{Actions: board.Actions(), CallerGrace: day, Expires: day})
	c := &company{Scene: chattest.SceneOver(w, chattest.NewTelegramStage), hidden: map[kind][]string{}}
	c.cy = c.EnrolAs("Cy", gatetest.StrangerID, role, own)
	c.agent = c.Token(approval.Token{Agent: "host", Owner: "Cy", Host: true}) // a namesake of one that asks for her in every project
	c.EnrolAs("Fay", 0, api.RoleApprover, marker)
	c.EnrolAs("Gil", 0, api.RoleApprover, marker, own)
	c.Limit(approval.Chat{Place: telegram.Place(-77, 0), Projects: []string{marker + "-too"}})
	c.SetRules(policy.Options{}, policy.Rule{Name: marker + "-rule", Tool: []string{marker + "*"}, Effect: policy.Ask, Approvers: []string{"anyone"}})

	c.plant(own, own)
	mine := c.hidden
	c.hidden = map[kind][]string{}
	c.plant(marker, marker)
	c.plant("", marker+"-bare")
	check.Equal(t, len(c.hidden[grant]), 2*len(mine[grant]))
	check.Must(c.Keeper.SetPaused(t.Context(), c.Ana.Who(), true, marker+"-too"))
	c.settle()
	c.card = c.CardOf(c.Request(c.hidden[request][0]), c.Group())

	noBots := func(context.Context) ([]bot.Standing, error) { return nil, nil }
	c.inbox = check.Must(inbox.New(inbox.Config{Bots: noBots}, c.Core, c.Log))
	server := httptest.NewServer(c.inbox.Before(httpapi.New(c.Core, "test", c.Log)))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// plant gives a project one of everything, with a word in each text, and notes the ids in hidden.
func (c *company) plant(project, word string) {
	ctx, agent := c.TB.Context(), c.Token(approval.Token{Agent: word + "-bot"})
	note := func(of kind, id string) string {
		c.hidden[of] = append(c.hidden[of], id)
		return id
	}
	ask := func(name string) string {
		return note(request, c.Submit(agent, api.Submission{
			Tool: word + "_" + name, Args: fmt.Appendf(nil, `{"payee":%q}`, word), Summary: word, Cwd: "/" + word,
			Project: project, Session: word + "-" + name, Editable: true,
		}).ID)
	}
	decide := func(id string, decision api.Decision, stops bool) {
		check.Must(c.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: decision, Comment: word, Stop: stops, Who: c.Ana.Who()}))
	}
	ask("pending")
	decide(ask("granted"), api.ApproveAlways, false)
	note(grant, c.newestGrant(word+"_granted"))
	decide(ask("revoked"), api.ApproveAlways, false)
	check.Must(c.Keeper.RevokeGrant(ctx, c.Ana.Who(), c.newestGrant(word+"_revoked")))
	decide(ask("stopped"), api.Deny, true)
	note(stop, word+"-stopped")
	decide(ask("resumed"), api.Deny, true)
	c.Must(c.Keeper.ResumeSession(ctx, c.Ana.Who(), "", word+"-resumed"))

	question := api.Question{Question: word + "?", Choices: []string{word, "neither"}, Other: true, Project: project}
	note(request, check.Must(c.Gate.Ask(ctx, agent.Token, question, "")).ID)
	answered := note(request, check.Must(c.Gate.Ask(ctx, agent.Token, question, "")).ID)
	check.Must(c.Gate.Answer(ctx, gate.Attempt{RequestID: answered, Who: c.Ana.Who()}, []string{word}))

	for _, verified := range []bool{false, true} {
		proposal := api.Proposal{Action: "create_task", Args: fmt.Appendf(nil, `{"title":"%s %t","why":%[1]q}`, word, verified), Project: project}
		id := note(request, check.Must(c.Gate.Propose(ctx, agent.Token, proposal, "")).ID)
		decide(id, api.ApproveOnce, false)
		key := note(task, strings.TrimPrefix(c.Request(id).Result, "Created "))
		if verified {
			check.Must(c.Board.Verify(ctx, c.Ana.Who(), key))
		}
	}

	start := api.HookEvent{
		Stage: api.HookTurnStart, Call: api.Submission{Project: project, Session: word + "-live"}, Origin: api.Origin{Program: "claude", Branch: word},
	}
	check.Must(c.Gate.AnswerHook(ctx, agent.Token, start, ""))
	for _, live := range check.Must(c.View().Agents(ctx)) {
		if live.Session == word+"-live" {
			note(session, live.ID)
		}
	}
	check.Must(c.Gate.Notify(ctx, c.Host.Token, api.Notice{Text: word, Project: project, Initiator: "Ana"}, ""))
	_, _ = c.Gate.Notify(ctx, c.Host.Token, api.Notice{Text: word, Project: project, Initiator: "Cy"}, "") // refused, unless it is hers
	note(request, c.Submit(c.Host, api.Submission{Tool: "for_cy", Args: fmt.Appendf(nil, `{"payee":%q}`, word), Project: project, Initiator: "Cy"}).ID)
}

func (c *company) newestGrant(tool string) string {
	for _, given := range check.Must(c.View().Grants(c.TB.Context())) {
		if given.Tool == tool {
			return given.ID
		}
	}
	c.TB.Fatalf("no grant is for %s", tool)
	return ""
}

// settle waits until every card is true.
func (c *company) settle() {
	c.AwaitWhileTimePasses("the cards", func() bool { return len(check.Must(c.Store.Read(c.TB.Context()).StaleCards())) == 0 })
}

// othersState is all that Cy must not be able to change.
func (c *company) othersState() string {
	ctx := c.TB.Context()
	dir := check.Must(c.Store.Directory(ctx)).SeenBy(approval.Person{Projects: []string{"", marker, marker + "-too", "default"}})
	state := []any{dir.Pause, dir.ProjectPauses, dir.Stops, dir.Binding(c.Group()), dir.Admins(), len(dir.People)}
	for _, id := range c.hidden[request] {
		r := c.Request(id)
		state = append(state, r.Status, r.Votes, r.Ticks, r.Args)
	}
	for _, id := range c.hidden[grant] {
		state = append(state, check.Must(c.Store.Read(ctx).Grant(id)))
	}
	tasks, _, err := c.Store.Read(ctx).Tasks(store.TaskFilter{Projects: []string{marker, "default"}})
	c.Must(err)
	return string(check.Must(json.Marshal(append(state, tasks))))
}

// makeAnaAdmin gives the walk someone who may see everything.
func (c *company) makeAnaAdmin() { c.Change("Ana", directory.PersonChange{Role: api.RoleAdmin}) }
