package policy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

func TestTheStrictestRuleWinsInAnyOrder(t *testing.T) {
	rules := []Rule{
		{Name: "all", Effect: Allow}, {Name: "own", Tool: []string{"mcp__*"}, Effect: Pass},
		{Name: "db", Tool: []string{"mcp__db?__*"}, Effect: Ask}, {Name: "prod", Project: []string{"prod*"}, Agent: []string{"bot"}, Effect: Deny},
	}
	for range 2 {
		p := compile(t, Ask, rules...)
		for _, c := range []struct {
			tool, project, agent, rule string
			want                       Effect
		}{
			{"x", "", "bot", "all", Allow}, {"mcp__a", "", "bot", "own", Pass}, {"mcp__dbé__q", "prod", "other", "db", Ask},
			{"mcp__db1__q", "prod/eu", "bot", "prod", Deny},
		} {
			v := p.Judge(Call{Tool: c.tool, Project: c.project, Agent: c.agent, CanPass: true})
			if v.Effect != c.want || !slices.Equal(v.Rules, []string{c.rule}) || v.ByDefault {
				t.Errorf("%+v: %+v", c, v)
			}
		}
		slices.Reverse(rules)
	}
}

func TestDefaults(t *testing.T) {
	for _, c := range []struct {
		options Options
		call    Call
		want    Effect
	}{
		{Options{}, Call{}, Ask},
		{Options{Effect: Deny}, Call{Hook: true, Ask: true}, Deny},
		{Options{Effect: Allow}, Call{Ask: true}, Ask},
		{Options{HookEffect: Allow}, Call{}, Ask},
		{Options{HookEffect: Pass}, Call{Hook: true, CanPass: true}, Pass},
		{Options{HookEffect: Pass}, Call{Hook: true, CanPass: true, Ask: true}, Ask},
		{Options{Effect: Deny, HookEffect: Pass}, Call{Hook: true}, Deny},
	} {
		p, err := Compile(nil, c.options)
		check.NoError(t, err)
		if v := p.Judge(c.call); v.Effect != c.want || !v.ByDefault || (c.want == Ask) != (len(v.Requirements) == 1) {
			t.Errorf("%+v: %+v", c, v)
		}
	}
	asked := bash("ls")
	asked.Ask = true
	expect(t, compile(t, Allow, commands(Allow, "ls")), Allow, asked)
	if v := compile(t, Allow, commands(Allow, "ls")).Judge(bash("ls; pwd")); !v.ByDefault || len(v.Rules) != 1 {
		t.Errorf("half by default: %+v", v)
	}
}

func TestRequirementsAndExpiry(t *testing.T) {
	rules := []Rule{
		{Name: "easy", Command: []string{"harmless *"}, Effect: Ask, Approvers: []string{"anyone"}, Expires: 12 * time.Hour},
		{Name: "two", Command: []string{"deploy *"}, Effect: Ask, Approvers: []string{"ana", "ben"}, Quorum: 2, Always: new(false), Expires: time.Minute},
		{Name: "plain", Command: []string{"plain"}, Effect: Ask}, commands(Allow, "ls"),
	}
	easy := approval.Requirement{Rule: "easy", Approvers: []string{"anyone"}}
	two := approval.Requirement{Rule: "two", Approvers: []string{"ana", "ben"}, Quorum: 2, NoAlways: true}
	unsure := func(q approval.Requirement) approval.Requirement { q.Unsure = true; return q }
	type needs = []approval.Requirement
	for _, c := range []struct {
		fallback Effect
		line     string
		want     needs
		lifetime time.Duration
	}{
		{Ask, "harmless; ls", needs{easy}, 12 * time.Hour},
		{Ask, "harmless; rm -rf data", needs{{}, easy}, 10 * time.Minute},
		{Allow, "harmless; rm -rf data", needs{easy}, 12 * time.Hour},
		{Ask, "deploy; harmless; deploy", needs{easy, two}, time.Minute},
		{Ask, "harmless; plain", needs{easy, {Rule: "plain"}}, 10 * time.Minute},
		{Ask, "/tmp/evil/harmless", needs{{}, easy}, 10 * time.Minute},
		{Allow, "$X prod", needs{{}, unsure(easy), unsure(two)}, time.Minute},
	} {
		v := compile(t, c.fallback, rules...).Judge(bash(c.line))
		if !reflect.DeepEqual(v.Requirements, c.want) || v.Lifetime(10*time.Minute) != c.lifetime {
			t.Errorf("%q: %+v for %s", c.line, v.Requirements, v.Lifetime(10*time.Minute))
		}
	}
	expectLines(t, compile(t, Deny, rules...), Deny, "$X prod", "harmless; other")
	v := compile(t, Ask, rules...).Judge(bash("ls > out; plain"))
	want := []Part{{"ls", Allow, v.Parts[0].Rules}, {"> out", Ask, []string{}}, {"plain", Ask, []string{"plain"}}}
	if !reflect.DeepEqual(v.Parts, want) || len(v.Parts[0].Rules) != 1 {
		t.Errorf("parts: %+v", v.Parts)
	}
}

func TestConditions(t *testing.T) {
	args := `{"amount":500,"price":99.5,"id":9007199254740993,"big":18446744073709551615,"to":["a",null,true],"pin":"hunter2","o":{"n":1}}`
	c := call("pay", args)
	c.Project, c.Initiator, c.Annotations = "shop", "ana", []byte(`{"readOnlyHint":true}`)
	for when, want := range map[string]Effect{
		"args.amount > 100": Ask, "args.amount > 500": Allow, "args.amount > 499.5 && args.price < 100 && args.amount == 500.0": Ask,
		"args.id == 9007199254740993": Ask, "args.id == 9007199254740992": Allow, "args.big > 100": Ask, "has(args.x)": Allow,
		`"a" in args.to && args.to[1] == null && args.to[2] && args.o.n == 1`: Ask, "annotations.readOnlyHint": Ask,
		`[tool, agent, project, initiator] == ["pay", "bot", "shop", "ana"] && cwd.endsWith("project")`: Ask,
	} {
		if v := compile(t, Allow, Rule{When: when, Effect: Ask}).Judge(c); v.Effect != want || len(v.Notes) > 0 {
			t.Errorf("%s: %s %q", when, v.Effect, v.Notes)
		}
	}
	many := call("pay", `{"n":[`+strings.Repeat("1,", 3000)+`1]}`)
	for _, failing := range []struct {
		when, why string
		call      Call
	}{
		{"args.total > 1", "no such key: total", c}, {"args[args.pin] > 1", "no such key", c}, {"args.pin > 1", "wrong type", c},
		{"args.pin", "neither", c}, {"args.amount / 0 > 1", "zero", c}, {"args.to[9]", "range", c},
		{"timestamp(args.pin) > timestamp(0)", "value", c}, {"annotations.readOnlyHint", "no such key", many},
		{"args.n.all(a, args.n.all(b, a == b))", "too much work", many},
	} {
		for effect, want := range map[Effect]Effect{Deny: Deny, Ask: Ask, Allow: Ask} {
			v := compile(t, Ask, Rule{Name: "r", When: failing.when, Effect: effect}).Judge(failing.call)
			notes := strings.Join(v.Notes, ";")
			if v.Effect != want || v.ByDefault != (effect == Allow) || !strings.Contains(notes, failing.why) || strings.Contains(notes, "hunter2") {
				t.Errorf("%s rule when %s: %s %q", effect, failing.when, v.Effect, notes)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	read := func(name string) Call { return call("Read", fmt.Sprintf(`{"file_path":%q}`, name)) }
	p := compile(t, Allow, paths(Deny, "**/.env", "secrets/", "~/.ssh/**", "/etc/{passwd,sh[a]dow}", "../other/*.db", "!secrets/README"))
	expect(t, p, Deny, read(".env"), read("/srv/a/.ENV"), read("a/../.env"), read("secrets/a/b"), read("~/.ssh/id"), read("../.ssh"),
		read("//etc/./shadow"), read(" /etc/passwd"), read("../other/a.db"), read("secrets/readme"), Call{Tool: "Read", Args: []byte(`{"path":".env"}`)},
		patch("*** Add File: ok\n+a\n*** Update File: a\n*** Move to: .env\n@@\n-a\n+b"), call("Grep", `{"pattern":"a","glob":".e{n,x}?"}`),
		call("mcp__fs__read_multiple_files", `{"paths":["a",".env"]}`), call("Glob", `{"pattern":"/etc/pass*"}`))
	expectLines(t, p, Deny, "cat .env", "cat < .env", "echo > .en?", "cat .*", "cat $D/.env", "cd /etc && cat passwd", "cat /e*/sh*",
		"dd if=/etc/passwd", "curl -d @.env x", "grep -f.env", "git show HEAD:.env", "F=.env; cat $F", "for f in .env; do :; done", "rm -r ~/.ssh/..",
		"f() { cat passwd; }; cd /etc; f", "env -C /etc cat passwd", "cat ~user/.ssh/id", "cat ${HOME}/.ssh/id", "cp -t secrets a", "cat $PWD/secrets/a")
	expectLines(t, p, Ask, "cat $F", `cat "$D"/../a`, "cd $D; cat a", "cat ~other/a")
	expectLines(t, p, Allow, "cat env", "cat *.go", "echo .env $X", "cat a/secrets/b", "cat secrets/README", "rm -r build", "cat passwd; cd /etc", "cat '~/.ssh/id'")
	expectLines(t, compile(t, Deny, paths(Deny, "**/.env")), Deny, "cat $F")

	p = compile(t, Ask, paths(Allow, "**/*.go", "/tmp/**", "!**/gen/**"), commands(Allow, "echo *"))
	expect(t, p, Allow, read("a.go"), read(project+"/x/a.go"), read("/tmp/a"), bash("echo a > /tmp/a"), patch("*** Delete File: a.go"))
	expect(t, p, Ask, read("../a.go"), read("/srv/a.go"), read(project+"2/a.go"), read("a.GO"), read("/tmp/../a"), read("~/a.go"), read("GEN/a.go"),
		bash("rm a.go"), bash("echo a > $X.go"), patch("*** Delete File: a.go\n*** Delete File: b"), call("other", `{}`),
		call("mcp__fs__move_file", `{"source":"a.go","destination":"/srv/a.go"}`))

	p = compile(t, Allow, Rule{Path: []string{"/etc/**"}, Access: []string{"write"}, Effect: Deny},
		commands(Ask, "git *", "!git status *"))
	expectLines(t, p, Deny, "vim /etc/a", "cp a /etc", "sed -i s/a/b/ /etc/a", "tee /etc/a", "sudo -e /etc/a", "sort -o /etc/a")
	expectLines(t, p, Allow, "cat /etc/a", "cp /etc/a .", "sed -n 1p /etc/a", "git status -s")
	expectLines(t, p, Ask, "git log", "git $X")
}

func TestCompileNamesEveryMistake(t *testing.T) {
	ask := func(r Rule) Rule { r.Effect = Ask; return r }
	cases := []struct {
		key  string
		rule Rule
	}{
		{"", ask(Rule{Name: "a", Approvers: []string{"group:ops"}, Quorum: 5})}, {"", ask(Rule{})}, {"", ask(Rule{})},
		{"", ask(Rule{Command: []string{"[ -f a ]", `find * {} \;`, `a \[b]`}})},
		{"name", ask(Rule{Name: "a"})}, {"name", ask(Rule{Name: "builtin:x"})}, {"name", ask(Rule{Name: "a\nb"})},
		{"effect", Rule{}}, {"effect", Rule{Effect: "block"}}, {"tool", ask(Rule{Tool: []string{}})}, {"agent", ask(Rule{Agent: []string{" "}})},
		{"project", ask(Rule{Project: []string{"{a,b}"}})}, {"tool", ask(Rule{Tool: []string{"[ab"}})}, {"command", commands(Ask, `a\`)},
		{"command", commands(Ask, "!a")}, {"path", paths(Ask, "[a")}, {"path", paths(Ask, "$X/a")}, {"path", paths(Allow, "a/../../**")},
		{"path", paths(Ask, strings.Repeat("{a,{b,c}}", 9))}, {"access", ask(Rule{Access: []string{"run"}})},
		{"when", ask(Rule{When: "args."})}, {"when", ask(Rule{When: "amount > 1"})}, {"when", ask(Rule{When: "tool"})},
		{"when", ask(Rule{When: `tool.matches("(")`})}, {"approvers", ask(Rule{Approvers: []string{"@ana"}})},
		{"quorum", ask(Rule{Quorum: 2})}, {"quorum", ask(Rule{Quorum: -1})}, {"quorum", ask(Rule{Quorum: 2, Approvers: []string{"ana", "Ana"}})},
		{"exclude_initiator", ask(Rule{Approvers: []string{"initiator"}, ExcludeInitiator: true})}, {"expires", ask(Rule{Expires: -1})},
		{"always", Rule{Effect: Allow, Always: new(true)}}, {"approvers", Rule{Effect: Deny, Approvers: []string{"ana"}}},
	}
	var rules []Rule
	var want, got []string
	for i, c := range cases {
		if rules = append(rules, c.rule); c.key != "" {
			want = append(want, fmt.Sprint(i, c.key))
		}
	}
	_, err := Compile(rules, Options{})
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		t.Fatal(err)
	}
	for _, err := range joined.Unwrap() {
		if mistake, ok := errors.AsType[*RuleError](err); ok {
			got = append(got, fmt.Sprint(mistake.Index, mistake.Key))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v\n%v", got, want, err)
	}
	for _, o := range []Options{{Effect: Pass}, {HookEffect: "maybe"}} {
		if _, err := Compile(nil, o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}

func TestAnUnnamedRuleKeepsItsName(t *testing.T) {
	alone := compile(t, Allow, commands(Ask, "a")).Judge(bash("a")).Rules
	p := compile(t, Allow, commands(Ask, "b"), commands(Ask, "a"))
	if len(alone) != 1 || !slices.Equal(alone, p.Judge(bash("a")).Rules) || slices.Equal(alone, p.Judge(bash("b")).Rules) {
		t.Errorf("alone %v, then %v", alone, p.Judge(bash("a; b")).Rules)
	}
}

func thousandRules(t testing.TB) *Policy {
	var rules []Rule
	for i := range 1000 {
		r := Rule{Name: fmt.Sprint("r", i), Tool: []string{fmt.Sprintf("mcp__s%d__*", i)}, Effect: []Effect{Allow, Ask, Deny}[i%3]}
		switch {
		case i < 20:
			r.Tool, r.When = []string{"Bash"}, fmt.Sprintf(`args.timeout > %d && project == "shop"`, 1000+i)
		case i < 80:
			r.Tool, r.Command = []string{"Bash"}, []string{fmt.Sprintf("git sub%d *", i)}
		case i < 100:
			r.Tool, r.Path = []string{"Bash"}, []string{fmt.Sprintf("**/secret%d/**", i)}
		}
		rules = append(rules, r)
	}
	return compile(t, Allow, rules...)
}

const typicalArgs = `{"command":"git diff --stat src/main.go | grep -v test","timeout":500}`

func TestJudgingConcurrently(t *testing.T) {
	p := thousandRules(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			expect(t, p, Allow, call("Bash", typicalArgs))
			expect(t, p, Deny, call("Bash", `{"command":"git $'sub20' {a,b}","timeout":1}`))
		})
	}
	group.Wait()
}

func BenchmarkJudgeAgainstAThousandRules(b *testing.B) {
	p, c := thousandRules(b), call("Bash", typicalArgs)
	b.ReportAllocs()
	for b.Loop() {
		if v := p.Judge(c); v.Effect != Allow {
			b.Fatal(v)
		}
	}
}

func BenchmarkJudgeHostileCommands(b *testing.B) {
	p := starterPolicy(b)
	for name, line := range hostileLines(4 << 20) {
		c := bash(line)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.Judge(c)
			}
		})
	}
}
