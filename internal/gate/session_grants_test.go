package gate_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// claudeCall is a call that Claude makes in session s1.
func claudeCall(tool, args string) api.HookEvent {
	return api.HookEvent{
		Stage: api.HookCall, Root: "/srv/shop", Origin: api.Origin{Program: "claude"},
		Call: api.Submission{Tool: tool, Args: []byte(args), Cwd: "/srv/shop", Session: "s1"},
	}
}

func claudeRuns(command string) api.HookEvent { return claudeCall("Bash", string(shell(command).Args)) }

func ask(w *world, event api.HookEvent) *approval.Request {
	_, r := hook(w, w.Agent, event)
	return r
}

func offer(w *world, id string) string { return w.Wire(w.Request(id)).ForSession }

func liveGrants(w *world) []approval.Grant {
	grants, err := w.View().Grants(w.TB.Context())
	w.Must(err)
	return grants
}

// forSession presses "For this session" on a command of Claude's.
func forSession(w *world, person gatetest.Credential, command string) approval.Grant {
	w.TB.Helper()
	r := w.Decide(person, ask(w, claudeRuns(command)).ID, api.ApproveSession)
	for _, grant := range liveGrants(w) {
		if grant.RequestID == r.ID {
			return grant
		}
	}
	w.TB.Fatal("the press gave no grant")
	return approval.Grant{}
}

func revoke(w *world, grant approval.Grant) {
	_, err := w.Keeper.RevokeGrant(w.TB.Context(), w.Ben.Who(), grant.ID)
	w.Must(err)
}

func onSQLite(t *testing.T) *world { return gatetest.New(t, storetest.SQLite(t), queued) }

func TestASessionGrantCoversOneKindForOneAsker(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, policy.Rule{Name: "race", Command: []string{"go test *-race*"}, Effect: policy.Ask})
		grant := forSession(w, w.Ana, "go test ./cart")
		check.DeepEqual(t, []string{grant.Name, grant.Program, grant.Session}, []string{"go test, with any arguments", "claude", "s1"})
		w.Restart()
		runs := func(command string) func(*api.HookEvent) {
			return func(e *api.HookEvent) { e.Call.Args = shell(command).Args }
		}
		for name, c := range map[string]struct {
			change  func(*api.HookEvent)
			covered bool
		}{
			"other arguments":    {func(*api.HookEvent) {}, true},
			"twice":              {runs("go test ./a && go test ./b"), true},
			"another subcommand": {runs("go run ./a"), false},
			"with another part":  {runs("go test ./a && make"), false},
			"inside another":     {runs("go test $(make)"), false},
			"a new rule":         {runs("go test -race ./a"), false},
			"another session":    {func(e *api.HookEvent) { e.Call.Session = "s2" }, false},
			"no session":         {func(e *api.HookEvent) { e.Call.Session = "" }, false},
			"another program":    {func(e *api.HookEvent) { e.Origin.Program = "codex" }, false},
			"another project":    {func(e *api.HookEvent) { e.Call.Project = "bank" }, false},
			"a server's shell":   {func(e *api.HookEvent) { e.Call.Tool = "mcp__ssh__run" }, false},
			"Cursor's server":    {func(e *api.HookEvent) { e.Call.Tool = "MCP:run" }, false},
			"another root":       {func(e *api.HookEvent) { e.Root, e.Call.Cwd = "/tmp/x", "/tmp/x" }, false},
			"another setting":    {func(e *api.HookEvent) { e.Call.Args = []byte(`{"command":"go test","host":"prod"}`) }, false},
			"in the background":  {func(e *api.HookEvent) { e.Call.Args = []byte(`{"command":"go test","run_in_background":true}`) }, true},
			"out of the sandbox": {func(e *api.HookEvent) { e.Sandbox.Leave = true }, false},
			"out of its own":     {func(e *api.HookEvent) { e.Call.Args = []byte(`{"command":"go test","dangerouslyDisableSandbox":true}`) }, false},
		} {
			event := claudeRuns("go test -run X ./...")
			c.change(&event)
			if r := ask(w, event); (r.Reason == api.ReasonGrant) != c.covered || r.Pending() == c.covered {
				t.Errorf("%s: %s", name, state(w, r.ID))
			}
		}
		got, _ := hook(w, w.Token(approval.Token{Agent: "bot"}), claudeRuns("go test ./cart"))
		check.DeepEqual(t, got, "pending")
	})
}

func TestSeveralSessionGrantsCoverACallTogether(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		both := ask(w, claudeRuns("go vet ./... && go test ./..."))
		check.DeepEqual(t, offer(w, both.ID), "")
		check.DeepEqual(t, decide(w, w.Ana.Who(), both.ID, api.ApproveSession), api.CodeNotOffered)

		vet := forSession(w, w.Ana, "go vet ./a")
		check.DeepEqual(t, []string{state(w, both.ID), offer(w, both.ID)}, []string{"pending", "go test, with any arguments"})
		test := forSession(w, w.Ben, "go test ./a")
		check.DeepEqual(t, w.Events(both.ID), []string{"requested", "decision_refused", "grant_offered", "approved"})
		w.Restart()
		check.DeepEqual(t, w.Request(both.ID).RestsOn(), []approval.GrantRef{{ID: vet.ID, Person: "Ana"}, {ID: test.ID, Person: "Ben"}})
		check.Contains(t, w.Wire(w.Request(both.ID)).Message, "Approved by standing grants from Ana and Ben.")

		revoke(w, test)
		check.DeepEqual(t, claim(w, w.Agent, both, ""), api.CodeNotApproved)
		check.DeepEqual(t, state(w, both.ID), "approved not_run grant_revoked")
	})
}

func TestAPressGrantsWhatItsCardShowed(t *testing.T) {
	w := onSQLite(t)
	vet := forSession(w, w.Ana, "go vet ./a")
	both := ask(w, claudeRuns("go vet ./... && go test ./..."))
	revoke(w, vet)
	check.DeepEqual(t, offer(w, both.ID), "go test, with any arguments")
	w.Decide(w.Ana, both.ID, api.ApproveSession)
	check.DeepEqual(t, claim(w, w.Agent, both, ""), "")
	check.DeepEqual(t, ask(w, claudeRuns("go test ./b")).Reason, api.ReasonGrant)
	check.DeepEqual(t, ask(w, claudeRuns("go vet ./b")).Status, api.StatusPending)
}

func TestWhenForThisSessionIsNotOnOffer(t *testing.T) {
	w := onSQLite(t)
	w.SetRules(policy.Options{},
		policy.Rule{Name: "push", Command: []string{"git push *"}, Effect: policy.Ask, Always: new(false)},
		policy.Rule{Name: "deploy", Command: []string{"deploy *"}, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 2},
	)
	noSession := claudeRuns("go test")
	noSession.Call.Session = ""
	network := claudeCall("Bash", `{"command":"go test","network_access":"a.test"}`)
	network.Stage, network.Network = api.HookPrompt, true
	for name, event := range map[string]api.HookEvent{
		"always = false": claudeRuns("git push origin"), "a quorum": claudeRuns("deploy web"), "no session": noSession, "a network prompt": network,
		"a plan":            claudeCall("ExitPlanMode", `{"plan":"Rename the cart"}`),
		"SQL":               claudeCall("mcp__db__query", `{"query":"select 1"}`),
		"SQL beside a file": claudeCall("mcp__db__read", `{"path":"data/a.db","sql":"select 1"}`),
		"too long to show":  claudeRuns(strings.Repeat("x", 400)),
	} {
		r := ask(w, event)
		if refusal := decide(w, w.Ana.Who(), r.ID, api.ApproveSession); offer(w, r.ID) != "" || refusal != api.CodeNotOffered {
			t.Errorf("%s: offers %q, and a press gets %q", name, offer(w, r.ID), refusal)
		}
	}
	check.DeepEqual(t, len(liveGrants(w)), 0)
}

func TestASessionGrantNeedsAGiverWhoMayApproveAlone(t *testing.T) {
	w := onSQLite(t)
	forSession(w, w.Ben, "go vet ./a")
	w.SetRules(policy.Options{}, policy.Rule{Name: "tests", Command: []string{"go test *"}, Effect: policy.Ask, Approvers: []string{"Ana"}})
	forSession(w, w.Ana, "go test ./a")
	both := ask(w, claudeRuns("go vet ./a && go test ./a"))
	check.DeepEqual(t, []string{state(w, both.ID), offer(w, both.ID)}, []string{"pending", "go vet, with any arguments"})
	check.DeepEqual(t, decide(w, w.Ben.Who(), both.ID, api.ApproveSession), api.CodeNotOffered)
}

func sessionEnd(program, session string) api.HookEvent {
	return api.HookEvent{Stage: api.HookEnd, Origin: api.Origin{Program: program}, Call: api.Submission{Session: session}}
}

func TestASessionGrantOutlivesTheEndOfOtherSessions(t *testing.T) {
	w := onSQLite(t)
	forSession(w, w.Ana, "go test ./a")
	hook(w, w.Agent, sessionEnd("claude", "s2"))
	hook(w, w.Agent, sessionEnd("codex", "s1"))
	hook(w, w.Token(approval.Token{Agent: "bot"}), sessionEnd("claude", "s1"))
	check.DeepEqual(t, code(w.Gate.AnswerHook(t.Context(), w.Agent.Token, sessionEnd("claude", ""), "")), api.CodeInvalid)
	check.DeepEqual(t, len(liveGrants(w)), 1)
}

func TestAnEndedSessionIsOfferedNoGrant(t *testing.T) {
	w := onSQLite(t)
	left := ask(w, claudeRuns("go test ./a"))
	hook(w, w.Agent, sessionEnd("codex", "s1"))
	check.DeepEqual(t, offer(w, left.ID), "go test, with any arguments")
	hook(w, w.Agent, sessionEnd("claude", "s1"))
	check.DeepEqual(t, decide(w, w.Ana.Who(), left.ID, api.ApproveSession), api.CodeNotOffered)
}

func TestAnOfferSaysThatAServersToolTakesAnyOtherArguments(t *testing.T) {
	w := onSQLite(t)
	for want, event := range map[string]api.HookEvent{
		"fetching from a.test": claudeCall("WebFetch", `{"url":"https://a.test/x"}`),
		"mcp__http__request on a.test, with any other arguments":             claudeCall("mcp__http__request", `{"url":"https://a.test/x","method":"GET"}`),
		"mcp__git__put writing files in /srv/shop, with any other arguments": claudeCall("mcp__git__put", `{"path":"a.md","repo":"docs"}`),
	} {
		check.DeepEqual(t, offer(w, ask(w, event).ID), want)
	}
}

func TestASessionGrantEnds(t *testing.T) {
	for name, end := range map[string]func(*world){
		"in time":          func(w *world) { w.Advance(approval.SessionGrantLife) },
		"with its session": func(w *world) { hook(w, w.Agent, sessionEnd("claude", "s1")) },
		"with a stop, for good": func(w *world) {
			_, err := w.Gate.Decide(w.TB.Context(), gate.Ballot{RequestID: ask(w, claudeRuns("make")).ID, Decision: api.Deny, Stop: true, Who: w.Ben.Who()})
			w.Must(err)
			w.Must(w.Keeper.ResumeSession(w.TB.Context(), w.Ben.Who(), "", "s1"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := onSQLite(t)
			forSession(w, w.Ana, "go test ./a")
			end(w)
			check.DeepEqual(t, len(liveGrants(w)), 0)
			check.DeepEqual(t, ask(w, claudeRuns("go test ./a")).Status, api.StatusPending)
		})
	}
}

func TestNewRulesAreHeldAgainstSessionGrantsBeforeAStart(t *testing.T) {
	allowMake := policy.Rule{Name: "make", Command: []string{"make"}, Effect: policy.Allow}
	for name, c := range map[string]struct {
		options policy.Options
		rules   []policy.Rule
		want    string
	}{
		"the same":                {policy.Options{}, []policy.Rule{allowMake}, "approved running grant"},
		"a new rule for the kind": {policy.Options{}, []policy.Rule{allowMake, {Name: "t", Command: []string{"go test *"}, Effect: policy.Ask}}, "approved not_run rules_changed"},
		"the rest now asks":       {policy.Options{}, nil, "approved not_run rules_changed"},
		"the rest is confined":    {policy.Options{HookEffect: policy.Sandbox}, nil, "approved not_run rules_changed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := onSQLite(t)
			w.SetRules(policy.Options{}, allowMake)
			event := claudeRuns("make && go test ./a")
			event.Sandbox.Ready = true
			waiting := ask(w, event)
			forSession(w, w.Ana, "go test ./b")
			w.SetRules(c.options, c.rules...)
			claim(w, w.Agent, waiting, "")
			check.DeepEqual(t, state(w, waiting.ID), c.want)
		})
	}
}
