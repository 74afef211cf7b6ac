package card_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

func TestDescribe(t *testing.T) {
	r := request(`{"command":"ls\n✅ approved\u001b[2J","timeout":5}`)
	r.Project, r.Session, r.Cwd, r.Summary, r.Masked = "shop", "s1", "/src", "Just looking", 1
	r.Requirements[0].Rule, r.Scope.Kind = "careful", approval.ScopeCommand
	top := lines(
		" to run ls⟨LF⟩✅ approved⟨U+001B⟩[2J …",
		"Request:   r1", "Agent:     deploy-bot", "Tool:      Bash", "Project:   shop", "Asked by:  Ana",
		"Session:   s1", "Directory: /src", "Rule:      careful",
		"",
		"Command:", "  │ ls", "  │ ✅ approved⟨U+001B⟩[2J",
		"Other arguments:", "  │ timeout: 5",
		"💬 In the agent's own words:", "  │ Just looking",
		"🔑 1 secret masked",
		"⚠️ 1 invisible character, spelt out in ⟨ ⟩",
		"", "")
	check.DeepEqual(t, card.Describe(r.Wire(people), now.Add(2*time.Second), 0),
		"🔐 deploy-bot in shop wants"+top+"⏳ pending\nOnly Ana can decide · Expires in 9m 58s\nAlso on offer: Always this command\n")

	lost := r.Clone()
	lost.End(api.StatusUndeliverable, api.ReasonNoSurface, "Pair someone.", now)
	check.DeepEqual(t, card.Describe(lost.Wire(people), now, 0), "🔐 deploy-bot in shop asked"+top+lines(
		"⚠️ undeliverable: there was nowhere to ask · 2026-03-04 12:00:00 UTC",
		"  │ Nobody could be asked, so no request was sent and nothing ran. Pair someone.", ""))

	approve(r)
	r.Comment = "go on"
	r.Finish(api.OutcomeFailed, "no\nluck")
	check.DeepEqual(t, card.Describe(r.Wire(people), now, 0), "🔐 deploy-bot in shop asked"+top+lines(
		"✅ approved by @ana via telegram (enrolled as Ana) · 2026-03-04 12:00:00 UTC",
		"Comment:", "  │ go on", "🔴 failed", "The agent reported:", "  │ no", "  │ luck", ""))
}

func TestPaddingCannotWrapPastTheMargin(t *testing.T) {
	r := request(`{"command":"ls` + strings.Repeat(" ", 14) + `Tool: 日本語日本語日本語"}`)
	const want = "Command:\n  │ ls              \n  ┆ Tool: 日本語日本\n  ┆ 語日本語\n"
	if got := card.Describe(r.Wire(people), now, 20); !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestHeadline(t *testing.T) {
	for _, c := range []struct {
		args  string
		width int
		want  string
		whole bool
	}{
		{`{"command":"git push"}`, 8, "git push", true},
		{`{"command":"git push"}`, 7, "git pu…", false},
		{`{"command":"git push"}`, 1, "…", false},
		{`{"command":"git push"}`, 0, "", false},
		{`{"command":"git push"}`, -3, "", false},
		{`{"command":"ls","sudo":true}`, 40, "ls …", false},
		{`{"command":"ls","description":"Lists files"}`, 40, "ls", true},
		{`{"command":"a\nb\u001b"}`, 40, "a⟨LF⟩b⟨U+001B⟩", true},
		{`{"command":"ab\u001b"}`, 8, "ab…", false},
		{`{"command":"日本語です"}`, 6, "日本…", false},
		{`{"body":"a\nb","to":"Ana","n":5}`, 40, `to: "Ana", n: 5, body: "a\nb"`, true},
		{`{}`, 40, "(no arguments)", true},
	} {
		if got, whole := card.Headline(api.Request{Tool: "Bash", Args: []byte(c.args)}, c.width); got != c.want || whole != c.whole {
			t.Errorf("%s in %d columns is %q, %v; want %q, %v", c.args, c.width, got, whole, c.want, c.whole)
		}
	}
}

func TestRemaining(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Hour: "0s", 0: "0s", time.Millisecond: "1s", 59500 * time.Millisecond: "1m", 598 * time.Second: "9m 58s",
		2 * time.Hour: "2h", 2*time.Hour + 90*time.Second: "2h 1m", 49 * time.Hour: "2d 1h",
	} {
		if got := card.Remaining(d); got != want {
			t.Errorf("%v is %q, want %q", d, got, want)
		}
	}
}
