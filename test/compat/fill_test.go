package compat

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// What every baseline was made with, and so can never change.
const (
	grantedCommand = "git push origin main"
	pendingCommand = "deploy --token=tok_4f9c2b7d1e8a6053"
	deniedCommand  = "drop the café's table"
	proposedArgs   = `{"amount":12345678901234567890,"password":"right-horse"}`
	retryKey       = "first-try"
	bot            = 7
)

// keys are what the users of a stored database hold.
type keys struct {
	Now                      time.Time
	Agent, Ana, Revoked      string // tokens
	Pairing                  string
	Browser                  directory.SessionSecrets
	Pending, Proposal, Grant string // ids
}

// send is an action that reports its real arguments.
type send chan string

func (send) Describe() api.Action                                   { return api.Action{Name: "send"} }
func (send) Prepare(store.Reader, gate.Proposed) (gate.Plan, error) { return gate.Plan{}, nil }

func (s send) Run(_ context.Context, _ *approval.Request, args []byte) api.Report {
	s <- string(args)
	return api.Report{Outcome: api.OutcomeSucceeded}
}

func gateConfig(sent send) gate.Config {
	return gate.Config{Chats: gatetest.Telegram, Actions: append(board.Actions(), sent)}
}

// fill writes every kind of row. A new table fails it, until a row for that is added here and to read.
func fill(t *testing.T, location string) (k keys) {
	w, ctx := gatetest.New(t, location, gateConfig(nil)), t.Context()
	w.Must(w.Store.Prune(ctx, w.Clock.Now().Add(time.Second))) // which leaves a gap in the audit
	w.Enrol("Cy", 0, "ops")
	w.Bind(-4001, "shop")
	_, err := w.Keeper.AddChat(ctx, directory.Operator(), approval.Chat{Place: telegram.Place(-4002, 9), Brief: true})
	w.Must(err)
	w.Token(approval.Token{Agent: "limited", Owner: "Ana", Projects: []string{"shop"}})
	revoked := w.Token(approval.Token{Agent: "retired", Host: true, Guests: true})
	w.Must(w.Keeper.RevokeToken(ctx, directory.Operator(), revoked.ID))
	w.SetRules(policy.Options{},
		policy.Rule{Name: "no-rm", Command: []string{"rm *"}, Effect: policy.Deny},
		policy.Rule{Name: "two", Command: []string{"release *"}, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 2})
	receivers := []approval.Receiver{{Name: "app", Agents: []string{"bot", "m*"}}} // which is then owed a proposal's callbacks, and a question's
	w.Must(w.Store.Write(ctx, func(tx *store.Tx) error { return tx.SetReceivers(w.Node.ID(), receivers) }))
	fillEnded(w)
	fillConversation(w)
	check.Must(w.Keeper.SetPaused(ctx, w.EnrolAs("Sam", 0, api.RoleApprover, "support").Who(), true))

	propose := func(action, args string) string {
		r, err := w.Gate.Propose(ctx, w.Agent.Token, api.Proposal{Action: action, Args: []byte(args), Project: "shop"}, "")
		w.Must(err)
		return r.ID
	}
	w.Decide(w.Ana, propose("create_task", `{"title":"Mend the till","why":"It's 'stuck'"}`), api.ApproveOnce)
	w.Decide(w.Ana, w.Submit(w.Agent, gatetest.Shell(grantedCommand)).ID, api.ApproveAlways)
	w.Decide(w.Ben, w.Submit(w.Agent, gatetest.Shell(deniedCommand)).ID, api.Deny)
	w.Decide(w.Ben, w.Submit(w.Agent, gatetest.Shell("release v1")).ID, api.ApproveOnce) // one vote of two
	_, err = w.Gate.Hook(ctx, w.Agent.Token, api.HookEvent{Stage: api.HookCall, CallID: "call-1", Call: gatetest.Shell("make")}, "")
	w.Must(err)
	pending, err := w.Gate.Submit(ctx, w.Agent.Token, gatetest.Shell(pendingCommand), retryKey)
	w.Must(err)
	k = keys{Agent: w.Agent.Secret, Ana: w.Ana.Secret, Revoked: revoked.Secret, Pending: pending.ID, Proposal: propose("send", proposedArgs)}
	cards, err := w.Store.Read(ctx).StaleCards()
	w.Must(err)
	w.Must(errors.Join(w.Gate.CardShown(ctx, store.Guard{}, cards[0], "41"), w.Gate.CardFailed(ctx, store.Guard{}, cards[1].ID, "The bot is blocked.")))

	w.Must(errors.Join(w.Store.SetNote(ctx, "agent_token_provided", "yes"), w.Store.Write(ctx, fillChat)))

	login, err := w.Keeper.StartLogin(ctx, directory.Operator(), "Ana")
	w.Must(err)
	k.Browser, err = w.Keeper.SignIn(ctx, login)
	w.Must(err)
	k.Pairing, err = w.Keeper.StartPairing(ctx, directory.Operator(), "Cy")
	w.Must(err)
	grants, err := w.View().Grants(ctx)
	w.Must(err)
	k.Grant, k.Now = grants[0].ID, w.Clock.Now()
	w.Must(w.Store.Close())
	return k
}

// fillEnded leaves a request with each status and each outcome.
func fillEnded(w *gatetest.World) {
	ctx, call := w.TB.Context(), gatetest.Shell("ls")
	call.Summary, call.Project, call.Session = "A look\x00 around 👀", "shop", "s1"
	for _, outcome := range []api.Outcome{api.OutcomeSucceeded, api.OutcomeFailed, api.OutcomeUnknown, api.OutcomeRunning} {
		r := w.Decide(w.Ana, w.Submit(w.Agent, call).ID, api.ApproveOnce)
		_, err := w.Gate.Claim(ctx, w.Agent.Token, r.ID, call.Args, "", 0)
		if err == nil && outcome != api.OutcomeRunning {
			_, err = w.Gate.Report(ctx, w.Agent.Token, r.ID, api.Report{Outcome: outcome, Result: "two\tfiles"})
		}
		w.Must(err)
	}
	w.Decide(w.Ana, w.Submit(w.Agent, call).ID, api.ApproveOnce) // never claimed
	w.Submit(w.Agent, call)                                      // its caller goes
	w.Submit(w.Agent, gatetest.Shell("rm -rf data"))
	w.Submit(w.Host, api.Submission{Tool: "refund", Args: []byte(`{}`), Initiator: "telegram:999", Chat: "telegram:-4002:9"})
	_, err := w.Gate.Cancel(ctx, w.Agent.Token, w.Submit(w.Agent, call).ID)
	w.Must(err)
	w.Advance(time.Minute)
	call.Session = "runaway"
	_, err = w.Gate.Decide(ctx, gate.Ballot{RequestID: w.Submit(w.Agent, call).ID, Decision: api.Deny, Comment: "Enough.", Stop: true, Who: w.Ana.Who()})
	w.Must(err)
}

// fillConversation leaves what passes between an agent and a person beside yes and no: a question that
// is answered and one that is not, an edited call, a notice, a live session and a summary that is owed.
func fillConversation(w *gatetest.World) {
	ctx, mine := w.TB.Context(), w.Token(approval.Token{Agent: "mine", Owner: "Ana"}).Token
	byAna := func(id string) gate.Attempt { return gate.Attempt{RequestID: id, Who: w.Ana.Who()} }
	question := api.Question{Question: "Which parts?", Choices: []string{"api", "the café's"}, Multiple: true, Other: true}
	check.Must(w.Gate.Ask(ctx, mine, question, ""))
	answered := check.Must(w.Gate.Ask(ctx, mine, question, ""))
	check.Must(w.Gate.Answer(ctx, byAna(answered.ID), []string{"api", "and the docs"}))

	refund := w.Submit(w.Agent, api.Submission{Tool: "refund", Args: []byte(`{"amount":900}`), Editable: true})
	check.Must(w.Gate.Edit(ctx, byAna(refund.ID), api.Edit{Edit: []byte(`{"amount":90.10}`)}))

	check.Must(w.Gate.Notify(ctx, mine, api.Notice{Text: "The import is done."}, "notice-1"))
	start := api.HookEvent{Stage: api.HookTurnStart, Call: api.Submission{Session: "s2"}, Origin: api.Origin{Program: "claude", Branch: "main"}}
	check.Must(w.Gate.AnswerHook(ctx, mine, start, ""))
	w.Must(w.Store.Write(ctx, func(tx *store.Tx) error { return tx.OweSummary(conversation().Chat, tx.Now) }))
}

func conversation() store.Conversation {
	return store.Conversation{Chat: telegram.Place(gatetest.AnaID, 0), Speaker: telegram.Account(gatetest.AnaID)}
}

func fillChat(tx *store.Tx) error {
	session, err := tx.AddChatSession(conversation(), "1b4e28ba-2fa1-41d2-883f-0016d3cca427")
	session.State, session.Title = store.SessionEstablished, "What is blocked?"
	return errors.Join(err, tx.SaveChatSession(session), tx.AddUpdate(bot, 12, `{"update_id":12}`), tx.AddChatTurn(store.ChatTurn{
		ID: "turn", Position: 11, Conversation: conversation(), SessionID: session.ID, MessageID: "5", State: store.TurnQueued, Message: "And now?",
	}))
}

func requireEveryTable(t *testing.T, location string) {
	db := storetest.Connect(t, location)
	query := `SELECT name FROM sqlite_master WHERE type = 'table'`
	if store.IsPostgres(location) {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	tables, err := db.Query(query)
	check.NoError(t, err)
	for tables.Next() {
		var name string
		var rows int
		check.NoError(t, tables.Scan(&name))
		check.NoError(t, db.QueryRow(`SELECT count(*) FROM `+name).Scan(&rows))
		if rows == 0 {
			t.Fatalf("fill leaves the table %s empty", name)
		}
	}
	check.NoError(t, tables.Err())
}
