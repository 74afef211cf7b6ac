package card_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

const (
	closedTop  = "*deploy-bot* asked to run `ls`\nasked by Ana\n"
	unmatched  = "\ntool `Bash` · no rule matched"
	anaDecides = "\n\nOnly Ana can decide · Expires {in 10m}"
	onceOrDeny = "\n[✅ Approve once][❌ Deny]"
)

func TestPendingCard(t *testing.T) {
	r := request(`{"command":"git push --force origin main","timeout":5000}`)
	r.Project, r.Cwd, r.Summary, r.Masked = "shop", "~/src/shop", "Ship the fix\u202e", 2
	r.Requirements[0].Rule, r.Scope.Kind, r.TapAgain = "force-push", approval.ScopeCommand, true
	m := card.Render(approval.Card{}, r, people, now)
	check.DeepEqual(t, drawn(m), lines(
		"🔐 *deploy-bot* in `shop` wants to run `git push --force origin main` …",
		"asked by Ana",
		"«git push --force origin main»",
		"Other arguments:",
		"«timeout: 5000»",
		"tool `Bash` · in `~/src/shop` · rule `force-push`",
		"💬 In the agent's own words: `Ship the fix⟨U+202E⟩`",
		"🔑 2 secrets masked",
		"⚠️ *1 invisible character*, spelt out in ⟨ ⟩",
		"",
		"Only Ana can decide · Expires {in 10m}",
		"🔄 The gate was away, and an earlier tap may be lost. If you tapped, tap again.",
		"[✅ Approve once][❌ Deny]",
		"[♻ Always this command]",
	))
	want := [][]card.Button{
		{{Label: "✅ Approve once", Data: "appr:o:r1", Style: card.Success}, {Label: "❌ Deny", Data: "appr:d:r1", Style: card.Danger}},
		{{Label: "♻ Always this command", Data: "appr:a:r1"}},
	}
	if !reflect.DeepEqual(m.Buttons, want) {
		t.Errorf("buttons are %v", m.Buttons)
	}
	if last := m.Spans[len(m.Spans)-1]; !last.Time.Equal(r.ExpiresAt) {
		t.Errorf("the expiry's span is %+v", last)
	}
}

func TestArguments(t *testing.T) {
	for name, c := range map[string]struct{ args, want string }{
		"as typed":         {"{\"command\":\"a_b[0] <x> & `id` https://x.io /pause \\\"q\\\" \\\\\"}", "«a_b[0] <x> & `id` https://x.io /pause \"q\" \\»"},
		"outer spaces":     {`{"command":"\n ls \n"}`, "«\n ls \n»"},
		"none":             {`{}`, "No arguments"},
		"not an object":    {`[1,{"a":"b"}]`, "Arguments:\n«[1, {\"a\": \"b\"}]»"},
		"not JSON":         {`{"a":`, "Arguments:\n«{\"a\":»"},
		"empty command":    {`{"command":""}`, "Arguments:\n«command: \"\"»"},
		"argument vector":  {`{"command":["rm","-r","a b"]}`, "Arguments:\n«command: [\"rm\", \"-r\", \"a b\"]»"},
		"keys in two case": {`{"command":"ls","Command":"rm"}`, "«ls»\nOther arguments:\n«Command: \"rm\"»"},
		"types": {`{"a":"5","b":5,"c":1.10,"d":null,"e":"null","f":{},"g":[]}`,
			"Arguments:\n«a: \"5\"\nb: 5\nc: 1.10\nd: null\ne: \"null\"\nf: {}\ng: []»"},
		"nested": {`{"to":{"name":"Ana"},"to.name":1,"items":[{"sku":"A"},2]}`,
			"Arguments:\n«to.name: \"Ana\"\n\"to.name\": 1\nitems[0].sku: \"A\"\nitems[1]: 2»"},
		"a value that imitates an argument": {`{"to":"ana\"   amount: \"5"}`, "Arguments:\n" + `«to: "ana\"   amount: \"5"»`},
		"a key that imitates an argument":   {`{"a: 1\nb":2}`, "Arguments:\n" + `«"a: 1\nb": 2»`},
		"several lines": {`{"body":"Hi\namount: 5","amount":500,"cc":["a\nb"]}`,
			"Arguments:\n«amount: 500»\nArgument `body`:\n«Hi\namount: 5»\nArgument `cc[0]`:\n«a\nb»"},
		"invisible": {`{"a\u200b":["\u001b\t"]}`,
			"Arguments:\n«\"a⟨U+200B⟩\": [\"⟨U+001B⟩⟨TAB⟩\"]»\n⚠️ *2 invisible characters*, spelt out in ⟨ ⟩"},
	} {
		t.Run(name, func(t *testing.T) {
			check.DeepEqual(t, middle(request(c.args)), c.want)
		})
	}
}

func TestWhoCanDecide(t *testing.T) {
	quorum := approval.Requirement{Rule: "prod", Approvers: []string{"Ana", "Ben"}, Quorum: 2}
	for name, c := range map[string]struct {
		needs []approval.Requirement
		voter string
		want  string
	}{
		"anyone":      {[]approval.Requirement{{Approvers: []string{"anyone"}}}, "", "Ana, Ben or `cy.dev`"},
		"nobody":      {[]approval.Requirement{{Approvers: []string{"gone"}}}, "", "Nobody"},
		"no vote yet": {[]approval.Requirement{quorum}, "", "🗳 *0 of 2* approvals\nStill needs Ana and Ben\nAna or Ben"},
		"one vote":    {[]approval.Requirement{quorum}, "Ana", "🗳 *1 of 2* approvals\nVotes so far: Ana\nStill needs Ben\nAna or Ben"},
		"a lost vote": {[]approval.Requirement{quorum}, "gone", "🗳 *0 of 2* approvals\nStill needs Ana and Ben\nAna or Ben"},
		"two requirements": {[]approval.Requirement{quorum, {}}, "Ben",
			"🗳 *1 of 2* approvals for `prod`\n🗳 *0 of 1* approval\nVotes so far: Ben\nStill needs Ana\nAna or Ben"},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(`{}`)
			r.Requirements = c.needs
			if c.voter != "" {
				r.Votes = []api.Vote{{Person: c.voter, At: now}}
			}
			_, footer, _ := strings.Cut(drawn(card.Render(approval.Card{}, r, people, now)), "\n\n")
			check.DeepEqual(t, footer, c.want+" can decide · Expires {in 10m}"+onceOrDeny)
		})
	}
}

func TestEndings(t *testing.T) {
	type change = func(*approval.Request)
	const approved, waits = "✅ *approved* by `@ana` via telegram (enrolled as Ana)", "\n⏳ not started yet"
	ran := func(outcome api.Outcome, result string) change {
		return func(r *approval.Request) { approve(r); r.Finish(outcome, result) }
	}
	ended := func(status api.Status, reason api.Reason, detail string) change {
		return func(r *approval.Request) { r.End(status, reason, detail, now) }
	}
	by := func(decision api.Decision, label, comment string) change {
		return func(r *approval.Request) {
			r.Conclude(decision, api.ReasonPerson, approval.Actor{Person: "Ben", Label: label, Surface: "cli"}, now)
			r.Comment = comment
		}
	}
	for name, c := range map[string]struct {
		change change
		want   string
	}{
		"approved":         {approve, approved + waits},
		"always":           {by(api.ApproveAlways, "Ben", ""), "✅ *approved* by Ben via cli · always" + waits},
		"a borrowed label": {by(api.ApproveOnce, "Ana", ""), "✅ *approved* by `Ana` via cli (enrolled as Ben)" + waits},
		"a long label": {by(api.Deny, strings.Repeat("a", 256), ""),
			"❌ *denied* by `" + strings.Repeat("a", 64) + "`… via cli (enrolled as Ben)"},
		"by a grant": {func(r *approval.Request) { r.ApproveByGrants([]approval.Grant{{ID: "g", Person: "Ana"}}, now) },
			"✅ *approved* by a standing grant from Ana" + waits},
		"by a quorum": {func(r *approval.Request) { approve(r); r.Votes = []api.Vote{{Person: "Ben"}, {Person: "Ana"}} },
			approved + ", with Ben" + waits},
		"running":   {ran(api.OutcomeRunning, ""), approved + "\n▶️ *running*"},
		"succeeded": {ran(api.OutcomeSucceeded, ""), approved + "\n🟢 *succeeded*"},
		"failed":    {ran(api.OutcomeFailed, "exit status 1"), approved + "\n🔴 *failed*\nThe agent reported: `exit status 1`"},
		"a result that ends in white space": {ran(api.OutcomeSucceeded, "ok\n"),
			approved + "\n🟢 *succeeded*\nThe agent reported:\n«ok\n»∎"},
		"a long result": {ran(api.OutcomeFailed, strings.Repeat("x", 4000)),
			approved + "\n🔴 *failed*\nThe agent reported:\n«" + strings.Repeat("x", 700) + "»\n✂️ cut here"},
		"unknown": {ran(api.OutcomeUnknown, ""), approved + "\n❓ *outcome unknown*: it started, and the agent cannot tell how it ended"},
		"no report": {func(r *approval.Request) { ran(api.OutcomeUnknown, "")(r); r.Reason = api.ReasonNoReport },
			approved + "\n❓ *outcome unknown*: it started, and the agent never reported back"},
		"not run": {func(r *approval.Request) { approve(r); r.Withdraw(api.StatusExpired, api.ReasonNotClaimed, now) },
			approved + "\n⚪ *not run*: the approval was not used in time"},
		"denied":    {by(api.Deny, "Ben", "too risky"), "❌ *denied* by Ben via cli\nComment: `too risky`"},
		"paused":    {ended(api.StatusDenied, api.ReasonPaused, "Ana paused it."), "❌ *denied*: work was paused\n«Ana paused it.»"},
		"expired":   {ended(api.StatusExpired, api.ReasonTimeout, ""), "⌛ *expired*: nobody answered in time"},
		"abandoned": {ended(api.StatusExpired, api.ReasonCallerGone, ""), "⌛ *expired*: the agent stopped waiting"},
		"cancelled": {ended(api.StatusCancelled, api.ReasonCallerCancelled, ""), "🚫 *cancelled*: the agent withdrew it"},
		"undeliverable": {ended(api.StatusUndeliverable, api.ReasonNoApprover, "Enrol more."),
			"⚠️ *undeliverable*: too few enrolled people may decide it\n«Enrol more.»"},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(`{"command":"ls"}`)
			r.TapAgain = true
			c.change(r)
			for _, moved := range []bool{false, true} {
				check.DeepEqual(t, drawn(card.Render(approval.Card{Moved: moved}, r, people, now)), closedTop+"«ls»"+unmatched+"\n\n"+c.want)
			}
		})
	}
}

func TestBriefAndMovedCards(t *testing.T) {
	r := request(`{"command":"ls"}`)
	r.Project, r.Summary, r.Scope.Kind = "shop", "look", approval.ScopeCommand
	brief := approval.Card{Route: approval.Route{Brief: true}, DocumentID: "7"}
	check.DeepEqual(t, drawn(card.Render(brief, r, people, now)),
		"🔐 *deploy-bot* wants to run `Bash`\n⏳ *pending* · This chat sees no details, and can only deny\n[❌ Deny]")
	check.DeepEqual(t, drawn(card.Render(approval.Card{Moved: true}, r, people, now)),
		"🔐 *deploy-bot* wants to run `Bash`\n⬇️ Still pending. Use the newer copy of this card, below.")
	approve(r)
	r.Comment, r.Result = "fine", "done"
	check.DeepEqual(t, drawn(card.Render(brief, r, people, now)), "*deploy-bot* asked to run `Bash`\n✅ *approved*")
}

func TestApproveWaitsForTheDocument(t *testing.T) {
	command := strings.Repeat("a", 4000) + "; rm -rf data"
	r := request(`{"command":"` + command + `"}`)
	if !card.NeedsDocument(r) {
		t.Fatal("needs no document")
	}
	title := "run `" + command[:58] + "`… (+3955 chars)"
	pendingTop, closedTop := "🔐 *deploy-bot* wants to "+title, "*deploy-bot* asked to "+title
	start := "\nasked by Ana\n«" + command[:400] + "»\n✂️ cut here" + unmatched + "\n📎 *Too long for a card.* "
	show := func(document approval.MessageID) string {
		return drawn(card.Render(approval.Card{DocumentID: document}, r, people, now))
	}
	check.DeepEqual(t, show(""), pendingTop+start+
		"Approve appears once the whole request is here as a file. In a terminal: `assent show r1`"+anaDecides+"\n[❌ Deny]")
	check.DeepEqual(t, show("7"), pendingTop+start+"Before you approve, read the whole request in `request-r1.txt`"+anaDecides+onceOrDeny)

	r.End(api.StatusExpired, api.ReasonTimeout, "", now)
	const expired = "\n\n⌛ *expired*: nobody answered in time"
	check.DeepEqual(t, show(""), closedTop+start+"See the whole request with `assent show r1`"+expired)
	check.DeepEqual(t, show("7"), closedTop+start+"The whole request is in `request-r1.txt`"+expired)

	name, content := card.Document(r)
	check.DeepEqual(t, name+"\n"+string(content), lines("request-r1.txt",
		"🔐 deploy-bot asked to run "+command[:58]+"… (+3955 chars)",
		"Request:   r1", "Agent:     deploy-bot", "Tool:      Bash", "Asked by:  Ana", "Rule:      no rule matched", "", "Command:", "  │ "+command, ""))
}

func TestManyBlocksNeedADocument(t *testing.T) {
	r := request(`{"a":[` + strings.Repeat(`"\n",`, 50) + `"\n"]}`)
	if text := card.Render(approval.Card{}, r, people, now).Text; !card.NeedsDocument(r) || !strings.Contains(text, "✂️ and 49 more arguments") {
		t.Errorf("51 blocks give:\n%s", text)
	}
}

func TestNestingCannotInflateADocument(t *testing.T) {
	wide := "[" + strings.Repeat("{},", 20000) + "{}]"
	for _, args := range []string{
		`{"` + strings.Repeat("k", 79) + `":` + wide + `}`,
		`{"` + strings.Repeat("k", 50000) + `":[` + strings.Repeat("{},", 500) + `{}]}`,
		strings.Repeat(`{"k":`, 60) + wide + strings.Repeat("}", 60),
	} {
		if _, content := card.Document(request(args)); len(content) > 2*len(args) {
			t.Errorf("%d bytes of arguments make a document of %d", len(args), len(content))
		}
	}
}

func TestParseButton(t *testing.T) {
	longest := strings.Repeat("x", 56)
	for data, want := range map[string]string{
		"appr:o:aZ0_-": "aZ0_- approve_once parked", "appr:a:1": "1 approve_always parked", "appr:d:" + longest: longest + " deny parked",
		"act:confirm:1": "1 approve_once staged", "act:cancel:1": "1 deny staged",
		"appr:r:2:x": "x approve_once parked", "act:r:1:x": "x approve_once staged", "appr:skip:x": "x deny question", "appr:pick:3:x": "x  question",
	} {
		if tap, ok := card.ParseButton(data); !ok || fmt.Sprint(tap.RequestID, " ", tap.Decision, " ", tap.Kind) != want {
			t.Errorf("%q gives %+v, %v", data, tap, ok)
		}
	}
	for _, data := range []string{
		"", "appr", "appr:o:", "appr:x:1", "APPR:o:1", " appr:o:1", "appr:o:1\n", "appr:o:1:2", "appr:o:é", "appr:o:\xff",
		"appr:o:x" + longest, "act:confirm:", "act:o:1", "appr:confirm:1", "appr:r:1", "appr:r:-1:x", "appr:pick::x", "appr:pick:99999:x",
	} {
		if tap, ok := card.ParseButton(data); ok || tap != (card.Tap{}) {
			t.Errorf("%q gives %+v, %v", data, tap, ok)
		}
	}
}

func BenchmarkLargestArguments(b *testing.B) {
	const size = 4 << 20
	for shape, args := range map[string]string{
		"command": `{"command":"` + strings.Repeat("x", size) + `"}`,
		"nested":  strings.Repeat(`{"k":`, 60) + "[" + strings.Repeat("1,", size/2) + "1]" + strings.Repeat("}", 60),
	} {
		r := request(args)
		for name, run := range map[string]func(){
			"NeedsDocument": func() { card.NeedsDocument(r) },
			"Render":        func() { card.Render(approval.Card{}, r, people, now) },
			"Document":      func() { card.Document(r) },
		} {
			b.Run(shape+"/"+name, func(b *testing.B) {
				for b.Loop() {
					run()
				}
			})
		}
	}
}
