package policy

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/assent/assent/test/check"
)

const (
	userHome = "/home/user"
	project  = userHome + "/project"
	gateHome = userHome + "/.config/assent"
)

func compile(t testing.TB, fallback Effect, rules ...Rule) *Policy {
	t.Helper()
	p, err := Compile(rules, Options{
		Effect: fallback, Home: gateHome, UserHome: userHome, Protected: []string{"/etc/assent/bot.token"},
	})
	check.NoError(t, err)
	return p
}

func starterPolicy(t testing.TB) *Policy {
	t.Helper()
	var file struct {
		Defaults struct {
			Effect     Effect
			HookEffect Effect `toml:"hook_effect"`
		}
		Rules []Rule
	}
	check.NoError(t, toml.NewDecoder(strings.NewReader(Starter())).DisallowUnknownFields().Decode(&file))
	p, err := Compile(file.Rules, Options{
		Effect: file.Defaults.Effect, HookEffect: file.Defaults.HookEffect, Home: gateHome, UserHome: userHome,
	})
	check.NoError(t, err)
	return p
}

func call(tool, args string) Call {
	return Call{Tool: tool, Args: []byte(args), Cwd: project, Agent: "bot", Hook: true, CanPass: true}
}

func withCommand(tool, line string) Call {
	args, _ := json.Marshal(map[string]string{"command": line})
	return call(tool, string(args))
}

func bash(line string) Call { return withCommand("Bash", line) }

func patch(body string) Call {
	return withCommand("apply_patch", "*** Begin Patch\n"+body+"\n*** End Patch\n")
}

func commands(effect Effect, globs ...string) Rule {
	return Rule{Command: globs, Effect: effect}
}

func paths(effect Effect, globs ...string) Rule {
	return Rule{Path: globs, Effect: effect}
}

func expect(t *testing.T, p *Policy, want Effect, calls ...Call) {
	t.Helper()
	for _, c := range calls {
		v := p.Judge(c)
		if v.Effect != want {
			t.Errorf("%s %.200s: %s by %v %q, want %s", c.Tool, c.Args, v.Effect, v.Rules, v.Notes, want)
		}
		if (v.Effect == Ask) != (len(v.Requirements) > 0) || v.Lifetime(time.Minute) <= 0 {
			t.Errorf("%s %.200s: %s with requirements %v", c.Tool, c.Args, v.Effect, v.Requirements)
		}
	}
}

func expectLines(t *testing.T, p *Policy, want Effect, lines ...string) {
	t.Helper()
	for _, line := range lines {
		expect(t, p, want, bash(line))
	}
}
