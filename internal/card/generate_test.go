package card_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/test/check"
)

const seeds = 400

// secretKey is the one generated key that marks its value as a secret.
const secretKey = "password"

var pieces = rapid.OneOf(rapid.StringN(1, 3, -1), rapid.SampledFrom([]string{
	"a", "rm -rf data", " ", "\n", "\r\n", "\t", `"`, `\`, `\n`, ": ", "; ", "5", "😀", "👩‍💻", "❤️", "日本",
	"\x00", "\x1b[2J", "\u0085", "\u202e", "\u2028", "\u200e\u200f", "\u200d", "\u030a", "\U000e0041", "⟨TAB⟩",
	" https://example.com/x ", " example.com ", " @ana_x ", " /pause ", " #tag ", " $USD ", " 4111 1111 1111 1111 ",
	"\nArguments:\n", "\n  │ ", "\n✅ approved by Ana\n", " TOKEN=q8Zr2LmX9vB4nK7w ", " Bearer q8Zr2LmX9vB4nK7wT3 ", redact.Mask,
	" PASSWORD=Xk9$mQ2v ", " postgres://app:Xk9#mQ2v@db ",
}))

// anyText is mostly short, and sometimes as long as the limit allows.
func anyText(limit int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "pieces"), "")
		if rapid.IntRange(0, 9).Draw(t, "long") == 5 {
			text = strings.Repeat(text, limit)
		}
		runes := []rune(text)
		return string(runes[:min(len(runes), limit)])
	})
}

func anyValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		anyText(300).AsAny(), rapid.SampledFrom([]any{nil, true, json.Number("5"), json.Number("-1.10e400"), "5"}),
	}
	if depth > 0 {
		kinds = append(kinds, anyObject(depth-1).AsAny(), rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func anyObject(depth int) *rapid.Generator[map[string]any] {
	keys := rapid.OneOf(rapid.SampledFrom([]string{"a", "b", "0", "a.b", "a[0]", "command", "description", "url", "path", secretKey}), anyText(90))
	return rapid.MapOfN(keys, anyValue(depth), 0, 4)
}

var anyName = rapid.SampledFrom([]string{
	"Ana", "ana.dev", "Zoë", "4111111111111111", "4111-1111-1111-1111", "a\u3164", "1.2.3.4",
	strings.Repeat("n", 62), strings.Repeat("n.io", 15), strings.Repeat("𝐧", 62),
})

// sample is a pending request, its real arguments, and what later states add to it.
type sample struct {
	args            map[string]any
	request         *approval.Request
	dir             *approval.Directory
	actor           approval.Actor
	comment, result string
}

var anySample = rapid.Custom(func(t *rapid.T) sample {
	masked := func(limit int) string {
		text, _ := redact.Text(anyText(limit).Draw(t, "text"))
		return text
	}
	label := anyText(approval.MaxLabel)
	s := sample{
		args: anyObject(3).Draw(t, "args"), request: request(""), dir: &approval.Directory{},
		comment: masked(approval.MaxComment), result: masked(approval.MaxResult),
	}
	if rapid.Bool().Draw(t, "shell") {
		s.args["command"] = anyText(5000).Draw(t, "command")
	}
	for i := range rapid.IntRange(1, 8).Draw(t, "people") {
		s.dir.People = append(s.dir.People, approval.Person{Name: anyName.Draw(t, "name") + strings.Repeat("x", i%3)})
	}
	first := s.dir.People[0].Name
	s.actor = approval.Actor{Person: first, Label: label.Draw(t, "label"), Surface: anyName.Draw(t, "surface")}

	r := s.request
	r.ID, r.Scope.Kind = strings.Repeat("r", 56), approval.ScopeCommand
	r.Agent, r.Initiator = anyName.Draw(t, "agent"), rapid.SampledFrom([]string{"", first, "telegram:999"}).Draw(t, "initiator")
	r.Tool, r.Project, r.Session = "t"+label.Draw(t, "tool"), label.Draw(t, "project"), label.Draw(t, "session")
	r.Cwd, r.Summary = anyText(approval.MaxCwd).Draw(t, "cwd"), masked(approval.MaxSummary)
	for range rapid.IntRange(0, 5).Draw(t, "rules") {
		r.Requirements = append(r.Requirements, approval.Requirement{
			Rule: label.Draw(t, "rule"), Approvers: []string{approval.Anyone}, Quorum: rapid.IntRange(0, 12).Draw(t, "quorum"),
			Unsure: rapid.Bool().Draw(t, "unsure"),
		})
	}
	r.Kind = rapid.SampledFrom([]api.Kind{api.KindParked, api.KindStaged}).Draw(t, "kind")
	r.Notes = rapid.SliceOfN(label, 0, 2).Draw(t, "notes")
	if r.Staged() {
		r.Facts = []api.Fact{{Label: "Task title", Value: masked(300)}, {Label: label.Draw(t, "fact"), Value: "ready"}}
	}
	if !r.Staged() && rapid.Bool().Draw(t, "hook") {
		s.drawHook(t)
	}
	r.Detached = !r.Staged() && rapid.Bool().Draw(t, "detached")
	if rapid.Bool().Draw(t, "escalates") {
		s.escalate()
	}
	return s
})

// escalate gives the sample one rule that has escalated, and one that is going to.
func (s sample) escalate() {
	r := s.request
	for _, after := range []time.Duration{time.Second, time.Minute} {
		r.Requirements = append(r.Requirements, approval.Requirement{
			Rule: after.String(), Approvers: []string{s.actor.Person}, Quorum: 12,
			EscalateAfter: api.Duration(after), EscalateTo: []string{approval.Anyone},
		})
	}
	r.PlanEscalations(now.Add(-time.Second))
	r.Escalate(now, s.dir)
}

// drawHook makes the sample a call that a hook has described.
func (s sample) drawHook(t *rapid.T) {
	label, r := anyText(approval.MaxLabel), s.request
	r.Origin = api.Origin{
		Program: rapid.OneOf(rapid.Just("claude"), anyText(approval.MaxName)).Draw(t, "program"), Branch: label.Draw(t, "branch"),
		Subagent: label.Draw(t, "subagent"), SubagentID: label.Draw(t, "subagent's id"),
	}
	r.Hook.Sandbox = api.Sandbox{Ready: rapid.Bool().Draw(t, "ready"), Leave: rapid.Bool().Draw(t, "leave")}
	paths := rapid.SliceOfN(label, 0, 2)
	for range rapid.IntRange(0, 2).Draw(t, "files") {
		r.Hook.Disk.Files = append(r.Hook.Disk.Files, api.DiskFile{
			Path: label.Draw(t, "path"), Leads: paths.Draw(t, "leads"), Secrets: paths.Draw(t, "secrets"),
			Glob: rapid.Bool().Draw(t, "glob"), Unseen: rapid.Bool().Draw(t, "unseen"),
		})
	}
	if s.args["command"] != nil && rapid.Bool().Draw(t, "bash") {
		r.Tool = "Bash"
		s.args["description"], s.args["justification"] = label.Draw(t, "description"), label.Draw(t, "justification")
	}
}

func (s sample) mask(t *testing.T) {
	t.Helper()
	data, err := json.Marshal(s.args)
	check.NoError(t, err)
	if s.request.Args, s.request.Masked, err = redact.JSON(data); err != nil {
		t.Fatal(err)
	}
}

// forSamples checks the same generated requests on every run.
func forSamples(t *testing.T, test func(sample)) {
	t.Helper()
	for seed := range seeds {
		s := anySample.Example(seed)
		s.mask(t)
		if test(s); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

// states returns the request as it is made, and in every state that can follow.
func (s sample) states() []*approval.Request {
	voted := s.request.Clone()
	voted.TapAgain = true
	for _, p := range s.dir.People {
		voted.Votes = append(voted.Votes, api.Vote{Person: p.Name, At: now})
	}
	all := []*approval.Request{s.request, voted}
	next := func() *approval.Request {
		all = append(all, voted.Clone())
		return all[len(all)-1]
	}
	next().ApproveByGrants([]approval.Grant{{ID: "g", Person: s.actor.Person}}, now)
	for status, reason := range map[api.Status]api.Reason{
		api.StatusExpired: api.ReasonTimeout, api.StatusCancelled: api.ReasonTokenRevoked,
		api.StatusUndeliverable: api.ReasonChatNotAllowed, api.StatusDenied: api.ReasonPaused,
	} {
		next().End(status, reason, fmt.Sprint("Run `assent pair`: ", s.result), now)
	}
	for reason, by := range map[api.Reason]approval.Actor{
		api.ReasonRule: {Surface: approval.SurfaceRule}, api.ReasonRepeat: s.actor, api.ReasonSessionStopped: s.actor,
	} {
		next().Conclude(api.Deny, reason, by, now)
	}
	denied := next()
	denied.Conclude(api.Deny, api.ReasonPerson, s.actor, now)
	denied.Comment = s.comment
	for _, outcome := range []api.Outcome{"", api.OutcomeRunning, api.OutcomeSucceeded, api.OutcomeFailed, api.OutcomeUnknown, api.OutcomeNotRun} {
		r := next()
		r.Conclude(api.ApproveAlways, api.ReasonNotClaimed, s.actor, now)
		r.Comment = s.comment
		r.Finish(outcome, s.result)
	}
	return all
}
