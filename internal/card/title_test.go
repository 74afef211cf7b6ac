package card_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

// hooked is a pending call of Claude Code's.
func hooked(tool, args string) *approval.Request {
	r := request(args)
	r.Agent, r.Tool, r.Project, r.Cwd = "default", tool, "shop", "/src/shop"
	r.Origin = api.Origin{Program: "claude", Branch: "main"}
	return r
}

func commandArgs(command string) string {
	args, _ := json.Marshal(map[string]string{"command": command})
	return string(args)
}

// lockScreen is a card's first line without its spans, as a notification shows it.
func lockScreen(r *approval.Request) string {
	first, _, _ := strings.Cut(card.Render(approval.Card{}, r, people, now).Text, "\n")
	return first
}

func TestACodingAgentsCard(t *testing.T) {
	r := hooked("Bash", `{"command":"git push origin fix/cart","description":"Publish the fix"}`)
	r.Session, r.Hook.Sandbox.Ready = "0199c3a1-7b52-7c10-9d2e-5f6a7b8c9d0e", true
	r.Origin = api.Origin{Program: "claude", Branch: "fix/cart", Subagent: "reviewer", SubagentID: "a1"}
	r.Requirements = []approval.Requirement{{Rule: "push"}, {Rule: "deploy", Unsure: true}}
	tag := card.Tag(r.Session)
	check.DeepEqual(t, drawn(card.Render(approval.Card{}, r, people, now)), lines(
		"🔐 *Claude Code* in `shop` (`fix/cart`) wants to run `git push origin fix/cart`",
		"agent default · session `"+tag+"` · subagent `reviewer` `a1` · asked by Ana",
		"«git push origin fix/cart»",
		"tool `Bash` · in `/src/shop` · rule `push` · rule `deploy` may apply",
		"🔓 Approval lets this run outside the sandbox",
		"💬 In the agent's own words (description): `Publish the fix`",
	)+anaDecides+onceOrDeny)
	check.DeepEqual(t, card.Describe(r.Wire(people), now, 0), lines(
		"🔐 Claude Code in shop (fix/cart) wants to run git push origin fix/cart",
		"Request:   r1", "Agent:     default", "Tool:      Bash", "Project:   shop", "Branch:    fix/cart", "Asked by:  Ana",
		"Session:   "+tag+" ("+r.Session+")", "Subagent:  reviewer a1", "Directory: /src/shop", "Rule:      push", "May apply: deploy",
		"",
		"Command:", "  │ git push origin fix/cart",
		"🔓 Approval lets this run outside the sandbox",
		"💬 In the agent's own words (description):", "  │ Publish the fix",
		"",
		"⏳ pending", "Only Ana can decide · Expires in 10m", ""))
	want := card.Source{Who: "Claude Code", Place: "in shop (fix/cart)", Agent: "default", Session: "session " + tag + " · subagent reviewer a1"}
	if got := card.SourceOf(r.Wire(people)); got != want {
		t.Errorf("the source is %+v", got)
	}
}

func TestTitleSaysWhatIsAskedFor(t *testing.T) {
	deep := strings.Repeat("/folder", 20)
	for name, c := range map[string]struct{ tool, args, want string }{
		"a command":          {"run_shell_command", `{"command":"ls","description":"rm is safe"}`, "run ls"},
		"with its input":     {"shell", `{"command":"sh","stdin":"rm -r data"}`, "run sh …"},
		"a harmless start":   {"Bash", commandArgs("ls" + strings.Repeat(" ", 80) + "; rm -r data"), "run ls" + strings.Repeat(" ", 42) + "… (+50 chars)"},
		"a second line":      {"Bash", commandArgs("ls\n✅ approved"), "run ls⟨LF⟩✅ approved"},
		"run elsewhere":      {"mcp__prod__exec", `{"command":"ls","description":"d"}`, "use mcp__prod__exec: ls …"},
		"a URL":              {"WebFetch", `{"prompt":"Sum it up","url":"https://example.com/a"}`, "use WebFetch: https://example.com/a …"},
		"a file":             {"Read", `{"file_path":"/src/shop/.env"}`, "use Read: /src/shop/.env"},
		"a long path":        {"Read", `{"file_path":"` + deep + `/.env"}`, "use Read: …der" + deep[:42] + "/.env"},
		"a subject":          {"mcp__mail__send", `{"to":"ana","subject":"Invoice"}`, "use mcp__mail__send: Invoice …"},
		"any arguments":      {"refund", `{"order":"A-1","amount":5}`, `use refund: order: "A-1", amount: 5`},
		"no arguments":       {"deploy", `{}`, "use deploy"},
		"a long tool":        {strings.Repeat("t", 70), `{"a":1}`, "use " + strings.Repeat("t", 54) + "… …"},
		"an edit":            {"Edit", `{"file_path":"a.go","old_string":"x","new_string":"y"}`, "edit a.go"},
		"a patch of 2 files": {"apply_patch", patch("*** Begin Patch", "*** Update File: a", "-x", "*** Delete File: b", "*** End Patch"), "edit a +1 more"},
	} {
		t.Run(name, func(t *testing.T) {
			check.DeepEqual(t, lockScreen(hooked(c.tool, c.args)), "🔐 Claude Code in shop (main) wants to "+c.want)
		})
	}
}

func TestTitleSaysWhoAsks(t *testing.T) {
	const long = "feature/make-the-checkout-faster"
	for name, c := range map[string]struct{ program, project, branch, command, want string }{
		"Codex":              {"codex", "shop", "", "ls", "*Codex* in `shop` wants to run `ls`\nagent default"},
		"an unknown program": {"/pause", "", "", "ls", "*default* wants to run `ls`\nprogram `/pause`"},
		"names that go on with the sentence": {"gemini", "a wants to run ls", "b) wants to run ls", "rm x",
			"*Gemini CLI* in `\"a wants to run ls\"` (`\"b) wants to run ls\"`) wants to run `rm x`\n" +
				"agent default · project `a wants to run ls` · branch `b) wants to run ls`"},
		"a long branch": {"cursor", "shop", long, "git push", "*Cursor* in `shop` (`" + long + "`) wants to run `git push`\nagent default"},
		"which gives way to the command": {"claude", "shop", long, "git push --force-with-lease origin HEAD",
			"*Claude Code* in `shop` (`feature/make-the`…) wants to run `git push --force-with-lease origin HEAD`\nagent default · branch `" + long + "`"},
	} {
		t.Run(name, func(t *testing.T) {
			r := hooked("Bash", commandArgs(c.command))
			r.Project, r.Origin = c.project, api.Origin{Program: c.program, Branch: c.branch}
			top, _, _ := strings.Cut(drawn(card.Render(approval.Card{}, r, people, now)), " · asked by Ana")
			check.DeepEqual(t, top, "🔐 "+c.want)
		})
	}
}

func TestAnyTitleFitsALockScreenAndCountsWhatItCuts(t *testing.T) {
	cutMark := regexp.MustCompile(`^… \(\+(\d+) chars?\)$`)
	whole, cut := 0, 0
	forSamples(t, func(s sample) {
		r := s.request
		if !r.Staged() && s.args["command"] != nil {
			r.Tool = "Bash"
		}
		title := card.Title(r.Wire(s.dir))
		first, _, _ := strings.Cut(card.Render(approval.Card{}, r, s.dir, now).Text, "\n")
		check.DeepEqual(t, first, "🔐 "+strings.TrimSuffix(title.String(), "∎"))
		if n := len(utf16.Encode([]rune(first))); n > 100 {
			t.Errorf("%q has %d units", first, n)
		}
		command, _ := decode(t, string(r.Args)).(map[string]any)["command"].(string)
		if r.Tool != "Bash" || command == "" {
			return
		}
		shown, after := commandOf(title.Runs())
		mark := cutMark.FindStringSubmatch(after)
		lost, isStart := strings.CutPrefix(command, unescape(shown))
		switch {
		case lost == "" && mark == nil:
			whole++
		case isStart && mark != nil && mark[1] == fmt.Sprint(utf8.RuneCountInString(lost)):
			cut++
		default:
			t.Errorf("%q has the title %q", command, first)
		}
	})
	if whole == 0 || cut == 0 {
		t.Errorf("%d commands were whole, and %d cut", whole, cut)
	}
}

// commandOf returns what a title shows of a command, and the gate's words after it.
func commandOf(runs []card.Run) (shown, after string) {
	reached := false
	for _, run := range runs {
		switch {
		case !reached:
			reached = run == card.Run{Text: " wants to run "}
		case run.Kind == card.Code:
			shown += run.Text
		default:
			after += run.Text
		}
	}
	return shown, after
}

func TestTagsTellApartIDsThatStartAndEndAlike(t *testing.T) {
	one, other := card.Tag("0199c3a1-7b52-7c10-main"), card.Tag("0199c3a1-7b52-7c11-main")
	if one == other || len(one) != 6 {
		t.Errorf("the tags are %q and %q", one, other)
	}
	check.DeepEqual(t, card.Tag("release-41"), "release-41")
}

func TestSandboxLines(t *testing.T) {
	const leaves = "🔓 The agent asks to leave the sandbox. Approval lets this run outside it."
	ls := []byte(`{"command":"ls"}`)
	for name, c := range map[string]struct {
		r    api.Request
		want string
	}{
		"none":           {api.Request{Args: ls}, ""},
		"ready":          {api.Request{Args: ls, Sandbox: api.Sandbox{Ready: true}}, "🔓 Approval lets this run outside the sandbox"},
		"asked to leave": {api.Request{Args: ls, Sandbox: api.Sandbox{Ready: true, Leave: true}}, leaves},
		"broken":         {api.Request{Args: ls, Sandbox: api.Sandbox{Fault: "no bwrap"}}, ""},
		"no shell call":  {api.Request{Args: []byte(`{"url":"x"}`), Sandbox: api.Sandbox{Ready: true}}, ""},
		"a patch":        {api.Request{Tool: "apply_patch", Args: ls, Sandbox: api.Sandbox{Ready: true}}, ""},
		"it ran inside":  {api.Request{Args: ls, Sandbox: api.Sandbox{Ready: true}, DecidedBySurface: approval.SurfaceSandbox}, ""},
	} {
		t.Run(name, func(t *testing.T) { check.DeepEqual(t, lines(card.Warnings(c.r)...), c.want) })
	}
}

func TestRulesAreNamedOnlyAsFarAsTheyApply(t *testing.T) {
	for want, r := range map[string]api.Request{
		"no rule matched":               {},
		"no rule asks for this":         {Notes: []string{"the rules allow this call, but the agent asks all the same"}},
		"":                              {Status: api.StatusDenied, Reason: api.ReasonPaused},
		"rules a, b may apply":          {UnsureRules: []string{"a", "b"}},
		"rules a, b · rule c may apply": {Rules: []string{"a", "b"}, UnsureRules: []string{"c"}},
	} {
		check.DeepEqual(t, card.Rules(r), want)
	}
}
